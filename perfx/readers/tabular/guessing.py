"""A table that states no roles or units: they are guessed from its headings and values."""

import shlex
from collections.abc import Collection

import numpy as np

from perfx.core.direction import implied_direction
from perfx.core.records import OK
from perfx.core.run_table import RunTable
from perfx.readers.source import Imported, Options
from perfx.readers.tabular.assembly import rows_as_runs, with_points
from perfx.readers.tabular.commits import mark_commits, with_subjects
from perfx.readers.tabular.correcting import apply_options
from perfx.readers.tabular.fields import Field, join_repeats, read_fields, used_as
from perfx.readers.tabular.grid import Grid
from perfx.readers.tabular.header import USE_PATTERN
from perfx.readers.tabular.naming import (
    gather_companions,
    gather_deviations,
    gather_statistics,
    give_names,
    likely_times,
)
from perfx.readers.tabular.readings import readings
from perfx.readers.tabular.roles import infer_uses
from perfx.readers.tabular.unit_columns import apply_unit_columns
from perfx.readers.workloads import with_default_workloads

_MOST_NAMED = 6


def read_by_guessing(kind: str, grid: Grid, options: Options) -> Imported:
    grid.check_has_rows()
    fields = join_repeats(apply_unit_columns(grid, read_fields(grid)))
    if not any(field.cells.has_numbers for field in fields):
        raise grid.source.error(
            "this is in no format that perfx knows, and as a table it has no column of numbers. "
            + USE_PATTERN
        )
    apply_options(grid, fields, options, _infer)
    if not any(field.name == "time" for field in fields) and len(times := likely_times(fields)) > 1:
        grid.messages.append(
            f"Several columns could be the time: {', '.join(field.name for field in times[:_MOST_NAMED])}. "
            f"Choose one, as with --time {shlex.quote(times[0].name)}."
        )
    for field in fields:
        field.negative_fails = field.name == "time"
        if field.deviation:
            fate = "is taken as the standard deviation" if field.statistics else "is left out"
            grid.messages.append(f"{field.heading}: the figure after ± {fate}.")
    for field in used_as(fields, "metric"):
        implied = implied_direction(field.name, field.base_unit)
        field.better = field.better or implied or implied_direction(field.label, field.base_unit)
    rows = rows_as_runs(grid, fields)
    _report_empty_rows(grid, rows.runs)
    dataset = with_subjects(with_points(with_default_workloads(rows), grid, fields), fields)
    return Imported(kind, dataset, tuple(grid.messages), tuple(readings(fields)))


def _infer(fields: list[Field], settled: Collection[Field], time: Field | None) -> Field | None:
    uses = {field: field.use for field in settled}
    mark_commits(fields, settled)
    infer_uses(fields)
    for field, use in uses.items():
        field.use = use
    gather_companions(fields)
    gather_statistics(fields, {field for field, use in uses.items() if use != "metric"})
    gather_deviations(fields)
    if not time and len(times := likely_times(fields)) == 1:
        [time] = times
    give_names(fields, time)
    return time


def _report_empty_rows(grid: Grid, rows: RunTable) -> None:
    empty = (rows.counts == 0) & (rows.status == OK)
    for summary in rows.summaries.values():
        empty &= np.isnan(summary).all(axis=1)
    if empty.any():
        grid.messages.append(f"Nothing is measured in {grid.places(empty)}.")
