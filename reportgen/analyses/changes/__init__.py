"""What changed between two sets of runs, and how sure that is. docs/compare.md gives the method."""
