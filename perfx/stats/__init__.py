"""Statistics of samples: intervals, comparisons, when to stop sampling, and what disturbed a run."""
