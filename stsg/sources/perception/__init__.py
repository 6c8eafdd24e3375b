"""A detector's or tracker's results, laid over imported poses."""
