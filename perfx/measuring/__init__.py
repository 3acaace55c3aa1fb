"""Planning what to measure, carrying it out on hosts, and storing the runs as they arrive."""
