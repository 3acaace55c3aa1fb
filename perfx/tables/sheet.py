"""A view applied to a table: the rows and columns to show, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat

import numpy as np
from msgspec import structs

from perfx.core.columns import Coded, Column, Ints, Value, coded, values_of
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.text import counted
from perfx.core.uid import count_distinct, starts_with
from perfx.stats.measurements import MEANING
from perfx.tables.filtering import passing_rows
from perfx.tables.frame import Frame
from perfx.tables.groups import Grouping, Groups, Pivot
from perfx.tables.layout import default_layout
from perfx.tables.narrowing import narrowed
from perfx.tables.ordering import sort_rows
from perfx.tables.pareto import frontier, split_objective
from perfx.tables.table import Table
from perfx.tables.waits import HeldUp


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    view: View
    points: Ints
    """The table's rows that pass the filter."""
    frame: Frame
    """The table, or its groups."""
    rows: Ints
    """The frame's rows, in order."""
    at: tuple[str, ...] = ()
    """The host and version that were asked for, as after each `@` of `EXPERIMENT@HOST@VERSION`."""
    held_up: HeldUp = field(default_factory=HeldUp)
    """Of the points behind the frontier, the groups or the ratios to the baseline."""

    @cached_property
    def columns(self) -> list[str]:
        """The view's columns, or else the default ones."""
        if isinstance(self.frame, Grouping):
            hidden = set(self.table.dimensions) - {*self._table_columns, *self.frame.labels}
            if isinstance(self.frame, Groups) and self.table.main_metric in hidden:
                hidden.add(self.frame.best)
            return [name for name in self.frame.dimensions if name not in hidden]
        return self._table_columns

    @property
    def _table_columns(self) -> list[str]:
        table, layout = self.table, default_layout(self.table)
        if not self.view.columns:
            return layout.columns
        # No choice of columns hides a change, a failure, or that rows differ in machine or version.
        chosen = list(dict.fromkeys(["uid", *map(table.resolve, self.view.columns)]))
        place = chosen.index(table.main_metric) + 1 if table.main_metric in chosen else len(chosen)
        left_out = set(layout.columns) - set(chosen)
        beside = [name for name in ("change", f"{table.main_metric}_rel", "status") if name in left_out]
        facts = sorted(table.telling_facts, key=lambda name: name != "stand_in")
        last = [name for name in (table.version_column, *facts, *self.view.derived) if name in left_out]
        return [*chosen[:place], *beside, *chosen[place:], *last]

    @property
    def shown_points(self) -> Ints:
        """The table's rows that are shown, in order. Of groups, they are all that pass the filter."""
        return self.rows if self.frame is self.table else self.points

    def with_plot(self, kind: str) -> "Sheet":
        return replace(self, view=structs.replace(self.view, plot=kind))

    def position(self, prefix: str) -> int | None:
        """Where the first row with such a UID stands."""
        if self.frame is not self.table:
            return None
        found = starts_with(self.table.uids, prefix)[self.rows]
        return int(found.argmax()) if found.any() else None

    @cached_property
    def extent(self) -> str:
        """`24 points`, `3 of 24 points` or `2 groups of 24 points`."""
        table = self.table
        matching = (
            count_distinct(table.uids[self.points]) if table.point_count < len(table) else len(self.points)
        )
        if self.frame is not table:
            return f"{counted(len(self.frame), 'group')} of {counted(matching, 'point')}"
        text = counted(table.point_count, "point")
        return f"{matching:,} of {text}" if matching < table.point_count else text

    @property
    def meaning(self) -> str:
        """What a measured cell says."""
        if not self.table.main_metric:
            return "no metric"
        if isinstance(self.frame, Grouping) and self.frame.across_workloads:
            return "geometric mean of workloads"
        if isinstance(self.frame, Pivot):
            return f"{self.view.statistic} {self.table.main_metric} of points"
        if self.frame is not self.table:
            return f"{MEANING[self.view.statistic]} of points"
        return MEANING[self.view.statistic]

    @property
    def record_names(self) -> list[str]:
        """The dimensions that JSON, CSV and frames have: with no columns chosen, all."""
        return _with_identity(self.frame, self.columns if self.view.columns else ())

    def records(self) -> list[dict[str, Value]]:
        return records(self.frame, self.rows, self.record_names)


