"""A sheet as CSV that is safe in a spreadsheet, and that `perfx import` reads back."""

import csv
from collections.abc import Iterator
from types import SimpleNamespace
from typing import cast

import numpy as np

from perfx.core.columns import Coded, Column, Ids, Mask, Value, as_text, coded, numbers_of, values_of
from perfx.core.texts import Spliced, Texts
from perfx.readers.source import ColumnRole, shown_role
from perfx.readers.tabular.export_notation import ORDER_SUFFIX, ExportHeading, guarded, write_heading
from perfx.render.json_table import json_texts
from perfx.tables.frame import Frame
from perfx.tables.sheet import Sheet, exported_columns
from perfx.tables.table import Table


def csv_table(sheet: Sheet) -> Iterator[str]:
    """Yield the file in parts."""
    frame = sheet.frame
    columns = exported_columns(frame, sheet.rows, sheet.record_names)
    if frame.statistic != "median":
        _name_statistic(frame, columns)
    if sheet.table.version_column in columns and frame is sheet.table:
        columns = _with_version_order(sheet.table, columns)
    yield ",".join(_cell(_heading(sheet, name)) for name in columns) + "\n"
    yield from Spliced.beside(list(map(_cells, columns.values())), ",", end="\n").end_to_end()


def _name_statistic(frame: Frame, columns: dict[str, Column]) -> None:
    """The reader takes a value for the median, unless its `_summary` column names another statistic."""
    for metric in filter(frame.has_spread, frame.dimensions):
        if (counts := columns.get(f"{metric}_n")) is not None and len(counts):
            kinds = coded(columns.get(f"{metric}_summary", Coded.constant(None, len(counts))))
            unnamed = ~kinds.where(bool) & (numbers_of(counts) > 1)
            columns[f"{metric}_summary"] = Coded.from_codes(
                np.where(unnamed, len(kinds.levels), kinds.codes.astype(int)),
                [*kinds.levels, frame.statistic],
            )


def _with_version_order(table: Table, columns: dict[str, Column]) -> dict[str, Column]:
    """Number several versions, oldest first. Neither their names nor the order of the rows would tell."""
    name, items = table.version_column, list(columns.items())
    versions = coded(columns[name]).pruned()
    if len(set(versions.levels) - {None}) < 2 or name + ORDER_SUFFIX in columns:
        return columns
    places = versions.map(table.orders[name].get)
    items.insert(list(columns).index(name) + 1, (name + ORDER_SUFFIX, places))
    return dict(items)


def _heading(sheet: Sheet, name: str) -> str:
    frame = sheet.frame
    if name not in frame.dimensions or name == "change":
        return name
    dimension = frame.dimension(name)
    role: ColumnRole = "version" if name == sheet.table.version_column else shown_role(dimension)
    heading = ExportHeading(name, role, dimension.unit, dimension.better)
    return write_heading(heading, has_count=frame.has_spread(name))


def _cells(column: Column) -> Texts:
    if isinstance(column, Coded):
        return Texts.shown(column, _cell)
    values = values_of(column)
    if column.dtype == np.uint64:
        texts, usual = cast(list[str], values), _has_plain_letter(column)
    else:
        # JSON's encoder is several times as fast as `str`, and agrees with it where neither has an exponent.
        texts, usual = json_texts(values), (np.abs(column) >= 1e-4) & (np.abs(column) < 1e15)
    for row in np.flatnonzero(~usual).tolist():
        texts[row] = _cell(values[row])
    return Texts.of(texts)


def _has_plain_letter(uids: Ids) -> Mask:
    """A UID could be taken for a number only if its digits are all decimal or `e`."""
    letter = np.array([bool(set(f"{byte:02x}") & set("abcdf")) for byte in range(256)])
    return np.asarray(letter[np.ascontiguousarray(uids).view(np.uint8)].view(np.uint64) != 0)


def _cell(value: Value) -> str:
    if not isinstance(value, str):
        return as_text(value)
    text = guarded(value)
    if not text or text.isalnum():
        return text
    # The writer quotes a carriage return only if its lines end in one, which shell tools would trip over.
    # `writerow` returns what its file's `write` does, which here is the line itself.
    line: str = csv.writer(SimpleNamespace(write=str)).writerow([text])
    return line.removesuffix("\r\n")
