"""Telling a table's rows of data from what else stands under its header: comments, titles, totals, prose."""

import re
from collections.abc import Callable

import numpy as np

from perfx.core.columns import Coded, Ints, Mask, Value, as_text, coded
from perfx.readers.tabular.export_notation import is_export
from perfx.readers.tabular.grid import Grid, filled
from perfx.readers.tabular.header import USE_PATTERN, names_measured, title_of
from perfx.readers.tabular.headings import read_heading
from perfx.readers.tabular.layout import fill_down, unfold_sweep
from perfx.readers.tabular.notation import (
    is_amount,
    is_comment,
    is_gap,
    is_name,
    is_rule,
    known_unit,
    read_number,
    read_status,
)

_MOST_FOOTER_ROWS = 20
_TOTAL = re.compile(r"((grand )?totals?|averages?|geo\w* ?mean|overall):?", re.I)
# These also name benchmarks, so they count as totals only where the row leaves a gap.
_STATISTIC = re.compile(r"(sum|mean|avg|median|min|max|std|stdd?ev):?", re.I)


def tidy(grid: Grid) -> Grid:
    """Drop the rows that are no data, naming those that say anything, and take units into the headings."""
    grid.drop(_count(grid, is_rule) == _filled_count(grid))
    _take_units(grid)
    if len(grid):
        _drop_text(grid)
    _drop_totals(grid)
    if not is_export(grid.headings):
        _drop_margin(grid)
        fill_down(grid)
        unfold_sweep(grid)
    return grid


def _filled_count(grid: Grid) -> Ints:
    return sum((filled(column).astype(np.int16) for column in grid.columns), np.zeros(len(grid), np.int16))


def _count(grid: Grid, test: Callable[[Value], bool]) -> Ints:
    """Count the cells of text in each row that pass the test."""
    count = np.zeros(len(grid), np.int16)
    for column in grid.columns:
        if isinstance(column, Coded) and any(map(test, column.levels)):
            count += column.where(test)
    return count


def _drop_text(grid: Grid) -> None:
    count, repeats = _filled_count(grid), np.zeros(len(grid), np.int16)
    numbers = np.zeros(len(grid), bool)
    for heading, column in zip(grid.headings, grid.columns, strict=True):
        if isinstance(column, Coded) and heading in column.levels:
            repeats += column.codes == column.levels.index(heading)
        if not numbers.all():
            numbers |= column.where(is_amount) if isinstance(column, Coded) else filled(column)
    headers, comments = repeats == count, _comments(grid)
    results = numbers & ~comments & ~headers
    if not results.any():
        grid.drop(headers | comments)
        return
    text = np.zeros(len(grid), bool)
    first = _row(grid, int(results.argmax()))
    other = np.zeros(len(grid), bool)
    for row in np.flatnonzero(~numbers & ~headers).tolist():
        cells = _row(grid, row)
        text[row] = _is_prose(cells, first) and not comments[row]
        if _heads_other_table(grid, row, cells) and results[:row].any() and results[row:].any():
            other[row:] = True
            grid.messages.append(
                f"Left out the other table, from {grid.place} {grid.lines[row]} on. Save it apart."
            )
            break
    text |= _misfits(grid, results & ~other) & ~comments & ~headers
    data = ~(text | comments | headers | other)
    titles = _name_sections(grid, text | (comments & ~numbers), headers, data)
    if (left_out := (text | (comments & numbers)) & ~titles & ~other).any():
        grid.messages.append(f"Left out as comments or remarks: {grid.places(left_out)}.")
    grid.drop(~data)


def _comments(grid: Grid) -> Mask:
    """Where all rows begin like `#1`, those are labels."""
    if not isinstance(first := grid.columns[0], Coded):
        return np.zeros(len(grid), bool)
    spaced = first.where(lambda cell: is_comment(cell) and cell[:3].strip("#/")[:1] in ("", " "))
    marked = first.where(is_comment)
    return spaced if marked.all() else marked


def _is_prose(cells: list[Value], result: list[Value]) -> bool:
    """A row without numbers is still a result if it has a failure or a gap where results have numbers."""
    if any(map(read_status, filter(None, cells[1:]))):
        return False
    if any(is_name(cell) and is_amount(model) for cell, model in zip(cells, result, strict=True)):
        return True
    given = [cell for cell in cells if cell is not None]
    return len(given) == 1 and (" " in as_text(given[0]) or sum(c is not None for c in result) > 2)