def _with_identity(frame: Frame, names: Sequence[str]) -> list[str]:
    fixed = [name for name in ("uid", "status", "host") if name in frame.dimensions]
    return list(dict.fromkeys([*fixed, *(names or frame.dimensions)]))


def records(frame: Frame, rows: Ints, names: Sequence[str] = ()) -> list[dict[str, Value]]:
    """A dictionary per row, with `uid`, `status` and `host`, and each metric's spread and count."""
    columns = record_columns(frame, rows, names)
    return list(map(dict, map(zip, repeat(list(columns)), zip(*columns.values(), strict=True))))


def record_columns(frame: Frame, rows: Ints, names: Sequence[str] = ()) -> dict[str, list[Value]]:
    return {name: values_of(column) for name, column in exported_columns(frame, rows, names).items()}


def exported_columns(frame: Frame, rows: Ints, names: Sequence[str] = ()) -> dict[str, Column]:
    """Return the columns of the records. Counts and sizes are whole numbers where they can be."""
    columns = {}
    for name in _with_identity(frame, names):
        for part in (name, *frame.companions.get(name, ())):
            column = frame.take(part, rows)
            whole = (
                frame.unit(part) == "B"
                or part == f"{name}_n"
                or (part in ("points", "workloads") and isinstance(frame, Groups))
            )
            columns[part] = _as_whole(coded(column)) if whole else column
    return columns


def _as_whole(column: Coded) -> Coded:
    levels = [int(v) if isinstance(v, float) and v.is_integer() else v for v in column.levels]
    return Coded(column.codes, levels)


def make_sheet(table: Table, view: View, limit: int | None = None, at: Sequence[str] = ()) -> Sheet:
    """With a version in `at`, the sheet's table is the given one as it was in that version."""
    table, passing = narrowed(table, at)
    if view.where.strip():
        matching = passing_rows(view.where, table)
        passing = matching if passing is None else passing & matching
    if view.group_by:
        points: Ints = np.arange(len(table), dtype=np.int32) if passing is None else np.flatnonzero(passing)
    else:
        points = table.default_order if passing is None else table.default_order[passing[table.default_order]]
    candidates = points
    if view.pareto:
        points = frontier(table, points, view.pareto)
    frame = _grouped(table, points if len(points) < len(table) else None, view)
    rows = points if frame is table else frame.default_order
    keys = view.sort or (frame.keys if isinstance(frame, Pivot) else ())
    for key in reversed(keys):
        descending = key.startswith("-") and key not in frame.names()
        name = frame.resolve(key[1:] if descending else key)
        rows = sort_rows(rows, frame.sort_key(name, frame.column(name)), descending=descending)
        if frame.dimension(name).measured:
            rows = frame.newest_first(rows)
    if keys:
        rows = frame.keep_apart(rows)
    for name in view.columns:
        table.resolve(name)
    return Sheet(table, view, points, frame, rows[:limit], tuple(at), _held_up(table, candidates, view))


def _held_up(table: Table, points: Ints, view: View) -> HeldUp:
    """A frontier, groups and ratios to a baseline take the waits off the times that they come from."""
    names = [split_objective(table, objective)[0] for objective in view.pareto]
    if view.pivot:
        names.append(table.main_metric)
    elif view.group_by and "time" in table.runs.metrics:
        names.append("time")
    elif view.baseline and "time" in table.runs.metrics:
        names.append("time")
        unmatched = np.setdiff1d(table.baseline, points[np.isin(points, table.baseline)])
        points = np.concatenate([points, unmatched])
    return table.held_up(names, points) if names and len(points) else HeldUp()


def _grouped(table: Table, points: Ints | None, view: View) -> Frame:
    keys = [table.resolve(name) for name in view.group_by]
    if view.pivot and not keys:
        raise PerfxError("A pivot needs a dimension for its rows too: add --group-by.")
    if view.pivot:
        return Pivot(table.less_waits(), points, keys, table.resolve(view.pivot))
    return Groups(table.less_waits(), points, keys) if keys else table
