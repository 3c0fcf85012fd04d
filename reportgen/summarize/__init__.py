"""One run to its small summary."""
