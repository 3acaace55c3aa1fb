"""Profiles as flame graphs, and in the formats of other viewers."""
