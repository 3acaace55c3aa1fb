"""A reader for each benchmarking or tuning tool's own files."""
