"""One function per command, which the command line, the explorer and the Python API all call."""
