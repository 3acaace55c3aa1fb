"""What matters: the shares of a metric's variance that parameters account for."""
