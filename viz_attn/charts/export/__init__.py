"""Figures to keep: each is a Vega-Lite chart for white paper, with its numbers."""
