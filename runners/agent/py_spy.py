"""Sampling a Python program's stacks with py-spy."""

from __future__ import annotations

import errno
import json
import marshal
import os
import re
import shutil
import sys
from collections import Counter
from contextlib import suppress
from typing import Sequence

from .launch import Execution, Launcher, Program
from .outside import find_program
from .py_spy_starter import FUNCTIONS, SCRIPT
from .readings import read_text
from .sensors import Sensors

INTERPRETER = "[interpreter]"
_PYTHON = re.compile(r"(?:^|[\s/])(?:python[\d.]*t?|pytest|py\.test)(?:\s|$)")
_FOLDERS = re.compile(
    r"^(?:\./|.*/(?:(?:site|dist)-packages|lib(?:64)?/python3[\d.]+t?(?!/\w+-packages)"
    r"|perfx-work[^/]*/(?:runs/[^/]+|builds)/[^/]+)/)"
)
"""The part of a file's path that differs between two copies of one program."""


def is_python(words: Sequence[str], folder: str, search_path: str | None) -> bool:
    """Whether a command names Python, or starts a script whose first line does."""
    if _PYTHON.search(" ".join(words)):
        return True
    in_shell = len(words) == 3 and words[1] == "-c"
    first = (words[2].split() or [""])[0] if in_shell else words[0]
    path = find_program(first, folder, search_path)
    with suppress(OSError), open(path or "", "rb") as file:
        line = file.readline(200).decode(errors="replace")
        return line.startswith("#!") and bool(_PYTHON.search(line))
    return False


class PySpy(Launcher):
    """Launches one execution under py-spy. Its times are then the program's own."""

    def __init__(self, launcher: Launcher, scratch: str, interval: float) -> None:
        self._launcher, self._scratch, self._rate = launcher, scratch, max(1, round(1 / interval))
        self.failure = ""
        self.stacks: Counter[tuple[str, ...]] = Counter()

    def execute(self, program: Program, sensors: Sensors, gated: bool) -> Execution:
        places = [os.fsdecode(program.variables.get(b"PATH", b"")), os.environ.get("PATH", "")]
        spy = shutil.which("py-spy", path=os.pathsep.join([*places, os.path.dirname(sys.executable)]))
        if not spy:
            self.failure = (
                "This is a Python program, and py-spy is not installed. Run `pip install py-spy`, "
                "or see the interpreter's own functions with --profiler perf"
            )
            raise OSError(errno.ENOENT, self.failure)
        output = f"{self._scratch}/stacks.json"
        recording = [spy, "record", "--rate", str(self._rate), "--subprocesses", "--nonblocking"]
        recording += ["--nolineno", "--format", "speedscope", "--output", output]
        codes = [function.__code__ for function in FUNCTIONS]
        with open(f"{self._scratch}/start", "wb") as file:
            marshal.dump((codes, (program.path, program.words, program.variables, recording)), file)
        words = [sys.executable, "-I", "-S", "-c", SCRIPT, self._scratch]
        starter = program._replace(path=sys.executable, words=words, counters=[])
        execution = self._launcher.execute(starter, sensors, gated=False)
        if execution.timed_out:
            return execution
        log, ending = read_text(f"{self._scratch}/log"), read_text(f"{self._scratch}/ending").split()
        if text := read_text(output):
            self.stacks = read_speedscope(text, os.getcwd())
        elif re.search("[Pp]ermi|requires root", log):
            self.failure = (
                "py-spy is not allowed to read the program. It needs kernel.yama.ptrace_scope at 1 or lower, "
                "in a container `--cap-add SYS_PTRACE`, and on macOS root"
            )
        elif execution.left.ended:  # Otherwise the program ended before py-spy had found it.
            self.failure = f"py-spy failed: {' '.join(log.split())[:300]}"
        if not ending:
            return execution
        times = {"user_time": float(ending[1]), "system_time": float(ending[2])}
        return execution._replace(code=int(ending[0]), metrics={**execution.metrics, **times})


def read_speedscope(text: str, folder: str) -> Counter[tuple[str, ...]]:
    """The frames that have no file are left out: they name a process, by its whole command line."""
    document = json.loads(text)
    frames = document["shared"]["frames"]
    files = [_FOLDERS.sub("", (frame.get("file") or "").replace(f"{folder}/", "")) for frame in frames]
    names = [f"{frame['name']} ({file})" if file else "" for frame, file in zip(frames, files)]
    samples = Counter(tuple(sample) for thread in document["profiles"] for sample in thread["samples"])
    stacks: Counter[tuple[str, ...]] = Counter()
    for sample, count in samples.items():
        stacks[tuple(filter(None, map(names.__getitem__, sample))) or (INTERPRETER,)] += count
    return stacks
