"""Starting and timing one execution of a command."""

from __future__ import annotations

import errno
import os
import re
import resource
import shutil
import signal
import sys
from contextlib import suppress
from time import perf_counter
from typing import Any, Iterable, NamedTuple

from .core_waits import SHORTEST_SECONDS, OwnWaits, core_wait, thread_times
from .counters import Counters
from .leftovers import GRACE_SECONDS, Left, Orphans
from .processes import Groups, adopt_orphans
from .sensors import Sensors

# A process inherits its parent's peak memory, so /bin/true would seem as large as this interpreter. A fork of
# a shell starts from almost nothing. It names itself, and waits until we have adopted it and read the clock.
_GATE = '(echo /proc/self/task/* >&3; read _ <&4; exec "$@" 3>&- 4<&-); :'
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Program(NamedTuple):
    path: str
    words: list[str]
    variables: dict[bytes, bytes]
    redirections: list[tuple[Any, ...]]
    timeout: float
    counters: list[str]
    gate: list[str]


class Execution(NamedTuple):
    code: int
    timed_out: bool
    metrics: dict[str, float]
    left: Left
    counters: Counters | None = None


class _Started(NamedTuple):
    pid: int
    group: int
    clock: float
    orphans: Orphans
    ran: float = 0.0
    """How long the process had run at the gate, before the clock was read."""
    waited: float = 0.0
    """How long it had waited for a core by then."""


class Launcher:
    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._can_gate = adopt_orphans()
        self._own_waits = OwnWaits()

    def execute(self, program: Program, sensors: Sensors, gated: bool) -> Execution:
        """Gating gives true peak memory and counters, for a millisecond of set-up that is not timed."""
        orphans = Orphans(self._can_gate)
        if self._can_gate and (gated or program.counters):
            return self._gated(program, sensors, orphans)
        sensors.begin()
        started = perf_counter()
        try:
            pid = _spawn(program.path, program.words, program, program.redirections)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            # A script with no #! line is the shell's, as it is at the gate.
            pid = _spawn("/bin/sh", ["sh", program.path, *program.words[1:]], program, program.redirections)
        execution = self._wait(_Started(pid, pid, started, orphans), program, sensors)
        if sys.platform == "linux" and execution.metrics["max_rss"] <= _own_peak():
            del execution.metrics["max_rss"]
        return execution._replace(counters=Counters(program.counters, -1) if program.counters else None)

    def _gated(self, program: Program, sensors: Sensors, orphans: Orphans) -> Execution:
        (named, naming), (waiting, release) = os.pipe(), os.pipe()
        try:
            gate = [(os.POSIX_SPAWN_DUP2, naming, 3), (os.POSIX_SPAWN_DUP2, waiting, 4)]
            try:
                words = [*program.gate, "-c", _GATE, "sh", program.path, *program.words[1:]]
                shell = _spawn(words[0], words, program, program.redirections + gate)
            finally:
                os.close(naming)
                os.close(waiting)
            pid = int(os.read(named, 64).rpartition(b"/")[2])
            os.kill(shell, signal.SIGKILL)
            os.waitpid(shell, 0)
            counters = Counters(program.counters, pid) if program.counters else None
            sensors.begin()
            earlier = thread_times(pid) or (0.0, 0.0)
            started = perf_counter()
            os.write(release, b"\n")
            execution = self._wait(_Started(pid, shell, started, orphans, *earlier), program, sensors)
            return execution._replace(counters=counters)
        finally:
            os.close(named)
            os.close(release)

    def _wait(self, started: _Started, program: Program, sensors: Sensors) -> Execution:
        pid, group = started.pid, started.group
        self._groups.add(group, program.timeout, pid)
        ended, status, usage, scheduled = self._exit_of(started)
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        left = Left()
        if code >= 0:
            left = started.orphans.wait(group, min(ended + GRACE_SECONDS, started.clock + program.timeout))
        seconds = (left.ended or ended) - started.clock
        metrics = {
            "time": seconds,
            "user_time": usage.ru_utime + left.user_time,
            "system_time": usage.ru_stime + left.system_time,
            "max_rss": usage.ru_maxrss * _RSS_UNIT,
            "page_faults": usage.ru_minflt + usage.ru_majflt,
            "major_faults": usage.ru_majflt,
            **sensors.end(seconds),
        }
        if seconds < SHORTEST_SECONDS and self._can_gate:
            metrics["cpu_wait"] = 0.0
        elif scheduled and not left.ended and not started.orphans.serving:
            # Beside a server of the recipe's own, a wait need be no disturbance, so it stays unknown.
            cpu_seconds = metrics["user_time"] + metrics["system_time"] - started.ran
            if (wait := core_wait(seconds, cpu_seconds, *scheduled)) is not None:
                metrics["cpu_wait"] = wait
        self._groups.kill(group)  # What it left in the background would disturb the next sample.
        return Execution(code, self._groups.remove(group) or seconds > program.timeout, metrics, left)

    def _exit_of(
        self, started: _Started
    ) -> tuple[float, int, resource.struct_rusage, tuple[float, float] | None]:
        """Reap it. Returns the clock at its exit, its status and usage, and how long it ran and waited."""
        if not self._can_gate:
            _, status, usage = os.wait4(started.pid, 0)
            return perf_counter(), status, usage, None
        # Reading our own waits could delay a very short command, and those skip the gate.
        own_before = self._own_waits.seconds() if started.pid != started.group else None
        os.waitid(os.P_PID, started.pid, os.WEXITED | os.WNOWAIT)  # Reaping takes its statistics away.
        ended, scheduled = perf_counter(), None
        if ended - started.clock >= SHORTEST_SECONDS:
            own_wait = 0.0 if own_before is None else self._own_waits.seconds() - own_before
            if times := thread_times(started.pid):
                scheduled = times[0] - started.ran, times[1] - started.waited + own_wait
        _, status, usage = os.wait4(started.pid, 0)
        return ended, status, usage, scheduled


def gate_shell(path: str, variables: Iterable[str]) -> list[str]:
    """dash drops variables with unusual names. bash keeps them, and with -p it reads no start-up file.

    But a fork of bash is larger than a tiny program, so exported functions count only for a shell or script.
    """
    unusual = [name for name in variables if not _PLAIN_NAME.fullmatch(name)]
    needed = unusual and (not all(name.startswith("BASH_FUNC_") for name in unusual) or _is_shell(path))
    return [bash, "-p"] if needed and (bash := shutil.which("bash")) else ["/bin/sh"]


def _is_shell(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return path.endswith("sh") or file.read(2) == b"#!"
    return False


def _spawn(path: str, words: list[str], program: Program, redirections: list[tuple[Any, ...]]) -> int:
    return os.posix_spawn(
        path, words, program.variables, file_actions=redirections, setpgroup=0, setsigdef=_IGNORED_BY_PYTHON
    )


def _own_peak() -> float:
    """The kernel's tallies lag a little, hence the margin."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT * 1.1 + 2**20
