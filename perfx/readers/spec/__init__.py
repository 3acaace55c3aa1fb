"""SPEC results: the web page and the .txt, .csv and .rsf reports, which all give one `Report`."""
