"""A table that perfx exported. Its headings state each column's role and unit, so nothing is guessed."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from perfx.core.columns import Value, as_text
from perfx.core.dataset import Dataset
from perfx.core.experiment import Annotation
from perfx.core.uid import id_text
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tabular.assembly import rows_as_runs, with_points
from perfx.readers.tabular.cells import Cells
from perfx.readers.tabular.correcting import apply_options
from perfx.readers.tabular.delimited import read_delimited
from perfx.readers.tabular.export_notation import ORDER_SUFFIX, read_export_heading, unguarded
from perfx.readers.tabular.fields import Field, Use, Values, settle_decimal_marks, use_of, used_as
from perfx.readers.tabular.grid import Grid, filled
from perfx.readers.tabular.naming import gather_companions, give_names
from perfx.readers.tabular.notation import PLAIN_NUMBER, read_truth
from perfx.readers.versions import with_version_order

_USES: dict[str, Use] = {
    "uid": "uid",
    "status": "status",
    "tags": "annotation",
    "note": "annotation",
    "change": "computed",
    "change_within_noise": "computed",
}


class _ExportedField(Field):
    def values(self, grid: Grid) -> Values:
        column = self.cells.distinct
        return Values(column if grid.typed else column.map(self._value), self.unit)

    def _value(self, cell: Value) -> Value:
        """An apostrophe marks all text that would pass for something else."""
        if not isinstance(cell, str):
            return cell
        if (truth := read_truth(cell)) is not None:
            return truth
        if re.fullmatch("-?[0-9]{1,300}", cell):
            return int(cell)
        number = cell.replace(",", ".") if self.cells.decimal_comma else cell
        return float(number) if PLAIN_NUMBER.fullmatch(number) else unguarded(cell)


def read(source: Source, options: Options) -> Imported:
    kind, grid = read_delimited(source, separator=",")
    return read_export(kind, grid, options)


def read_export(kind: str, grid: Grid, options: Options) -> Imported:
    """Read an export's cells, which may also come from JSON, a frame or a spreadsheet."""
    grid.check_has_rows()
    fields = _fields(grid)
    apply_options(grid, fields, options, _complete)
    for field in used_as(fields, "metric", "counter"):
        field.statistics = field.statistics or {"median": field}  # An export has no raw samples.
    rows = rows_as_runs(grid, fields)
    dataset = with_points(rows, grid, fields).with_experiment(annotations=_annotations(grid, fields, rows))
    dataset = with_version_order(dataset, _versions_in_order(grid, fields))
    return Imported(kind, dataset, tuple(grid.messages))


def _fields(grid: Grid) -> list[Field]:
    fields: list[Field] = []
    headings = frozenset(grid.headings)
    for position, (text, column) in enumerate(zip(grid.headings, grid.columns, strict=True), 1):
        if not text and not filled(column).any():
            continue
        heading = read_export_heading(text, headings)
        name, cells = heading.name or f"column_{position}", Cells(column, only_text=text == "uid")
        field = _ExportedField(text, name, cells, heading.unit, heading.better)
        field.use = _USES.get(name) or use_of(heading.role)
        if heading.states_role:
            field.stated_role = heading.role
        if fields and fields[-1].stated_role == "version" and name == fields[-1].name + ORDER_SUFFIX:
            field.use = "version order"
        fields.append(field)
    settle_decimal_marks(grid, fields)
    return fields


def _complete(fields: list[Field], corrected: Collection[Field], time: Field | None) -> Field | None:
    gather_companions(fields)
    give_names(fields, time)
    return time


def _annotations(grid: Grid, fields: list[Field], rows: Dataset) -> dict[str, Annotation]:
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for field in used_as(fields, "annotation"):
        column = field.values(grid).column.map(as_text)
        for row in np.flatnonzero(column.where(bool)).tolist():
            texts[id_text(rows.runs.uid[row])][field.name] = as_text(column.at(row))
    return {uid: Annotation(tuple(t.get("tags", "").split()), t.get("note", "")) for uid, t in texts.items()}


def _versions_in_order(grid: Grid, fields: list[Field]) -> list[str]:
    """The rows stand in order of rank, so the versions' order has a column of its own, after their names."""
    for names, order in pairwise(fields):
        if order.use == "version order":
            rows = np.argsort(order.cells.amounts("").values)
            return list(dict.fromkeys(map(as_text, names.values(grid).column[rows].tolist())))
    return []
