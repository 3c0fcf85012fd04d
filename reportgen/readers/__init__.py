"""Files to runs: one file per format, in folders by tool."""
