"""CSV, TSV and their kin."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from perfx.core.columns import Coded
from perfx.readers.source import Source
from perfx.readers.tabular.body import tidy
from perfx.readers.tabular.grid import Grid, check_size
from perfx.readers.tabular.header import USE_PATTERN, find_header, names_measured, numbers_above, title_of
from perfx.readers.tabular.layout import headings_of
from perfx.readers.tabular.notation import is_amount, is_name
from perfx.readers.tabular.printed_text import (
    aligned_cells,
    is_markdown,
    markdown_cells,
    with_tabs,
)
from perfx.readers.tabular.splitting import SAMPLE_ROWS, Splitter, cell

_SEPARATORS = "\t;|,"
_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 200
_ALIGNED = "aligned table"
_QUOTED = re.compile('"([^"]*)"')
_THOUSANDS = re.compile(r"(?:^(?=\S+ )|(?<=[^,] ))[0-9]{1,3}(?:,[0-9]{3}){1,6}(?:\.[0-9]+)?(?=[ )]|$)")
"""A number between spaces, such as `49,480.28`. Its commas separate no cells."""


def read_delimited(source: Source, *, separator: str = "", keep_spelling: bool = False) -> tuple[str, Grid]:
    """Return the kind of table and its cells. `keep_spelling` keeps all cells as text, which is slower."""
    data = source.data if source.data.isascii() else source.text.encode()
    if b"\0" in data:
        raise source.error("this is not UTF-8 text. If it is a table, save it as CSV in UTF-8.")
    kind, data, separator = ("CSV", data, separator) if separator else _delimited(source, data)
    splitter = Splitter(source, data, separator)
    sample = list(islice(splitter.rows(), SAMPLE_ROWS))
    check_size(source, 0, max((len(row.cells) for row in sample), default=0))
    rows = [list(map(cell, row.cells)) for row in sample]
    header = find_header(source, rows, [row.line for row in sample])
    headings = headings_of(rows, header)
    # numpy and gnuplot write the header as a comment.
    if separator == " " and headings[0] == "#":
        del headings[0]
    headings[0] = re.sub("^# +" if separator != " " else "^#", "", headings[0])
    # pandas and R print no name above their row labels.
    if kind == _ALIGNED and all(len(row) in (0, len(headings) + 1) for row in rows[header + 1 :]):
        labels = [row[0] for row in rows[header + 1 :] if row]
        if any(labels == [str(start + i) for i in range(len(labels))] for start in (0, 1)):
            headings.insert(0, "")
    check_size(source, data.count(b"\n") or data.count(b"\r"), len(headings))
    columns, lines = splitter.columns(sample[header + 1 :], len(headings), keep_spelling)
    grid = Grid(source, headings, columns, lines, semicolons=separator == ";", title=title_of(rows[:header]))
    grid.messages += numbers_above(rows[:header], [row.line for row in sample], "line")
    if kind == _ALIGNED:
        grid.misfit_lines = list(splitter.odd_rows)
        _check_is_table(tidy(grid), sample[header].line)
    else:
        _check_widths(grid, splitter.odd_rows, separator)
    return kind, grid


def _check_is_table(grid: Grid, header_line: int) -> None:
    """Any text falls into columns at its spaces, so a table must show that it is one."""
    texts = [c.pruned().levels for c in grid.columns if isinstance(c, Coded)]
    has_wording = len(grid) > 1 and any(len(levels) == 1 and is_name(levels[0]) for levels in texts)
    has_labels = any(len(levels) == 1 and str(levels[0]).endswith((":", "=")) for levels in texts[1:])
    has_other_text = grid.messages or any(line[0] != "#" for line in grid.title.splitlines())
    if has_labels or ((has_wording or has_other_text) and not any(map(names_measured, grid.headings))):
        raise grid.source.error(
            f"this is not clearly a table: the line does not read like the names of columns. {USE_PATTERN}",
            header_line,
        )


def _check_widths(grid: Grid, odd_rows: dict[int, int], separator: str) -> None:
    """Tidy the grid. Refuse rows that have too many cells, and report those that have too few."""
    width, named = len(grid.headings), grid.named_width
    tidy(grid)
    if (long := np.isin(grid.lines, [line for line, count in odd_rows.items() if count > width])).any():
        raise grid.error(
            f"there are more cells than column names. Put a cell that holds {separator!r} in quotes. "
            + USE_PATTERN,
            int(long.argmax()),
        )
    if (short := np.isin(grid.lines, [line for line, count in odd_rows.items() if count < named])).any():
        grid.messages.append(f"Cells are missing, and taken to be the last ones, in {grid.places(short)}.")


def _delimited(source: Source, data: bytes) -> tuple[str, bytes, str]:
    """Return the kind of table, its text, and the separator that sets the most rows' numbers apart."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore").splitlines()[:_SAMPLE_LINES]
    lines = [_QUOTED.sub(_stand_in, line.strip(" ").removeprefix("# ")) for line in sample if line.strip()]
    lines = [_THOUSANDS.sub("0", line) for line in lines]
    fits = {separator: _fit([line.split(separator) for line in lines]) for separator in _SEPARATORS}
    if max(fits[separator] for separator in "\t;|") > 0.6 * fits[","]:
        del fits[","]  # Of two that fit about alike, the comma is the likelier to be part of a cell.
    fits["  "] = _fit(list(map(aligned_cells, lines)), equally_wide=True)
    fits[" "] = _fit(list(map(str.split, lines)), equally_wide=True)
    best = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
    if best == "|" and is_markdown(lines):
        return "Markdown table", with_tabs(map(markdown_cells, source.lines())), "\t"
    if best == "  ":
        return _ALIGNED, with_tabs(map(aligned_cells, source.lines())), "\t"
    return {" ": _ALIGNED, "\t": "TSV"}.get(best, "CSV"), data, best


def _stand_in(quoted: re.Match[str]) -> str:
    return "0" if is_amount(quoted[1]) else "x"


def _fit(rows: list[list[str]], *, equally_wide: bool = False) -> float:
    """Count the rows of several cells that hold a number. It counts for more if some row could head them."""
    numbered, worded = Counter[int](), set[int]()
    for row in rows:
        if len(row) > 1 and any(is_amount(text.strip()) for text in row):
            numbered[len(row)] += 1
        else:
            worded.add(len(row))
    if not numbered:
        return 0
    [(width, count)] = numbered.most_common(1)
    count = count if equally_wide else numbered.total()
    return count + 0.5 if width in worded else count
