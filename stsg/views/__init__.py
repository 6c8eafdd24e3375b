"""Layers, charts and the widgets that pages share."""
