"""One module per family of plots. Each function turns a `Request` into a `Figure`."""
