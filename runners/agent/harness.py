"""A benchmark harness on the host: which one a command is, and what one execution of it is given."""

from __future__ import annotations

import mmap
import os
import re
import shlex
import tempfile
from contextlib import contextmanager, suppress
from typing import Iterator, Sequence

from .messages import Call
from .outside import find_program

SCRATCH = "@scratch@"
"""In a call, it stands for a folder that exists only for that execution."""

_COMMANDS = {
    "go": re.compile(r"(^|[ /])go test( |$)"),
    "pytest-benchmark": re.compile(r"(^|[ /])(pytest|py\.test)(-3)?( |$)"),
    "criterion": re.compile(r"(^|[ /])cargo( \+\S+)? bench( |$)"),
}
_TEXTS_IN_PROGRAMS = {
    "google-benchmark": (b"benchmark_list_tests", b"RunSpecifiedBenchmarks", b"libbenchmark_main"),
    "go": (b"testing.MainStart",),
    "criterion": (b"CRITERION_HOME",),
}
_RESULT_FILES = ("results.json", "names.txt", "benchmark.json", "sample.json", "raw.csv")


def recognised(words: Sequence[str], shell: bool, folder: str, search_path: str | None) -> str:
    """The format of the harness that a command runs, or "". Nothing is run to find out."""
    if shell:
        with suppress(ValueError):
            words = shlex.split(words[-1])
    for name, pattern in _COMMANDS.items():
        if pattern.search(" ".join(words)):
            return name
    for word in words:
        path = find_program(word, folder, search_path)
        if path and (name := _linked_into(path)):
            return name
    return ""


def _linked_into(program: str) -> str:
    with suppress(OSError, ValueError), open(program, "rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with content:
            for name, texts in _TEXTS_IN_PROGRAMS.items():
                if any(content.find(text) >= 0 for text in texts):
                    return name
    return ""


class Invocation:
    """A call, with its scratch folder."""

    def __init__(self, call: Call, scratch: str) -> None:
        self._call, self._scratch = call, scratch

    def words(self, own: Sequence[str], shell: bool) -> list[str]:
        added = [word.replace(SCRATCH, self._scratch) for word in self._call["arguments"]]
        if shell and added:
            return [*own[:-1], f"{own[-1].rstrip()} {shlex.join(added)}"]
        return [*own, *added]

    def variables(self, own: dict[str, str]) -> dict[str, str]:
        added = {name: text.replace(SCRATCH, self._scratch) for name, text in self._call["variables"].items()}
        for name in self._call["search_paths"]:
            added[name] = os.pathsep.join(filter(None, [own.get(name), self._scratch]))
        return {**own, **added}

    def result_files(self) -> dict[str, str]:
        """What the harness wrote in the scratch folder, by relative path."""
        found = {}
        for folder, _, names in os.walk(self._scratch):
            for path in (os.path.join(folder, name) for name in names if name in _RESULT_FILES):
                with open(path, encoding="utf-8", errors="replace") as file:
                    found[os.path.relpath(path, self._scratch)] = file.read()
        return dict(sorted(found.items()))


@contextmanager
def invoked(call: Call) -> Iterator[Invocation]:
    with tempfile.TemporaryDirectory(prefix="perfx-") as scratch:
        for name, content in call["files"].items():
            with open(os.path.join(scratch, name), "w", encoding="utf-8") as file:
                file.write(content)
        yield Invocation(call, scratch)
