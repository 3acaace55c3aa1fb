"""What a timed command leaves running when it exits."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import NamedTuple

from .processes import children

GRACE_SECONDS = 1.0
"""How long a command's background work may outlast it and still be timed. A server never ends."""
_POLL_SECONDS = 0.0005


class Left(NamedTuple):
    ended: float | None = None
    """The `perf_counter` at which work that outlasted the command ended, if there was any."""
    running: bool = False
    """Whether such work was still running when the grace was over."""
    daemon: bool = False
    """Whether it left a process in a session of its own, as a build tool leaves its server."""
    user_time: float = 0.0
    system_time: float = 0.0


class Orphans:
    """Make one just before a command starts. On Linux, what the command abandons becomes our child."""

    def __init__(self, adopting: bool) -> None:
        self._adopting = adopting
        self._before = children() if adopting else set()
        self._sessions = {_session(pid) for pid in self._before}

    def wait(self, group: int, deadline: float) -> Left:
        """Wait for the work that the command, which has been reaped, left in the background."""
        if not self._adopting:
            return _wait_for_group(group, deadline)
        left, own_session = Left(), os.getsid(0)
        spared = set(self._before)
        while found := children() - spared:
            for pid in found:
                while _session(pid) == own_session:
                    ended, _, usage = os.wait4(pid, os.WNOHANG)
                    if ended:
                        user, system = left.user_time + usage.ru_utime, left.system_time + usage.ru_stime
                        outlasted = time.perf_counter() if left.ended else None
                        left = left._replace(ended=outlasted, user_time=user, system_time=system)
                        break
                    left = left._replace(ended=time.perf_counter())
                    if time.perf_counter() > deadline:
                        return left._replace(running=True)
                    time.sleep(_POLL_SECONDS)
                else:
                    spared.add(pid)
                    if _session(pid) not in self._sessions and _is_running(pid):
                        left = left._replace(daemon=True)
        return left

    @property
    def serving(self) -> bool:
        """Whether an earlier step had left something running, such as a server that `setup` started."""
        return bool(self._sessions - {os.getsid(0)})


def _is_running(child: int) -> bool:
    return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None


def _session(pid: int) -> int | None:
    with suppress(OSError):
        return os.getsid(pid)
    return None


def _wait_for_group(group: int, deadline: float) -> Left:
    left = Left()
    with suppress(ProcessLookupError, PermissionError):
        while not left.running:
            os.killpg(group, 0)
            time.sleep(_POLL_SECONDS)
            left = Left(time.perf_counter(), time.perf_counter() > deadline)
    return left
