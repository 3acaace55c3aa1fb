"""How long an execution waited for a core, from Linux's scheduler statistics (sched-stats.rst)."""

from __future__ import annotations

import os
from contextlib import suppress

SHORTEST_SECONDS = 0.001
"""A shorter execution sat out nobody's time slice, and asking would add a tenth to its cost."""
_LEAST_SECONDS = 0.00025
"""Waking an idle core takes nearly this long, so a shorter wait is no sign of other work."""
_OTHER_THREADS_SHARE = 0.02


def _times(file: int) -> tuple[float, float]:
    """The seconds that a thread has run, and those that it has waited to run."""
    ran, waited = os.pread(file, 128, 0).split()[:2]
    return int(ran) / 1e9, int(waited) / 1e9


def thread_times(pid: int) -> tuple[float, float] | None:
    """Of a process's first thread. They can be read until it is reaped."""
    with suppress(OSError, ValueError):
        file = os.open(f"/proc/{pid}/schedstat", os.O_RDONLY)
        try:
            return _times(file)
        finally:
            os.close(file)
    return None


class OwnWaits:
    """The waits of the thread that made it, which reads the clock only when it gets a core again."""

    def __init__(self) -> None:
        self._file = None
        with suppress(OSError):
            self._file = os.open("/proc/thread-self/schedstat", os.O_RDONLY)

    def seconds(self) -> float:
        return 0.0 if self._file is None else _times(self._file)[1]


def core_wait(seconds: float, cpu_seconds: float, ran: float, waited: float) -> float | None:
    """The part of an execution's `seconds` that other work cost it, given its first thread's times.

    That is unknown if other threads or processes did some of its work. The kernel keeps no sum of their
    waits, and they may have waited for each other, which is the program's own doing.
    """
    if not ran or cpu_seconds - ran > _OTHER_THREADS_SHARE * cpu_seconds + _LEAST_SECONDS:
        return None
    waited = min(waited, seconds - ran)
    return waited if waited >= _LEAST_SECONDS else 0.0
