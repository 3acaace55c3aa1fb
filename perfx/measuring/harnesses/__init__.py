"""Measuring with a harness: one command that runs many benchmarks, each of which becomes a point."""
