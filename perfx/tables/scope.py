"""The rows that an analysis may use: successful, measured, and of one environment."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from perfx.core.columns import Ints
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_T = TypeVar("_T")
_MOST_REMEMBERED = 8
_results: WeakKeyDictionary[Table, dict[Hashable, Any]] = WeakKeyDictionary()


class Scope(NamedTuple):
    table: Table
    metric: str
    rows: Ints
    notes: list[str]
    """What was left out."""

    def remember(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """A plot is drawn at every move of the cursor. The result must not refer to the table."""
        known = _results.setdefault(self.table, {})
        key = (key, self.metric, hash(self.rows.tobytes()))
        if key not in known:
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            known[key] = compute()
        result: _T = known[key]
        return result


def metric_named(table: Table, name: str = "") -> str:
    metric = table.resolve(name) if name else table.main_metric
    if not metric:
        raise PerfxError(f"{table.experiment.name} has no metric.")
    if not table.dimension(metric).measured:
        measured = [name for name, dimension in table.dimensions.items() if dimension.role == "metric"]
        raise PerfxError(f"{metric} is not measured. The metrics are: {', '.join(measured[:12])}.")
    return metric


def measured_rows(sheet: Sheet, metric: str) -> Ints:
    table, rows = sheet.table, sheet.points
    rows = np.sort(rows[table.succeeded[rows] & np.isfinite(table.numbers(metric)[rows])])
    if not len(rows):
        raise PerfxError(
            f"No {'matching ' * bool(sheet.view.where)}point has a successful run with {metric}."
        )
    return rows


def scope_of(sheet: Sheet, metric: str = "", row: int | None = None) -> Scope:
    """In the environment of `row`, or else in the one with most points."""
    table, metric = sheet.table, metric_named(sheet.table, metric)
    rows, codes = measured_rows(sheet, metric), table.rows.environment.codes
    notes = []
    if unusable := len(sheet.points) - len(rows):
        notes.append(f"Left out: {counted(unusable, 'point')} with no successful run that has {metric}.")
    counts = np.bincount(codes[rows], minlength=len(table.rows.environments))
    chosen = codes[row] if row is not None and counts[codes[row]] else counts.argmax()
    if others := int(np.count_nonzero(counts)) - 1:
        rows = rows[codes[rows] == chosen]
        notes.append(
            f"Only {table.where_measured(int(rows[0]))}, and not the {counted(others, 'other environment')}. "
            "A filter, such as on host, chooses another."
        )
    return Scope(table, metric, rows, notes)
