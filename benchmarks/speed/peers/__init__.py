"""Scripts that each run one peer in a process of its own, and print what it found as JSON."""
