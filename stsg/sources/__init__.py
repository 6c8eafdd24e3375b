"""Where scenes come from: data sets, perception results and the demo, each turned into a Scene."""

# Results files list up to 500 boxes a sample, most of them barely scored.
DEFAULT_MIN_SCORE = 0.3
