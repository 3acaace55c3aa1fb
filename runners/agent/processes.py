"""Keeping hold of every process that the agent starts, so that none outlives its time."""

from __future__ import annotations

import ctypes
import glob
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple, Sequence

from .output import Capture, tail
from .readings import read_text

_PR_SET_CHILD_SUBREAPER = 36


class Ending(NamedTuple):
    code: int
    """The exit status, or minus the signal."""
    timed_out: bool = False
    output: str = ""

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out

    def explain(self, step: str, timeout: float) -> str:
        if self.timed_out:
            cause = f"was stopped after {timeout:g} s. If it needs longer, raise the timeout."
        elif self.code < 0:
            cause = f"was killed by signal {-self.code} ({signal.strsignal(-self.code)})."
        else:
            cause = f"exited with status {self.code}."
        return f"`{step}` {cause}\n{tail(self.output)}".rstrip()


class Groups:
    """The process groups that are running, each with its deadline."""

    def __init__(self) -> None:
        self.closed = False
        self._deadlines: dict[int, float] = {}
        self._expired: set[int] = set()
        self._waited: dict[int, int] = {}
        self._last_call = 0

    def add(self, group: int, timeout: float, pid: int) -> None:
        """`pid` is the member that is waited for. It may found a group of its own, as `timeout` does."""
        self._waited[group] = pid
        self._deadlines[group] = time.monotonic() + timeout

    def kill(self, group: int) -> None:
        for each in {group, self._waited.get(group, group)}:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(each, signal.SIGKILL)

    def remove(self, group: int) -> bool:
        """Forget a group that has ended, and return whether it ran out of time."""
        self._deadlines.pop(group, None)
        self._waited.pop(group, None)
        self.halt_if_closed()
        expired = group in self._expired
        self._expired.discard(group)
        return expired

    def halt_if_closed(self) -> None:
        """Never return once the agent is leaving: it kills what runs, and that is no result to report."""
        while self.closed:
            time.sleep(1)

    def tick(self) -> None:
        now = time.monotonic()
        for group, deadline in list(self._deadlines.items()):
            if now > deadline:
                self._expired.add(group)
                self.kill(group)

    def close(self) -> None:
        self.closed = True
        for group in list(self._deadlines):
            self.kill(group)

    def call(self, words: Sequence[str], folder: str, variables: dict[str, str], timeout: float) -> Ending:
        """An untimed step. What it leaves in the background, such as a server, lives as long as the agent."""
        capture = Capture()
        try:
            process = subprocess.Popen(
                words,
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=capture.writer,
                stderr=capture.writer,
                start_new_session=True,
            )
        except OSError as error:
            return cannot_start(words[0], error)
        finally:
            capture.close()
        self._last_call = process.pid
        self.add(process.pid, timeout, process.pid)
        return Ending(process.wait(), self.remove(process.pid), capture.take())

    def last_call_lingers(self) -> bool:
        """Whether the last `call` left a process running in its group. This works without /proc."""
        try:
            os.killpg(self._last_call, 0)
        except OSError:
            return False
        return bool(self._last_call)


def cannot_start(program: str, error: OSError) -> Ending:
    hint = ""
    if isinstance(error, FileNotFoundError) and program in ("cc", "gcc", "clang"):
        hint = " This host needs a C compiler."
    elif isinstance(error, FileNotFoundError) and "/" not in program:
        hint = " Is it installed on this host?"
    return Ending(127, output=f"Cannot start {program}: {error.strerror}.{hint}")


def adopt_orphans() -> bool:
    """Become the parent of any descendant that loses its own. Only Linux can."""
    if sys.platform != "linux" or not os.path.isdir("/proc/self/task"):
        return False
    return not ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)))


def children(before: float = math.inf) -> set[int]:
    """The ids of our children that had certainly started before this `uptime`. Only Linux lists them."""
    if sys.platform != "linux":
        return set()
    try:  # Listing them takes milliseconds, but the usual answer, that there is none, takes microseconds.
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()
    found, own = set(), os.getpid()
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError, IndexError), open(path, "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
            if int(fields[1]) == own and (int(fields[19]) + 1) / os.sysconf("SC_CLK_TCK") <= before:
                found.add(int(path.split("/")[2]))
    return found


def uptime() -> float:
    return float(read_text("/proc/uptime").partition(" ")[0] or 0)


def end_children(spared: set[int]) -> None:
    """Each child that ends hands its own children to us, so this reaches those that left their group too."""
    spared = set(spared)
    while doomed := children() - spared:
        for pid in doomed:
            try:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            except OSError:  # Another user's, after sudo, or already reaped.
                spared.add(pid)


def end_marked(variable: str) -> None:
    for path in glob.glob("/proc/[0-9]*/environ"):
        with suppress(OSError), open(path, "rb") as file:
            if variable.encode() in file.read().split(b"\0"):
                os.kill(int(path.split("/")[2]), signal.SIGKILL)


def reap() -> None:
    """Collect the adopted orphans that have ended."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def fork_guardian() -> int:
    """Leave a parent behind that ends whatever outlives the agent, even if the agent is killed outright.

    Returns in the child, with a pipe that closes if the guardian dies first.
    """
    with suppress(PermissionError):
        os.setsid()
    reader, writer = os.pipe()
    adopt_orphans()
    if agent := os.fork():
        _, status = os.waitpid(agent, 0)
        end_children(set())
        os._exit(1 if status else 0)
    os.close(writer)
    os.setpgid(0, 0)
    return reader
