"""Finding the table in a sheet as people lay it out: titles above it, totals and notes below it."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

import numpy as np

from perfx.core.columns import Coded, Ints, Mask, Value, as_text
from perfx.core.vocabulary import names_samples
from perfx.readers.source import Source
from perfx.readers.tabular.export_notation import is_export
from perfx.readers.tabular.grid import Grid, filled
from perfx.readers.tabular.headings import read_heading
from perfx.readers.tabular.layout import fill_down, has_fractions, sweep_in, unfold_sweep
from perfx.readers.tabular.notation import (
    PLAIN_NUMBER,
    is_gap,
    is_spreadsheet_error,
    known_unit,
    read_number,
    read_status,
)

_ROWS_SEARCHED = 100
_MOST_FOOTER_ROWS = 20
_TOTAL = re.compile(r"((grand )?totals?|averages?|geo\w* ?mean|overall):?", re.I)
# These also name benchmarks, so they count as totals only where the row leaves a gap.
_STATISTIC = re.compile(r"(sum|mean|avg|median|min|max|std|stdd?ev):?", re.I)
_RULE = re.compile(r"[-=:+` ]{3,}")


def find_header(source: Source, rows: Sequence[Sequence[Value]], lines: Sequence[int]) -> int:
    """Find the row with the most names above the columns that the later rows fill."""
    written = [
        index for index, row in enumerate(rows[: 2 * _ROWS_SEARCHED]) if any(c is not None for c in row)
    ]
    if len(written) < 2:
        raise source.error("there is no table here. It needs a line of column names, and rows under it.")
    body = [rows[index] for index in written[1:]]
    used = {column for row in body for column, cell in enumerate(row) if cell is not None}
    # The first rows may still be titles, and a few of the later ones tell as much as all.
    numeric = _numeric_columns(body[len(body) // 3 :: len(body) // 12 + 1]) or _numeric_columns(body)

    # A title may hold a number too.
    first_numbers = next((i for i in written if sum(map(bool, map(read_number, rows[i]))) > 1), len(rows))

    def names(index: int) -> int:
        row = rows[index]
        if index <= first_numbers and _heads_sweep(row, body[written.index(index) :]):
            return sum(cell is not None for cell in row)
        if numeric and not any(_is_name(row[column]) for column in numeric if column < len(row)):
            return 0
        return sum(column in used and _is_name(cell) for column, cell in enumerate(row))

    counts = {index: names(index) for index in written[:-1][:_ROWS_SEARCHED]}
    most = max(counts.values())
    if most * 2 < len(numeric) or not most:
        raise source.error("the table has no column names. Add a line of them above it.", lines[written[0]])
    best = [index for index, count in counts.items() if count == most]
    for index, following in pairwise(best):
        above_gap = index + 1 not in written and written[written.index(index) + 1] == following
        if not (
            re.fullmatch("#.*|.*:", as_text(rows[index][0])) or (above_gap and rows[index] != rows[following])
        ):
            return _lowest(rows, index, numeric)
    return _lowest(rows, best[-1], numeric)


def _lowest(rows: Sequence[Sequence[Value]], header: int, numeric: set[int]) -> int:
    """Choose the lower of a header's two rows, if it names columns that the upper one only spans."""
    pairs = list(zip_longest(rows[header], rows[header + 1]))
    spanned = any(above is None and _is_name(own) for i, (above, own) in enumerate(pairs) if i in numeric)
    is_data = any(read_number(cell) or read_status(cell) for cell in rows[header + 1])
    return header + 1 if spanned and not is_data and header + 2 < len(rows) else header


def _heads_sweep(row: Sequence[Value], below: Sequence[Sequence[Value]]) -> bool:
    """`size, 1, 2, 4` could be a row of data, but not above `1024, 9.1, 4.7, 2.5`."""
    name, levels = sweep_in(row)
    if not levels or not all(cell is None or _is_name(cell) for cell in row[: min(levels)]):
        return False
    return name != "column" or all(has_fractions(other[min(levels) :]) for other in below[:3])


def _numeric_columns(rows: Sequence[Sequence[Value]]) -> set[int]:
    return {column for row in rows for column, cell in enumerate(row) if read_number(cell)}


def _is_name(cell: Value) -> bool:
    if (
        not isinstance(cell, str)
        or PLAIN_NUMBER.fullmatch(cell)
        or is_gap(cell)
        or is_spreadsheet_error(cell)
        or _RULE.fullmatch(cell)
    ):
        return False
    return not read_number(cell)


def title_of(rows: Sequence[Sequence[Value]]) -> str:
    texts = (" ".join(as_text(cell) for cell in row if cell is not None) for row in rows)
    return "\n".join(text for text in texts if text and not text.startswith("sep="))


