"""Where scenes come from: data sets, perception results and the demo, each turned into a Scene."""
