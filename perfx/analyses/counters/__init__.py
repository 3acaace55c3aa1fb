"""Models of a metric, such as power, from counters, frequency and voltage."""
