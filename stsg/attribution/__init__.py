"""Why an episode failed, and proof by intervention."""
