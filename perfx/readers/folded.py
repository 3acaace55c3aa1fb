"""Folded stacks: a line has the functions of a stack, joined by semicolons, and then its count."""

import io
import re
import sys
from pathlib import Path

from perfx.core.call_tree import Stack
from perfx.core.errors import PerfxError
from perfx.core.profile import DEEPEST_STACK
from perfx.core.units import format_quantity
from perfx.readers.source import Source
from perfx.readers.unpack import Unpacker

MOST_BYTES = 2**28
MOST_LINES = 2_000_000
MOST_FRAMES = 20_000_000
"""The limit on the depths of all lines together."""
UNNAMED = "[unknown]"

_NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_LARGEST_COUNT = 1e18
_EXAMPLE = "Folded stacks have lines like `main;parse;read 12`."


def read_folded_file(path: Path) -> dict[Stack, float]:
    """The file may be compressed. `-` is standard input."""

    def check_size(_: str, done: int, total: int) -> None:
        if max(done, total) > MOST_BYTES:
            raise PerfxError(f"{path}: folded stacks may take {format_quantity(MOST_BYTES, 'B')} unpacked.")

    if path.is_dir():
        raise PerfxError(f"{path} is a folder. Name one file of folded stacks.")
    sources = Unpacker(check_size).sources(str(path))
    if len(sources) != 1:
        raise PerfxError(f"{path} holds {len(sources):,} files. Unpack it, and name one of them.")
    return read_folded(sources[0])


def read_folded(source: Source) -> dict[Stack, float]:
    """The count of each distinct stack. Empty lines, comments and counts of 0 are passed over."""
    if source.data.startswith(b"PERFILE2"):
        raise source.error("this is perf's own file. Fold it: perf script | stackcollapse-perf.pl")
    if source.is_json:
        raise source.error(f"this is JSON. {_EXAMPLE}")
    counts: dict[Stack, float] = {}
    frames = 0
    for number, line in enumerate(io.StringIO(source.text, newline=None), 1):
        if number > MOST_LINES:
            raise source.error(f"the limit is {MOST_LINES:,} lines.", number)
        if line.isspace() or line.startswith(("# ", "#\n")):
            continue
        *before, last = line.rsplit(None, 1)
        count = _count(source, last, number)
        text = "".join(before).strip()
        depth = text.count(";") + 1
        frames += depth
        if depth > DEEPEST_STACK:
            raise source.error(f"the stack is {depth:,} calls deep. The limit is {DEEPEST_STACK:,}.", number)
        if frames > MOST_FRAMES:
            raise source.error(f"the limit is {MOST_FRAMES:,} calls in all stacks together.", number)
        stack = _stack(text)
        counts[stack] = counts.get(stack, 0) + count
    if counts and all(_ends_in_number(stack[-1]) for stack in counts):
        raise source.error(
            "every line ends in two numbers, as a comparison's do. Import each side by itself."
        )
    if not any(counts.values()):
        raise source.error(f"it has no stack with a count above 0. {_EXAMPLE}")
    return {stack: count for stack, count in counts.items() if count}


def _count(source: Source, word: str, line: int) -> float:
    shown = word if len(word) <= 40 else f"…{word[-40:]}"
    if not _NUMBER.fullmatch(word):
        raise source.error(f"it ends in {shown!r}, which is not a count of 0 or more. {_EXAMPLE}", line)
    if float(word) > _LARGEST_COUNT:
        raise source.error(f"the count {shown} is beyond the limit of {_LARGEST_COUNT:g}.", line)
    return float(word)


def _stack(text: str) -> Stack:
    """py-spy writes a bare count for samples without a stack, and some tools end a stack with a semicolon."""
    return tuple([sys.intern(name.strip() or UNNAMED) for name in text.removesuffix(";").split(";")])


def _ends_in_number(name: str) -> bool:
    words = name.rsplit(None, 1)
    return len(words) == 2 and bool(_NUMBER.fullmatch(words[1]))
