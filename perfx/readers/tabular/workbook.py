"""Excel workbooks."""

import datetime
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any
from zipfile import BadZipFile

import numpy as np

from perfx.core.columns import Coded, Value
from perfx.core.errors import PerfxError
from perfx.readers.source import Source
from perfx.readers.tabular.body import tidy
from perfx.readers.tabular.grid import Grid, check_size
from perfx.readers.tabular.header import find_header, numbers_above, title_of
from perfx.readers.tabular.layout import headings_of
from perfx.readers.tabular.notation import read_number

_MOST_ROWS = 2**20  # Excel's own limit.
# openpyxl has no error of its own: these are what it, zipfile and the XML parser raise on a damaged file.
_DAMAGE = (BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError, OSError, EOFError)


def read_workbook(source: Source) -> tuple[str, Grid]:
    """Read the first visible sheet that holds a table of numbers."""
    problems: list[PerfxError] = []
    for title, rows, others in _sheets(source):
        try:
            grid = _grid(source, rows)
        except PerfxError as error:
            problems.append(error)
            continue
        if others:
            grid.messages.append(f"Read the sheet {title}, and not {', '.join(others)}. Save those apart.")
        return "xlsx", grid
    raise problems[0] if problems else source.error("no sheet of this workbook holds a table of numbers.")


def _sheets(source: Source) -> Iterator[tuple[str, list[list[Value]], list[str]]]:
    from openpyxl.reader.excel import ExcelReader

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and other things that are not read.
            reader: Any = ExcelReader(io.BytesIO(source.data), read_only=True, data_only=True)
            reader.read()
            paths = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
            sheets = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                rows = _rows(source, sheet)
                _fill_merged(rows, reader.archive.read(paths[sheet.title]))
                if any(read_number(cell) for row in rows[:200] for cell in row):
                    yield sheet.title, rows, [other.title for other in sheets if other is not sheet]
    except _DAMAGE as error:
        raise source.error(f"the workbook is damaged ({error}). Save it again, or as CSV.") from error


def _rows(source: Source, sheet: Any) -> list[list[Value]]:
    sheet.reset_dimensions()  # The size that a file states is often wrong.
    rows: list[list[Value]] = []
    width = 0
    for cells in sheet.iter_rows(values_only=True):
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_size(source, len(rows), width)
        if len(rows) > _MOST_ROWS:
            raise source.error(f"a sheet has more than {_MOST_ROWS:,} rows.")
    return rows


def _value(cell: Any) -> Value:
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds():.6f} s"
    if isinstance(cell, datetime.datetime | datetime.date | datetime.time):
        return cell.isoformat().removesuffix("T00:00:00")
    value: Value = cell
    return value


def _fill_merged(rows: list[list[Value]], xml: bytes) -> None:
    """A label that is merged down over several rows belongs to each. Quick reading skips that part."""
    from openpyxl.utils import column_index_from_string

    ranges = re.findall(rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"', xml)
    filled_to: dict[int, int] = {}
    for top, bottom, letters in sorted((int(top), int(bottom), letters) for letters, top, bottom in ranges):
        column = column_index_from_string(letters.decode()) - 1
        if top > filled_to.get(column, 0) and top <= len(rows) and column < len(rows[top - 1]):
            filled_to[column] = bottom
            for row in rows[top:bottom]:
                if column < len(row):
                    row[column] = rows[top - 1][column]


def _grid(source: Source, rows: list[list[Value]]) -> Grid:
    header = find_header(source, rows, range(1, len(rows) + 1))
    columns = list(zip_longest(*rows[header:]))
    headings = headings_of(rows, header)
    grid = Grid(
        source,
        [*headings, *[""] * (len(columns) - len(headings))],
        [Coded.of(column[1:]) for column in columns],
        np.arange(header + 2, len(rows) + 1),
        "row",
        title=title_of(rows[:header]),
        messages=numbers_above(rows[:header], range(1, header + 1), "row"),
    )
    return tidy(grid)
