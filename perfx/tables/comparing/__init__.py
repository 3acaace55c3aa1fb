"""Comparing stored runs: which runs each side means, and the report on them."""
