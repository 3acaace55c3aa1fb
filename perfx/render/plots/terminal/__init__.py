"""Figures as lines of styled text."""