def tidy(grid: Grid) -> Grid:
    """Drop the rows that are no data, and take a row of units into the headings."""
    count = sum((filled(column).astype(np.int16) for column in grid.columns), np.zeros(len(grid), np.int16))
    texts = [(h, c) for h, c in zip(grid.headings, grid.columns, strict=True) if isinstance(c, Coded)]
    rules, repeats = np.zeros_like(count), np.zeros_like(count)
    for heading, column in texts:
        if any(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in column.levels):
            rules += column.where(lambda cell: bool(_RULE.fullmatch(as_text(cell))))
        if heading in column.levels:
            repeats += column.codes == column.levels.index(heading)
    skipped = (rules == count) | (repeats == count)
    if isinstance(first := grid.columns[0], Coded):
        skipped |= first.where(lambda cell: as_text(cell).startswith(("# ", "// "))) & (
            (count < len(grid.columns))
            | ~_has_number(grid, first.where(lambda c: as_text(c)[:1] in ("#", "/")))
        )
    skipped |= _name_sections(grid, (repeats == count) & (count > 0), skipped, count)
    grid.drop(skipped)
    if is_export(grid.headings):
        _drop_footer(grid)
        return grid
    _drop_other_table(grid)
    _take_units(grid)
    _drop_footer(grid)
    fill_down(grid)
    unfold_sweep(grid)
    return grid


def _name_sections(grid: Grid, headers: Mask, skipped: Mask, count: Ints) -> Mask:
    """Where the header comes again under another title, the titles are a parameter. Returns their rows."""
    rows = np.flatnonzero(headers | ~skipped)
    titles = np.zeros(len(grid), bool)
    titles[rows[:-1][headers[rows[1:]] & ~headers[rows[:-1]]]] = True
    titles &= count == 1
    if titles.any() and len(grid.columns) > 1:
        names = [title_of([_row(grid, row)]) for row in np.flatnonzero(titles).tolist()]
        sections = Coded.of([grid.title.rpartition("\n")[2] or None, *names])[titles.cumsum()]
        grid.headings, grid.columns = ["section", *grid.headings], [sections, *grid.columns]
        grid.messages.append("The titles above the tables are read as the parameter section.")
        return titles
    return np.zeros(len(grid), bool)


def _drop_other_table(grid: Grid) -> None:
    """Drop a second table under the first, whose numbers would pass for those of the first's columns."""
    apart = np.flatnonzero(np.diff(grid.lines) > 1)[:_ROWS_SEARCHED] + 1
    for row in sorted({*apart.tolist(), *(apart + 1).tolist()} - {len(grid)}):
        cells = [cell for cell in _row(grid, row) if cell is not None]
        texts = [as_text(cell) for cell in cells if _is_name(cell) and not read_status(cell)]
        if len(texts) == len(cells) > 1 and any(names_samples(t) or read_heading(t).unit for t in texts[1:]):
            grid.messages.append(
                f"Left out the other table, from {grid.place} {grid.lines[row]} on. Save it apart."
            )
            grid.drop(np.arange(len(grid)) >= row)
            return


def _row(grid: Grid, row: int) -> list[Value]:
    cells = (c.at(row) if isinstance(c, Coded) else float(c[row]) for c in grid.columns)
    return [cell if cell == cell else None for cell in cells]


def _has_number(grid: Grid, rows: Mask) -> Mask:
    found = np.zeros(len(grid), bool)
    found[rows] = [any(map(read_number, _row(grid, row))) for row in np.flatnonzero(rows).tolist()]
    return found


def _take_units(grid: Grid) -> None:
    cells = [as_text(cell).strip("()[]") for cell in _row(grid, 0)] if len(grid) > 1 else []
    if any(len(cell) > 1 and known_unit(cell) for cell in cells) or any(
        cell in "sWJ%" for cell in cells if cell
    ):
        below = _row(grid, 1)
        over_numbers = [cell for cell, value in zip(cells, below, strict=True) if cell and read_number(value)]
        if any(map(known_unit, over_numbers)) and not any(read_number(c) or read_status(c) for c in cells):
            grid.headings = [
                f"{heading} ({cell})"
                if cell in over_numbers and not (is_gap(cell) or read_heading(heading).unit)
                else heading
                for heading, cell in zip(grid.headings, cells, strict=True)
            ]
            grid.drop(np.arange(len(grid)) == 0)


def _drop_footer(grid: Grid) -> None:
    end = len(grid)
    width = sum(cell is not None for cell in _row(grid, 0)) if end else 0
    while end > max(1, len(grid) - _MOST_FOOTER_ROWS):
        cells = [cell for cell in _row(grid, end - 1) if cell is not None]
        label = cells[0] if isinstance(cells[0], str) and not read_number(cells[0]) else ""
        apart = grid.lines[end - 1] - grid.lines[end - 2] > 1
        total = _TOTAL.fullmatch(label) or (_STATISTIC.fullmatch(label) and (len(cells) < width or apart))
        remark = label and len(cells) == 1 and (width > 2 or apart or " " in label)
        if not (total or remark):
            break
        end -= 1
    footer = np.arange(len(grid)) >= end
    if footer.any():
        grid.messages.append(f"Left out as totals or remarks: {grid.places(footer)}.")
        grid.drop(footer)
