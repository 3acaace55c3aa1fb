"""What a tool printed, without what a terminal or a CI service added."""

import re
from collections.abc import Iterator

from perfx.readers.source import Source

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CI_TIME = re.compile(r"\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z ")
_RANK = re.compile(r"\A(?: *\d+: |\[\d+,\d+\]<stdout>: ?)")
_LONGEST = 2000
"""No tool's line of results is longer, and patterns stay quick on lines of this length."""


def log_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line with its number."""
    for number, line in enumerate(source.lines(), 1):
        yield number, _CI_TIME.sub("", ESCAPE.sub("", line))[:_LONGEST].rstrip()


def mpi_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, and without the rank that `srun --label` or `mpirun` put before it."""
    for number, line in log_lines(source):
        yield number, _RANK.sub("", line).strip()
