"""What a tool printed, without what a terminal or a CI service added."""

import re
from collections.abc import Iterator

from perfx.readers.source import Source
from perfx.readers.tools.points import Point, Points

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CI_TIME = re.compile(r"\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z ")
_RANK = re.compile(r"\A(?: *\d+: |\[\d+,\d+\]<stdout>: ?)")
_CRASH = re.compile(
    r"thread 'main'.{0,20} panicked|error: bench failed|process didn't exit successfully|Segmentation fault"
    r"|\(core dumped\)|due to a fatal error condition|BAD TERMINATION|exited on signal|MPI_ABORT was invoked"
    r"|Test (NCCL|CUDA) failure|CANCELLED AT .{19} DUE TO|terminate called "
)
_LONGEST = 2000
"""No tool's line of results is longer, and patterns stay quick on lines of this length."""


def log_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line with its number."""
    for number, line in enumerate(source.lines(), 1):
        yield number, _CI_TIME.sub("", ESCAPE.sub("", line))[:_LONGEST].replace("\xa0", " ").rstrip()


def mark_crash(points: Points, parameter: str = "benchmark") -> None:
    """Add a failed point if the log tells of a crash that no point shows, so that a gate fails on it."""
    if all(point.status != "failed" for point in points.found) and _CRASH.search(points.source.text):
        for number, line in log_lines(points.source):
            if _CRASH.search(line):
                points.add(Point({parameter: "(crash)"}, status="failed", message=line.strip()))
                points.messages.append(f"Line {number} tells of a crash, so later results may be missing.")
                return


def mpi_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, and without the rank that `srun --label` or `mpirun` put before it."""
    for number, line in log_lines(source):
        yield number, _RANK.sub("", line).strip()
