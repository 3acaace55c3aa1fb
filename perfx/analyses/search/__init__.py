"""Choosing what to measure next. Nothing here runs a point or knows what a parameter is called."""
