"""One file per question: pure functions from summarised runs to results and findings."""
