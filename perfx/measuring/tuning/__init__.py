"""Searching for the best point, proving it, and cutting its flags down."""
