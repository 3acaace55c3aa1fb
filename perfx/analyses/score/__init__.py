"""A suite's score, by SPEC's method."""