def _heads_other_table(grid: Grid, row: int, cells: list[Value]) -> bool:
    """The numbers of a second table would pass for those of the first's columns."""
    below = _row(grid, min(row + 1, len(grid) - 1))
    names = [cell for cell, under in zip(cells, below, strict=True) if is_name(cell) and is_amount(under)]
    words = [as_text(cell).lstrip("# ") for cell in cells if cell is not None]
    if words == [heading for heading in grid.headings if heading] or len(words) < 2:
        return False
    apart = row > 0 and grid.lines[row] - grid.lines[row - 1] > 1
    return any(map(names_measured, names)) or (apart and len(set(names)) > 1)


def _misfits(grid: Grid, results: Mask) -> Mask:
    """Find the lines that do not fit aligned columns. They may follow the table, but not be part of it."""
    misfits = np.isin(grid.lines, grid.misfit_lines)
    fitting = np.flatnonzero(results & ~misfits)
    among = results & misfits
    if len(fitting):
        among[fitting[-1] :] = False
    if among.any():
        raise grid.error(
            "this line has not one cell for each column name. Put two spaces between columns whose names "
            f"or cells hold a space, and - in an empty cell. {USE_PATTERN}",
            int(among.argmax()),
        )
    return misfits


def _name_sections(grid: Grid, text: Mask, headers: Mask, data: Mask) -> Mask:
    """Where the table begins again under another title, the titles are a parameter. Returns their rows."""
    titles = np.zeros(len(grid), bool)
    if not text.any() or not data.any() or len(grid.columns) < 2:
        return titles
    start = int(data.argmax())
    begins = headers.copy()
    if grid.title or text[:start].any():
        labels = coded(grid.columns[0]).codes
        begins |= data & (labels == labels[start])
    titles[:-1] = text[:-1] & begins[1:]
    titles[np.flatnonzero(data)[-1] :] = False
    if not titles[start:].any():
        return np.zeros(len(grid), bool)
    names = [title_of([_row(grid, row)]) for row in np.flatnonzero(titles).tolist()]
    names = [name.lstrip("# ") for name in (grid.title.rpartition("\n")[2], *names)]
    sections = Coded.of(name or None for name in names)[titles.cumsum()]
    grid.headings, grid.columns = ["section", *grid.headings], [sections, *grid.columns]
    grid.messages.append("The titles above the tables are read as the parameter section.")
    return titles


def _row(grid: Grid, row: int) -> list[Value]:
    cells = (c.at(row) if isinstance(c, Coded) else float(c[row]) for c in grid.columns)
    return [cell if cell == cell else None for cell in cells]


def _take_units(grid: Grid) -> None:
    """Read a first row that has units over the numbers."""
    if len(grid) < 2 or is_export(grid.headings):
        return
    cells = [as_text(cell).strip("()[]") for cell in _row(grid, 0)]
    units = [cell if is_amount(under) else "" for cell, under in zip(cells, _row(grid, 1), strict=True)]
    has_unit = any(known_unit(unit) and (len(unit) > 1 or unit in "sWJ%") for unit in units)
    if has_unit and not any(read_number(cell) or read_status(cell) for cell in cells):
        grid.headings = [
            f"{heading} ({unit})" if unit and not (is_gap(unit) or read_heading(heading).unit) else heading
            for heading, unit in zip(grid.headings, units, strict=True)
        ]
        grid.drop(np.arange(len(grid)) == 0)


def _drop_margin(grid: Grid) -> None:
    """Drop what stands to the right of the last column name in only some rows, as a sheet's jottings do."""
    named = grid.named_width
    margin = [filled(column) for column in grid.columns[named:]]
    if named and any(map(np.any, margin)) and not margin[0].all():
        places = grid.places(np.logical_or.reduce(margin))
        grid.messages.append(f"Left out the cells to the right of the named columns, in {places}.")
        grid.headings, grid.columns = grid.headings[:named], grid.columns[:named]
        grid.drop(_filled_count(grid) == 0)


def _drop_totals(grid: Grid) -> None:
    end = len(grid)
    width = sum(cell is not None for cell in _row(grid, 0)) if end else 0
    while end > max(1, len(grid) - _MOST_FOOTER_ROWS):
        cells = [cell for cell in _row(grid, end - 1) if cell is not None]
        label, apart = as_text(cells[0]), grid.lines[end - 1] - grid.lines[end - 2] > 1
        if not (_TOTAL.fullmatch(label) or (_STATISTIC.fullmatch(label) and (len(cells) < width or apart))):
            break
        end -= 1
    footer = np.arange(len(grid)) >= end
    if footer.any():
        grid.messages.append(f"Left out as totals: {grid.places(footer)}.")
        grid.drop(footer)
