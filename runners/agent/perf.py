"""Sampling stacks with Linux's perf, by its software clock, which needs no hardware counter."""

from __future__ import annotations

import errno
import os
import re
import shutil
import subprocess
from bisect import bisect_right
from collections import Counter
from functools import lru_cache
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

from .perf_file import forget_mappings_at_exec
from .readings import read_text

KERNEL, GENERATED, UNKNOWN = "[kernel]", "[generated code]", "[unknown]"
_DEEPEST = 1024
_UNWINDING = {"dwarf": "dwarf,16384", "fp": "fp"}
_WAYS = (
    ("--no-bpf-event", "--mmap-pages", "2048"),
    ("--no-bpf-event", "--mmap-pages", "512"),
    ("--no-bpf-event", "--mmap-pages", "512", "--user-callchains"),
    (),
    ("--user-callchains",),
)
"""Copied stacks overflow the usual buffer, but not every user may lock a larger one. And some kernels refuse
an ordinary user who asks for their call chains, even for samples of user code alone. A perf that watches for
BPF programs takes up to a second to end, and an old one lacks the option against that."""
_HEADER = re.compile(r"\s*(\d+)\s+(\d+\.\d+):\s+(\S+)")
_FRAME = re.compile(r"\s*[0-9a-f]+ (.*?) \(([/\[].*)\)")
_USER_ONLY = re.compile(r"[:/]\w*u")
_COMPILERS_SUFFIX = re.compile(
    r"@@.*|@[A-Z].*|::h[0-9a-f]{16}|\.abi0$| \[clone [^]]*\]"
    r"|(?:\.(?:constprop|isra|part|lto_priv|llvm)\.\d+|\.(?:cold|localalias)(?:\.\d+)?)+$"
)
_INSTALL = (
    "perf is not installed. Install linux-perf on Debian, linux-tools-generic on Ubuntu, or perf on Fedora"
)


class Samples(NamedTuple):
    stacks: list[Counter[tuple[str, ...]]]
    """For each span of time."""
    user_only: bool
    unnamed: set[str]
    """The files whose code was running at an address that has no symbol."""


