"""Tables and runs as pandas frames."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from perfx.core.columns import Coded, Column, Ints, spans, values_of
from perfx.core.dimension import Dimension, free_name
from perfx.core.records import STATUSES
from perfx.core.run_table import environment_of
from perfx.operations.import_results import shown_role
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_MOST_LOOSE_COLUMNS = 50
"""Copying columns into blocks triples the memory, but pandas warns of a frame with over 100 loose ones."""


def points_frame(sheet: Sheet) -> pd.DataFrame:
    """The columns of `perfx table --format json`."""
    frame, names = sheet.frame, sheet.record_names
    parts = [part for name in names for part in (name, *frame.companions.get(name, ()))]
    columns = {part: frame.take(part, sheet.rows) for part in parts}
    return _frame(columns, map(frame.dimension, names), sheet.table)


def samples_frame(table: Table, run_rows: Ints) -> pd.DataFrame:
    """A row per sample of those of these runs that are not excluded."""
    run_rows = run_rows[~table.runs.excluded[run_rows]]
    runs, counts = table.runs, table.runs.counts[run_rows]
    samples, owners = spans(runs.offsets[run_rows], counts), np.repeat(run_rows, counts)
    environments = [environment_of(key) for key in runs.environment.levels]
    # A sample of a run that failed as a whole must not pass for a result.
    status = np.where(runs.sample_status[samples], runs.sample_status[samples], runs.status[owners])
    columns: dict[str, Column] = {
        "uid": _hex(runs.uid, run_rows, counts),
        "status": Coded(status, list(STATUSES)),
        "host": Coded.of(facts.get("host") for facts in environments)[runs.environment.codes[owners]],
    }
    dimensions = [
        d for d in table.experiment.dimensions if d.name in runs.parameters or d.name in runs.metrics
    ]
    names = [dimension.name for dimension in dimensions]
    columns[free_name("run_id", names)] = _hex(runs.id, run_rows, counts)
    columns[free_name("sample", names)] = samples - runs.offsets[owners]
    if table.version_column:
        versions = table.rows.versions
        columns[table.version_column] = Coded(versions.of_run[owners], [*versions.names])
    for name in names:
        columns[name] = runs.metrics[name][samples] if name in runs.metrics else runs.parameters[name][owners]
    for fact in dict.fromkeys(fact for facts in environments for fact in facts if fact != "host"):
        name = fact if fact == "stand_in" else free_name(fact, columns)
        columns[name] = Coded.of(facts.get(fact) for facts in environments)[runs.environment.codes[owners]]
        dimensions.append(table.dimensions.get(name, Dimension(name, "environment")))
    return _frame(columns, dimensions, table)


def _hex(ids: Any, rows: Ints, counts: Ints) -> Any:
    return np.array(values_of(ids[rows]), object).repeat(counts)


def _frame(columns: dict[str, Column], dimensions: Iterable[Dimension], table: Table) -> pd.DataFrame:
    """The frame's `attrs` hold the roles and units, so that it can be imported again."""
    series = {name: _series(column) for name, column in columns.items()}
    frame = pd.DataFrame(series, copy=len(series) > _MOST_LOOSE_COLUMNS)
    own = [d for d in dimensions if d.name not in ("uid", "status", "host", "change", "tags", "note")]
    roles = {d.name: shown_role(d) for d in own}
    frame.attrs = {
        "roles": roles,
        "units": {d.name: d.unit for d in own if d.unit},
        "better": {d.name: d.better for d in own if d.better},
    }
    if table.version_column in columns:
        roles[table.version_column] = "version"
        frame.attrs["versions"] = [name for name in table.rows.versions.names if name]
    return frame


def _series(column: Column) -> Any:
    if isinstance(column, Coded):
        column = column.pruned()
        return pd.Series(column.levels).array.take(column.codes.astype(np.intp))
    return values_of(column) if column.dtype == np.uint64 else np.require(column, requirements=["O", "W"])
