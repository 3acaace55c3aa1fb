"""How a metric scales: speed-ups, laws and predictions."""
