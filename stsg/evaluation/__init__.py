"""Question files, runs, scores and comparisons."""
