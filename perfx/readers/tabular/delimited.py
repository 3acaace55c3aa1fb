"""CSV, TSV and their kin."""

import re
from itertools import groupby, islice

import numpy as np

from perfx.readers.source import Source
from perfx.readers.tabular.grid import Grid, check_size
from perfx.readers.tabular.layout import headings_of
from perfx.readers.tabular.outline import find_header, tidy, title_of
from perfx.readers.tabular.printed_text import (
    aligned_cells,
    is_markdown,
    longest_block,
    markdown_cells,
    with_tabs,
)
from perfx.readers.tabular.splitting import SAMPLE_ROWS, Splitter, cell

_SEPARATORS = "\t;|,"  # Of two that fit alike, the comma is the likelier to be part of a cell.
_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 200
_ALIGNED = "aligned table"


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
    named = max((position for position, text in enumerate(headings, 1) if text), default=0)
    tidy(grid)
    short = [line for line, count in splitter.short_rows.items() if count < named]
    if short and (rows_cut := np.isin(grid.lines, short)).any():
        if separator == " " and rows_cut.all():
            raise source.error(
                "there are more column names than cells. If a name holds a space, put it in quotes, or two "
                "spaces between the columns.",
                sample[header].line,
            )
        grid.messages.append(f"Cells are missing, and taken to be the last ones, in {grid.places(rows_cut)}.")
    return kind, grid


def _delimited(source: Source, data: bytes) -> tuple[str, bytes, str]:
    """Return the kind of table, its text, and the separator that splits the longest unbroken run of lines."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore").splitlines()[:_SAMPLE_LINES]
    lines = [re.sub('"[^"]*"', "x", line.strip(" ")) for line in sample if line.strip()]

    def longest_run(separator: str) -> int:
        runs = groupby(separator in line for line in lines)
        return max((len(list(run)) for splits, run in runs if splits), default=0)

    best = max(_SEPARATORS, key=longest_run)
    run = longest_run(best)
    if best == "|" and is_markdown(lines):
        return "Markdown table", with_tabs(map(markdown_cells, source.lines())), "\t"
    words = longest_block(lines, str.split)
    if longest_block(lines, aligned_cells) > max(run, words if run < 2 else 0, 1):
        return _ALIGNED, with_tabs(map(aligned_cells, source.lines())), "\t"
    if run < 2 and longest_run(" ") > 1 and (words == len(lines) or re.search(" [-0-9.]+$", lines[-1])):
        return _ALIGNED, data, " "
    return "TSV" if best == "\t" and run else "CSV", data, best if run else ","
