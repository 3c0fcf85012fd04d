"""What changed between two sets of runs, and how sure that is. docs/comparing.md gives the method."""
