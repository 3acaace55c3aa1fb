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
from .readings import read_text
from .sensors import Sensors

_PYTHON = re.compile(r"(?:^|[\s/])(?:python[\d.]*t?|pytest|py\.test)(?:\s|$)")

# py-spy hides its command's exit status, and prints on its output. And by default, Linux lets it read only
# its descendants. So this script has a child run and wait for the program, and then itself becomes py-spy.
_STARTER = """
import _signal as signal, marshal, os, sys, time
with open(sys.argv[1] + "/start", "rb") as file:
    path, words, variables, spy = marshal.load(file)
reader, writer = os.pipe()
if not os.fork():
    pid = os.posix_spawn(path, words, variables, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    os.write(writer, b"%d" % pid)
    _, status, usage = os.wait4(pid, 0)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    with open(sys.argv[1] + "/ending", "w") as file:
        print(code, usage.ru_utime, usage.ru_stime, file=file)
    os._exit(0)
os.close(writer)
pid = int(os.read(reader, 32))
def runs_python(pid):
    if "python" in os.path.basename(os.readlink(f"/proc/{pid}/exe")):
        return True
    with open(f"/proc/{pid}/task/{pid}/children") as file:
        return any(map(runs_python, file.read().split()))
while os.path.exists(f"/proc/{pid}/exe"):  # py-spy gives up on a wrapper that takes long to start Python.
    try:
        if runs_python(pid):
            break
    except OSError:
        pass
    time.sleep(0.002)
log = os.open(sys.argv[1] + "/log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
os.dup2(log, 1)
os.dup2(log, 2)
os.execv(spy[0], [*spy, "--pid", str(pid)])
"""


def is_python(words: Sequence[str], folder: str, search_path: str | None) -> bool:
    """Whether a command names Python, or starts a script whose first line does."""
    if _PYTHON.search(" ".join(words)):
        return True
    in_shell = len(words) == 3 and words[1] == "-c"
    first = (words[2].split() or [""])[0] if in_shell else words[0]
    path = shutil.which(os.path.join(folder, first) if "/" in first else first, path=search_path)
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
        with open(f"{self._scratch}/start", "wb") as file:
            marshal.dump((program.path, program.words, program.variables, recording), file)
        words = [sys.executable, "-I", "-S", "-c", _STARTER, self._scratch]
        starter = program._replace(path=sys.executable, words=words, counters=[])
        execution = self._launcher.execute(starter, sensors, gated=False)
        if execution.timed_out:
            return execution
        log, ending = read_text(f"{self._scratch}/log"), read_text(f"{self._scratch}/ending").split()
        if text := read_text(output):
            self.stacks = read_speedscope(text)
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


def read_speedscope(text: str) -> Counter[tuple[str, ...]]:
    """The frames that have no file are left out: they name a process, by its whole command line."""
    document = json.loads(text)
    frames = document["shared"]["frames"]
    names = [f"{frame['name']} ({frame['file']})" if frame.get("file") else "" for frame in frames]
    samples = Counter(tuple(sample) for thread in document["profiles"] for sample in thread["samples"])
    stacks: Counter[tuple[str, ...]] = Counter()
    for sample, count in samples.items():
        stacks[tuple(filter(None, map(names.__getitem__, sample))) or ("[interpreter]",)] += count
    return stacks
