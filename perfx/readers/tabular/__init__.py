"""Any table: CSV, TSV, JSON records, JSON Lines and xlsx. docs/tables.md says how one is read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perfx.core.columns import Coded
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tabular.delimited import read_delimited
from perfx.readers.tabular.export_notation import is_export
from perfx.readers.tabular.exported import read_export
from perfx.readers.tabular.grid import Grid
from perfx.readers.tabular.guessing import read_by_guessing
from perfx.readers.tabular.records import column_of, read_records
from perfx.readers.tabular.workbook import read_workbook


def read(source: Source, options: Options) -> Imported:
    if source.data.startswith(b"PK\3\4"):
        kind, grid = read_workbook(source)
    elif source.is_json:
        kind, grid = read_records(source)
    else:
        kind, grid = read_delimited(source, keep_spelling=bool(options.version_column))
    return _imported(kind, grid, options)


def read_columns(
    source: Source,
    options: Options,
    format: str,
    headings: Sequence[str],
    columns: Sequence[Any],
    lines: Sequence[int],
    place: str = "line",
) -> Imported:
    """Read a table whose format has split it already. A column is a sequence of cells, floats or `Coded`."""
    parsed = [
        cells if isinstance(cells, np.ndarray | Coded) else column_of(source, heading, cells)
        for heading, cells in zip(headings, columns, strict=True)
    ]
    return _imported(
        format, Grid(source, list(headings), parsed, np.asarray(lines), place, typed=True), options
    )


def _imported(kind: str, grid: Grid, options: Options) -> Imported:
    if is_export(grid.headings):  # As JSON or a frame, or saved again by a spreadsheet.
        return read_export(kind, grid, options)
    return read_by_guessing(kind, grid, options)
