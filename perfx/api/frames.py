"""Tables and runs as pandas frames, and a frame as a table to import."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from perfx.core.columns import Coded, Column, Ints, spans, values_of
from perfx.core.dimension import Dimension, free_name
from perfx.core.records import STATUSES
from perfx.core.run_table import environment_of
from perfx.readers import tabular
from perfx.readers.source import Imported, Options, Source
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table


def points_frame(sheet: Sheet) -> pd.DataFrame:
    """The columns of `perfx table --format json`."""
    frame, names = sheet.frame, sheet.record_names
    parts = [part for name in names for part in (name, *frame.companions.get(name, ()))]
    return _frame({part: frame.take(part, sheet.rows) for part in parts}, map(frame.dimension, names))


def samples_frame(table: Table, run_rows: Ints) -> pd.DataFrame:
    """A row per sample of these runs."""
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
    for name in names:
        columns[name] = runs.metrics[name][samples] if name in runs.metrics else runs.parameters[name][owners]
    for fact in dict.fromkeys(fact for facts in environments for fact in facts if fact != "host"):
        name = fact if fact == "stand_in" else free_name(fact, columns)
        columns[name] = Coded.of(facts.get(fact) for facts in environments)[runs.environment.codes[owners]]
        dimensions.append(table.dimensions.get(name, Dimension(name, "environment")))
    return _frame(columns, dimensions)


def _hex(ids: Any, rows: Ints, counts: Ints) -> Any:
    return np.array(values_of(ids[rows]), object).repeat(counts)


def _frame(columns: dict[str, Column], dimensions: Iterable[Dimension]) -> pd.DataFrame:
    frame = pd.DataFrame({name: _series(column) for name, column in columns.items()})
    own = [d for d in dimensions if d.name not in ("uid", "status", "host", "change", "tags", "note")]
    frame.attrs = {
        "roles": {d.name: d.role for d in own},
        "units": {d.name: d.unit for d in own if d.unit},
        "better": {d.name: d.better for d in own if d.better},
    }
    return frame


def _series(column: Column) -> Any:
    if isinstance(column, Coded):
        column = column.pruned()
        return pd.Series(column.levels).array.take(column.codes.astype(np.intp))
    return values_of(column) if column.dtype == np.uint64 else column


def read_frame(frame: pd.DataFrame, name: str, options: Options) -> Imported:
    """A frame that perfx made remembers its roles and units. `options` have the last word."""
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [
        " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key) for key in frame.columns
    ]
    remembered = {
        part: {key: value for key, value in frame.attrs.get(part, {}).items() if key in headings}
        for part in ("roles", "units", "better")
    }
    remembered["better"] = {k: v for k, v in remembered["better"].items() if k not in options.roles}
    series = [frame.iloc[:, position] for position in range(len(headings))]
    durations = {
        heading: "s" for heading, cells in zip(headings, series, strict=True) if cells.dtype.kind == "m"
    }
    options = Options(
        {**remembered["roles"], **options.roles},
        {**remembered["units"], **durations, **options.units},
        {**remembered["better"], **options.better},
        options.time,
    )
    columns = list(map(_cells, series))
    return tabular.read_columns(Source(name), options, "frame", headings, columns, range(len(frame)), "row")


def _cells(series: "pd.Series[Any]") -> Column:
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    if series.dtype.kind == "f":
        return series.to_numpy(float, na_value=np.nan, copy=True)
    try:
        codes, levels = pd.factorize(series)
    except TypeError:  # Lists and dictionaries have no hash.
        return _cells(series.astype(str))
    plain = (level.item() if isinstance(level, np.generic) else level for level in levels.tolist())
    return Coded.from_codes(
        codes, [*(v if isinstance(v, int | float | str) else str(v) for v in plain), None]
    )
