"""Plots for the terminal and as SVG."""
