"""Finding the row of column names: it stands under any titles, and above the first rows of numbers."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import TypeAlias

from perfx.core.columns import Value, as_text
from perfx.core.vocabulary import names_samples
from perfx.readers.source import Source
from perfx.readers.tabular.headings import read_heading
from perfx.readers.tabular.layout import has_fractions, sweep_in
from perfx.readers.tabular.notation import is_amount, is_comment, is_name, read_number, read_status

Row: TypeAlias = Sequence[Value]
USE_PATTERN = "If this is a log, pick out its numbers with --pattern."
_ROWS_SEARCHED = 200
_ROWS_COMPARED = 12


def find_header(source: Source, rows: Sequence[Row], lines: Sequence[int]) -> int:
    """Of the rows above the first data, find the one with the most names over the columns that are used."""
    written = [index for index, row in enumerate(rows[:_ROWS_SEARCHED]) if any(c is not None for c in row)]
    if len(written) < 2:
        raise source.error(
            f"there is no table here. It needs a line of column names, and rows under it. {USE_PATTERN}"
        )
    table = [rows[index] for index in written]
    start = _first_data(table)
    body = table[start:] if start is not None else table[len(table) // 3 or 1 :]
    body = [row for row in body if not is_comment(row[0])][:_ROWS_COMPARED] or body
    used = {column for row in body for column, cell in enumerate(row) if cell is not None}
    numeric = _numeric_columns(body[0]) if start is not None else set().union(*map(_numeric_columns, body))

    def names(position: int) -> int:
        row = table[position]
        if _heads_sweep(row, table[position + 1 :]):
            return sum(cell is not None for cell in row)
        if numeric and not any(is_name(row[column]) for column in numeric if column < len(row)):
            return 0
        return sum(column in used and is_name(cell) for column, cell in enumerate(row))

    counts = {index: names(position) for position, index in enumerate(written[:-1][:start])}
    most = max(counts.values(), default=0)
    if most * 2 < len(numeric) or not most:
        raise source.error(
            f"the table has no column names. Add a line of them above it. {USE_PATTERN}",
            lines[written[start or 0]],
        )
    best = [index for index, count in counts.items() if count == most]
    for index, following in pairwise(best):
        above_gap = index + 1 not in written and written[written.index(index) + 1] == following
        if not (
            re.fullmatch("#.*|.*:", as_text(rows[index][0])) or (above_gap and rows[index] != rows[following])
        ):
            return _lowest(rows, index, numeric)
    return _lowest(rows, best[-1], numeric)


def _first_data(rows: Sequence[Row]) -> int | None:
    """Find the first row of numbers that is no title, such as `Sorting, 2024`, and no fact, as `Runs, 5`."""
    for position, (above, row, below) in enumerate(zip([(), *rows], rows, [*rows[1:], ()], strict=False)):
        numbers, next_numbers = _numeric_columns(row), _numeric_columns(below)
        if not numbers or is_comment(row[0]) or _heads_sweep(row, rows[position + 1 :]):
            continue
        if any(column in next_numbers and names_measured(cell) for column, cell in enumerate(row)):
            continue  # Some headings are numbers, as percentiles are.
        if any(column in numbers and names_measured(cell) for column, cell in enumerate(above)):
            return position
        is_fact = len(numbers) == 1 and sum(cell is not None for cell in row) <= 2
        if numbers <= next_numbers and not is_fact:
            return position
    return None


def names_measured(cell: Value) -> bool:
    """Tell whether a cell reads like the heading of a measured column."""
    return (
        is_name(cell)
        and not read_status(cell)
        and bool(names_samples(as_text(cell)) or read_heading(as_text(cell)).unit)
    )


def _lowest(rows: Sequence[Row], header: int, numeric: set[int]) -> int:
    """Choose the lower of a header's two rows, if it names columns that the upper one only spans."""
    pairs = list(zip_longest(rows[header], rows[header + 1]))
    spanned = any(above is None and is_name(own) for i, (above, own) in enumerate(pairs) if i in numeric)
    is_data = any(read_number(cell) or read_status(cell) for cell in rows[header + 1])
    return header + 1 if spanned and not is_data and header + 2 < len(rows) else header


def _heads_sweep(row: Row, below: Sequence[Row]) -> bool:
    """`size, 1, 2, 4` could be a row of data, but not above `1024, 9.1, 4.7, 2.5`."""
    name, levels = sweep_in(row)
    if not below or not levels or not all(cell is None or is_name(cell) for cell in row[: min(levels)]):
        return False
    return name != "column" or all(has_fractions(other[min(levels) :]) for other in below[:3])


def _numeric_columns(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if is_amount(cell)}


def title_of(rows: Sequence[Row]) -> str:
    texts = (" ".join(as_text(cell) for cell in row if cell is not None) for row in rows)
    return "\n".join(text for text in texts if text and not text.startswith("sep="))


def numbers_above(rows: Sequence[Row], lines: Sequence[int], place: str) -> list[str]:
    """Say so if rows above the header hold numbers, since they become only the experiment's notes."""
    found = [
        line
        for row, line in zip(rows, lines, strict=False)
        if any(map(is_amount, row[1:])) and not is_comment(row[0]) and not as_text(row[0]).endswith(":")
    ]
    if not found:
        return []
    return [f"The numbers above the column names, from {place} {found[0]} on, are kept only as notes."]
