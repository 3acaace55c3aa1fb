"""Any table: CSV, TSV, JSON records, JSON Lines and xlsx. docs/tables.md says how one is read."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from perfx.core.columns import Coded
from perfx.core.errors import PerfxError
from perfx.readers.consistency import check_points
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tabular.assembly import assemble
from perfx.readers.tabular.delimited import read_delimited
from perfx.readers.tabular.fields import Field, read_fields
from perfx.readers.tabular.grid import Grid
from perfx.readers.tabular.naming import (
    addressed,
    gather_companions,
    gather_deviations,
    gather_statistics,
    give_names,
    main_time,
)
from perfx.readers.tabular.readings import readings
from perfx.readers.tabular.records import column_of, read_records
from perfx.readers.tabular.roles import infer_uses
from perfx.readers.tabular.workbook import read_workbook

_WRITTEN_USES: dict[str, Any] = {
    "uid": "uid",
    "status": "status",
    "tags": "tags",
    "note": "note",
    "change": "ignore",
    "change_within_noise": "ignore",
}


def read(source: Source, options: Options) -> Imported:
    if source.data.startswith(b"PK\3\4"):
        kind, grid = read_workbook(source)
    elif source.is_json:
        kind, grid = read_records(source)
    else:
        kind, grid = read_delimited(source)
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
    """For a format that splits its cells itself. A column is a sequence of cells, floats or `Coded`."""
    parsed = [
        cells if isinstance(cells, np.ndarray | Coded) else column_of(source, heading, cells)
        for heading, cells in zip(headings, columns, strict=True)
    ]
    return _imported(
        format, Grid(source, list(headings), parsed, np.asarray(lines), place, typed=True), options
    )


def _imported(kind: str, grid: Grid, options: Options) -> Imported:
    source = grid.source
    if not len(grid):
        raise source.error("the table has no rows under its column names.")
    fields = read_fields(grid)
    if not any(field.cells.has_numbers for field in fields):
        raise source.error(
            "this is in no format that perfx knows, and as a table it has no column of numbers."
        )
    _apply_options(grid, fields, options)
    if not any(field.measured for field in fields):
        raise source.error("no column looks measured. Name one with --role COLUMN=metric.")
    dataset = assemble(grid, fields)
    try:
        check_points(dataset.runs.take(np.flatnonzero(dataset.runs.uid)))
    except PerfxError as error:
        raise source.error(str(error)) from None
    return Imported(kind, dataset, tuple(grid.messages), () if grid.written else tuple(readings(fields)))


def _apply_options(grid: Grid, fields: list[Field], options: Options) -> None:
    """Give each field its use, name and unit: first as the user says, then as the table suggests."""
    by_word: dict[str, Field] = {}
    if options != Options():
        uncorrected = [copy(field) for field in fields]
        _infer(grid, uncorrected, {}, None)
        by_word = addressed(grid.source, fields, [field.name for field in uncorrected], options)
    time = by_word.get(options.time)
    roles = {by_word[name]: role for name, role in options.roles.items()} | ({time: "metric"} if time else {})
    for name, unit in options.units.items():
        for member in by_word[name].members:
            member.unit, member.stem = unit, member.stem and member.stem._replace(unit=unit)
    for name, direction in options.better.items():
        by_word[name].better = direction
        roles.setdefault(by_word[name], "metric")
    for field, role in roles.items():
        if role in ("metric", "counter") and not field.cells.has_numbers:
            raise grid.source.error(f"{field.heading} holds no numbers, so it cannot be a {role}.")
    time = _infer(grid, fields, roles, time)
    if time and not time.base_unit:
        grid.messages.append(
            f"{time.heading} has no unit, so it is read as seconds. If it is not, say so: --unit time=ms."
        )
        for member in time.members:
            member.unit = (
                "s" if member not in (time.statistics.get("n"), time.statistics.get("spread")) else ""
            )
    for field in fields:
        if field.deviation:
            fate = "is taken as the standard deviation" if field.statistics else "is left out"
            grid.messages.append(f"{field.heading}: the figure after ± {fate}.")
        if field.use == "ignore" and field not in roles and not field.name.startswith("change"):
            grid.messages.append(f"Left out {field.heading or 'the unnamed column'}, which measures nothing.")


def _infer(grid: Grid, fields: list[Field], roles: dict[Field, Any], time: Field | None) -> Field | None:
    """Returns the main time."""
    written = grid.written
    for field in fields:
        field.use = roles.get(field) or (_WRITTEN_USES.get(field.name) if written else None) or field.use
    if not written:
        infer_uses(fields)
        for field, role in roles.items():
            field.use = role
    gather_companions(fields)
    if not written:
        gather_statistics(fields, {field for field, role in roles.items() if role != "metric"})
        gather_deviations(fields)
        time = time or main_time(fields)
    give_names(fields, time)
    return time
