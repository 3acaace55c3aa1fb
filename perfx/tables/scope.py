"""The rows that an analysis may use: of one environment and one program."""

import dataclasses
import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Ints, as_text, values_of
from perfx.core.errors import PerfxError
from perfx.core.points import is_in
from perfx.core.records import OK
from perfx.core.text import counted
from perfx.core.uid import count_distinct
from perfx.core.version import versions_called
from perfx.tables.sheet import Sheet, make_sheet
from perfx.tables.table import Table

_T = TypeVar("_T")
_MOST_REMEMBERED = 8
_ENOUGH = 8
_results: WeakKeyDictionary[Table, dict[Hashable, Any]] = WeakKeyDictionary()


class Scope(NamedTuple):
    table: Table
    """The table that `rows` refer to. For an older version or disturbed rows, it is not the one given."""
    metric: str
    rows: Ints
    notes: list[str]
    """Which environment and version were taken, and what was left out."""

    @property
    def version(self) -> str | None:
        """The name of the rows' newest version."""
        return self.table.version_name(int(self.rows[self.table.rows.version[self.rows].argmax()]))

    def less_waits(self) -> "Scope":
        """Take the waits for a core off the times of rows that were held up, and say so in the notes."""
        notes = self.table.held_up([self.metric], self.rows).notes()
        return Scope(self.table.less_waits(), self.metric, self.rows, [*self.notes, *notes])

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
    rows = _with_metric(sheet.table, np.sort(sheet.points), metric)
    if not len(rows):
        point = "matching point" if sheet.view.where else "point"
        raise PerfxError(f"No {point} has a successful run with {metric}.")
    return rows


def scope_of(
    sheet: Sheet,
    metric: str = "",
    row: int | None = None,
    *,
    enough: int | None = None,
    with_failed: bool = False,
    one_workload: bool = False,
    as_measured: bool = False,
) -> Scope:
    """The sheet's points that have the metric, in one environment and one program.

    The environment is that of `row`, or else the one with most points, and of equals the latest. The program
    is the newest, up to the row's, that has `enough` points there or as many as any has. By default, 8 points
    or half as many as any has are enough. The workload, if one is wanted, is chosen like the environment.
    Times are less their waits for a core, unless they are wanted `as_measured`.
    """
    table, metric = sheet.table, metric_named(sheet.table, metric)
    environment = _environment(sheet, metric, row)
    newest = _program(sheet, environment, row, enough)
    taken = _as_of(sheet, newest)
    key, of_rows = table.runs.environment.levels[environment], taken.table.rows
    rows = np.sort(taken.points)
    rows = rows[
        of_rows.environment[rows].where(lambda other: other == key) & (of_rows.program[rows] == newest)
    ]
    rows = rows[~of_rows.runs.excluded[of_rows.shown[rows]]]
    if not len(rows):
        raise PerfxError("No point is left in the version with enough points. @VERSION chooses another.")

    notes = []
    if not with_failed:
        measured = measured_rows(dataclasses.replace(taken, points=rows), metric)
        if unusable := len(rows) - len(measured):
            notes.append(f"Left out: {counted(unusable, 'point')} with no successful run that has {metric}.")
        rows = measured
    if others := int(np.count_nonzero(np.bincount(table.rows.environment.codes[sheet.points]))) - 1:
        notes.append(
            f"Only {taken.table.where_measured(int(rows[0]))}, and not the "
            f"{counted(others, 'other environment')}. {table.experiment.name}@HOST chooses another."
        )
    if one_workload and table.workloads:
        rows = _one_workload(sheet, taken.table, rows, row, notes)
    scope = Scope(taken.table, metric, rows, notes)
    if len(table.runs.version.levels) > 1 and scope.version:
        later = table.rows.program[sheet.points[table.rows.environment.codes[sheet.points] == environment]]
        kind = "Version" if later.max() <= newest else "An older version,"
        notes.append(f"{kind} {scope.version}. {table.experiment.name}@VERSION chooses another.")
    return scope if as_measured else scope.less_waits()


