"""Tables as programs print them for people: Markdown, and columns aligned with spaces."""

import csv
import io
import re
from collections.abc import Iterable

_MARKDOWN_RULE = re.compile(r" *\|?( *:?-+:? *\|)+( *:?-+:? *)? *")
_RULE = re.compile(r"[-=+ ]*")
_EMPHASIS = re.compile(r"(`|\*\*)(.+)\1")


def is_markdown(lines: list[str]) -> bool:
    return any(map(_MARKDOWN_RULE.fullmatch, lines))


def markdown_cells(line: str) -> list[str]:
    if _MARKDOWN_RULE.fullmatch(line):
        return []
    cells = (cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line))
    return [marked[2] if (marked := _EMPHASIS.fullmatch(cell)) else cell for cell in cells]


def aligned_cells(line: str) -> list[str]:
    """A single space is part of a cell: `Latency (us)`, `5.4 ± 0.1`."""
    return [] if _RULE.fullmatch(line) else re.split(r"(?<!±) {2,}(?![ ±])", line.strip())


def with_tabs(rows: Iterable[list[str]]) -> bytes:
    csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
