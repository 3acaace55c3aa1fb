"""A sheet as CSV that is safe in a spreadsheet, and that `perfx import` reads back."""

import csv
from types import SimpleNamespace

from perfx.core.columns import Value, as_text
from perfx.readers.source import ColumnRole
from perfx.readers.tabular.export_notation import ORDER_SUFFIX, ExportHeading, guarded, write_heading
from perfx.tables.frame import Frame
from perfx.tables.sheet import Sheet, record_columns
from perfx.tables.table import Table


def csv_table(sheet: Sheet) -> str:
    frame = sheet.frame
    columns = record_columns(frame, sheet.rows, sheet.record_names)
    if frame.statistic != "median":
        _name_statistic(frame, columns)
    if sheet.table.version_column in columns and frame is sheet.table:
        columns = _with_version_order(sheet.table, columns)
    headings = [_heading(sheet, name) for name in columns]
    lines: list[str] = []
    # The writer quotes a carriage return only if its lines end in one, which shell tools would trip over.
    writer = csv.writer(SimpleNamespace(write=lambda line: lines.append(line[:-2] + "\n")))
    writer.writerow(map(guarded, headings))
    writer.writerows(zip(*map(_cells, columns.values()), strict=True))
    return "".join(lines)


def _name_statistic(frame: Frame, columns: dict[str, list[Value]]) -> None:
    """The reader takes a value for the median, unless its `_summary` column names another statistic."""
    for metric in filter(frame.has_spread, frame.dimensions):
        if counts := columns.get(f"{metric}_n"):
            kinds = columns.get(f"{metric}_summary", [None] * len(counts))
            columns[f"{metric}_summary"] = [
                kind or (frame.statistic if isinstance(count, int) and count > 1 else None)
                for kind, count in zip(kinds, counts, strict=True)
            ]


def _with_version_order(table: Table, columns: dict[str, list[Value]]) -> dict[str, list[Value]]:
    """Number several versions, oldest first. Neither their names nor the order of the rows would tell."""
    name, items = table.version_column, list(columns.items())
    if len(set(columns[name]) - {None}) < 2 or name + ORDER_SUFFIX in columns:
        return columns
    places: list[Value] = [
        None if version is None else table.orders[name][version] for version in columns[name]
    ]
    items.insert(list(columns).index(name) + 1, (name + ORDER_SUFFIX, places))
    return dict(items)


def _heading(sheet: Sheet, name: str) -> str:
    frame = sheet.frame
    if name not in frame.dimensions or name == "change":
        return name
    dimension = frame.dimension(name)
    role: ColumnRole = "workload" if dimension.is_workload else dimension.role
    if name == sheet.table.version_column:
        role = "version"
    heading = ExportHeading(name, role, dimension.unit, dimension.better)
    return write_heading(heading, has_count=frame.has_spread(name))


def _cells(column: list[Value]) -> list[Value]:
    if not {str, bool} & set(map(type, column)):
        return column
    texts = {text: guarded(text) for text in set(column) if isinstance(text, str)}
    return [texts[cell] if isinstance(cell, str) else as_text(cell) for cell in column]