def _with_metric(table: Table, rows: Ints, metric: str) -> Ints:
    return rows[table.succeeded[rows] & np.isfinite(table.numbers(metric)[rows])]


def _environment(sheet: Sheet, metric: str, row: int | None) -> int:
    table, codes = sheet.table, sheet.table.rows.environment.codes
    if not len(sheet.points):
        raise PerfxError(f"No point of {table.experiment.name} matches.")
    rows = _with_metric(table, sheet.points, metric)
    counts = np.bincount(codes[rows if len(rows) else sheet.points], minlength=len(table.rows.environments))
    if row is not None and counts[codes[row]]:
        return int(codes[row])
    own = np.array(["stand_in" not in facts for facts in table.rows.environments])
    return int(np.lexsort((table.rows.environment_rank, own, counts))[-1])


def _program(sheet: Sheet, environment: int, row: int | None, enough: int | None) -> int:
    """A point counts for every version that it succeeded in, not only for the one that its row shows."""
    table, of_rows, runs = sheet.table, sheet.table.rows, sheet.table.runs
    points = sheet.points[of_rows.environment.codes[sheet.points] == environment]
    shown = of_rows.program[points]
    newest = int(of_rows.program[row] if row is not None and row in points else shown.max())
    if len(runs.version.levels) == 1 or _chooses_version(sheet):
        return newest
    program = of_rows.versions.programs[of_rows.versions.of_run]
    counts_here = (runs.environment.codes == environment) & (runs.status == OK) & ~runs.excluded
    counts_here &= program <= newest
    if (program[counts_here] == newest).all():
        return newest
    if sheet.view.where:
        counts_here &= is_in(runs.uid, table.uids[points])
    programs, uids = program[counts_here], runs.uid[counts_here]
    by_program = np.argsort(programs, kind="stable")
    candidates, starts = np.unique(programs[by_program], return_index=True)
    sizes = map(count_distinct, np.split(uids[by_program], starts)[1:])
    counts = dict(zip(candidates.tolist(), sizes, strict=True))
    most = max(counts.values(), default=0)
    needed = min(_ENOUGH, most / 2) if enough is None else min(enough, most)
    return max((candidate for candidate, count in counts.items() if count >= needed), default=newest)


def _chooses_version(sheet: Sheet) -> bool:
    """Whether the user has chosen the version, by `@VERSION` or by a filter that names its column."""
    versions, column = sheet.table.experiment.versions, sheet.table.version_column
    filtered = column and re.search(rf"\b{column}\b", sheet.view.where, re.IGNORECASE)
    return bool(filtered) or any(versions_called(versions, text) for text in sheet.at)


def _as_of(sheet: Sheet, program: int) -> Sheet:
    """The same filter, on the table as it was when this program was the newest."""
    table = sheet.table
    if not table.rows.all_versions and table.rows.program.max() <= program:
        return sheet
    view = replace(sheet.view, all_versions=False, sort=(), group_by=(), pivot="", columns=())
    return make_sheet(table.as_of(program), view)


def _one_workload(sheet: Sheet, table: Table, rows: Ints, row: int | None, notes: list[str]) -> Ints:
    def workload(of: Table, row: int) -> str:
        values = {name: values_of(of.take(name, np.array([row])))[0] for name in sheet.table.workloads}
        return ", ".join(f"{name}={as_text(value)}" for name, value in values.items())

    cohorts = table.cohorts(rows)
    wanted = None if row is None else workload(sheet.table, row)
    rows = max(
        cohorts, key=lambda rows: (wanted is not None and workload(table, rows[0]) == wanted, len(rows))
    )
    if len(cohorts) > 1:
        others = counted(len(cohorts) - 1, "other workload")
        notes.append(f"Only {workload(table, rows[0])}, and not the {others}. A filter chooses another.")
    return rows