class Perf:
    """It follows this process, and so all that it starts. Commands are then launched just as when timed."""

    _first_way = 0
    """Those before it have been refused."""

    def __init__(self, scratch: str, interval: float, unwinding: str) -> None:
        if os.uname().sysname != "Linux":
            raise OSError(errno.ENOSYS, "perf needs Linux. Profile on a Linux host, or use --import")
        if not shutil.which("perf"):
            raise OSError(errno.ENOENT, _INSTALL)
        self._data, self._log = f"{scratch}/perf.data", f"{scratch}/perf.log"
        # Neither the user's settings nor a server of symbols is to have a say.
        self._variables = {**os.environ, "PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
        words = ["perf", "record", "--event", "cpu-clock", "--count", str(round(interval * 1e9))]
        words += ["--call-graph", _UNWINDING[unwinding], "--clockid", "CLOCK_MONOTONIC"]
        words += ["--no-buildid", "--no-buildid-cache", "--output", self._data, "--pid", str(os.getpid())]
        for number, way in list(enumerate(_WAYS))[Perf._first_way :]:
            # perf starts this command once it is sampling, and ends with it.
            self._process = self._start([*words, *way, "--", "/bin/sh", "-c", "echo; read _; :"])
            assert self._process.stdout
            if self._process.stdout.readline() == "\n":
                Perf._first_way = number
                return
            self.close()
        raise OSError(errno.EPERM, self._refusal())

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()

    def samples(self, spans: Sequence[tuple[float, float]]) -> Samples:
        """The stacks of other processes within each span of `time.monotonic`. The spans are in order."""
        self.close()
        if self._process.returncode:
            raise OSError(errno.EIO, f"perf failed: {self._last_words()}")
        forget_mappings_at_exec(self._data, os.getpid())
        script = self._script("--no-inline", "--max-stack", str(_DEEPEST))
        assert script.stdout
        with script:
            samples = read_script(script.stdout, spans, os.getpid(), self._innermost_frames)
        if script.returncode and "has no samples" not in read_text(self._log):
            raise OSError(errno.EIO, f"perf could not read its samples: {self._last_words()}")
        if not any(samples.stacks):  # Then no sample has named the event.
            events = self._start(["perf", "evlist", "--input", self._data]).communicate()[0]
            return samples._replace(user_only=bool(_USER_ONLY.search(events.partition("\n")[0])))
        return samples

    def _innermost_frames(self) -> dict[str, str]:
        """By `_key`. With call graphs, perf prints none where unwinding fails."""
        lines = self._script("--hide-call-graph").communicate()[0].splitlines()
        return {_key(found): found.string[found.end() :] for found in map(_HEADER.match, lines) if found}

    def _script(self, *options: str) -> subprocess.Popen[str]:
        fields = "pid,time,event,ip,sym,dso"
        return self._start(["perf", "script", "--input", self._data, "--fields", fields, *options])

    def _start(self, words: list[str]) -> subprocess.Popen[str]:
        with open(self._log, "wb") as log:
            return subprocess.Popen(
                words,
                cwd="/",
                env=self._variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                errors="replace",
            )

    def _last_words(self) -> str:
        return " ".join(read_text(self._log).split())[:300].rstrip(".")

    def _refusal(self) -> str:
        if not re.search("paranoid|[Pp]ermi", read_text(self._log)):
            return f"perf could not start: {self._last_words()}"
        level = read_text("/proc/sys/kernel/perf_event_paranoid")
        return (
            f"perf is not allowed to sample (kernel.perf_event_paranoid is {level or 'unknown'}). It needs "
            "`sudo sysctl kernel.perf_event_paranoid=1`, and in a container `--cap-add PERFMON`"
        )


def read_script(
    lines: Iterable[str],
    spans: Sequence[tuple[float, float]],
    skipped_pid: int,
    innermost_frames: Callable[[], dict[str, str]] = dict,
) -> Samples:
    """Count the stacks in the output of `perf script`. `innermost_frames` is for samples that have none."""
    innermost_frames = lru_cache(maxsize=1)(innermost_frames)
    starts = [start for start, _ in spans]
    stacks: list[Counter[tuple[str, ...]]] = [Counter() for _ in spans]
    user_only, unnamed = False, set()
    known: dict[str, tuple[str, str]] = {}
    for header, frame_lines in _paragraphs(lines):
        moment = float(header[2])
        span = bisect_right(starts, moment) - 1
        if int(header[1]) == skipped_pid or span < 0 or moment > spans[span][1]:
            continue
        user_only = bool(_USER_ONLY.search(header[3]))
        if not frame_lines:
            frame_lines.append(innermost_frames().get(_key(header), ""))
        for line in frame_lines:
            if line not in known:
                known[line] = _frame(line)
        frames = [known[line] for line in frame_lines]
        if file_without_symbol := frames[0][1]:
            unnamed.add(file_without_symbol)
        stacks[span][_stack([name for name, _ in reversed(frames)])] += 1
    return Samples(stacks, user_only, unnamed)


def _key(header: re.Match[str]) -> str:
    return f"{header[1]} {header[2]}"


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Each sample's first line, and its frames from the innermost."""
    header: re.Match[str] | None = None
    frames: list[str] = []
    for line in lines:
        if line.startswith("\t"):
            frames.append(line)
        elif following := _HEADER.match(line):
            if header:
                yield header, frames
            header, frames = following, []
    if header:
        yield header, frames


def _frame(line: str) -> tuple[str, str]:
    """A frame's name, which is empty if it lies in no file, and its file if that has no symbol for it."""
    found = _FRAME.fullmatch(line.rstrip("\n"))
    if not found or found[2] == "[unknown]":
        return "", ""
    symbol, file = found.groups()
    if file.startswith("[kernel") or re.search(r"\.ko(\.\w+)?$", file):
        return KERNEL, ""
    if symbol != "[unknown]":
        return symbol, ""
    if re.fullmatch(r"/tmp/perf-\d+\.map|//anon", file):
        return GENERATED, ""
    return f"[{os.path.basename(file).strip('[]')}]", file if file.startswith("/") else ""


def _stack(names: list[str]) -> tuple[str, ...]:
    """The kernel is one frame, and so is a series of nameless frames of one file."""
    stack: list[str] = []
    for name in filter(None, names):
        if not (name.startswith("[") and stack[-1:] == [name]):
            stack.append(name)
    return tuple(stack) or (UNKNOWN,)


def plain_names(names: Sequence[str]) -> list[str]:
    """Demangled where perf has not done that, and without what a compiler adds to a copy of a function."""
    stripped = [_COMPILERS_SUFFIX.sub("", name) for name in names]
    mangled = [name for name in stripped if re.fullmatch(r"_[ZR][\w$.@]+", name)]
    if not mangled or not shutil.which("c++filt"):
        return stripped
    words = ["c++filt", "--no-params", "--no-verbose"]
    filtered = subprocess.run(words, input="\n".join(mangled), capture_output=True, text=True, check=False)
    demangled = dict(zip(mangled, filtered.stdout.splitlines()))
    return [_COMPILERS_SUFFIX.sub("", demangled.get(name, name)) for name in stripped]
