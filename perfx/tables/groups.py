"""Rows grouped by some columns, and two-dimension pivots. Environments and programs never share a group."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import (
    Coded,
    Column,
    Floats,
    Ints,
    Value,
    as_text,
    coded,
    combine,
    numbers_of,
    offsets_of,
    values_of,
)
from perfx.core.dimension import Dimension, free_name
from perfx.core.errors import PerfxError
from perfx.core.units import FRACTION
from perfx.stats.measurements import Segments
from perfx.tables.cells import is_change, spelled
from perfx.tables.change import noise_column, ratios
from perfx.tables.frame import Frame, given, whole
from perfx.tables.ordering import level_ranks
from perfx.tables.table import Table
from perfx.tables.workloads import SharedWorkloads

MOST_PIVOT_COLUMNS = 500


def _gathered(key: Ints) -> tuple[Ints, Ints]:
    """The positions in the order of their keys, and how many there are of each key that occurs."""
    if (most := int(key.max(initial=0))) < 6:  # A few passes beat a sort.
        parts = [np.flatnonzero(key == value) for value in range(most + 1)]
        return np.concatenate(parts), np.array([len(part) for part in parts if len(part)], int)
    order = np.argsort(key, kind="stable")
    ordered = key[order]
    return order, np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]))


class Grouping(Frame):
    """A frame with a row per distinct combination of the keys, among the given rows or all."""

    def __init__(
        self, table: Table, rows: Ints | None, keys: Sequence[str], facts: Sequence[str], across: str = ""
    ) -> None:
        """`facts` keep the environments apart. Programs are kept apart too, unless they go `across`."""
        self.table, self.keys = table, list(keys)
        self.labels = list(dict.fromkeys([*keys, *facts]))
        """The columns that name a row."""
        columns = [coded(table.column(name)) for name in self.labels]
        if table.rows.several_programs and table.version_column not in (*keys, across):
            self.labels.append(table.version_column)
            columns.append(coded(table.rows.program))
        key = combine(columns, len(table))
        key = key if rows is None else key[rows]
        order, self.counts = _gathered(key)
        self.grouped = order if rows is None else rows[order]
        """The table's rows, group after group."""
        self._offsets = offsets_of(self.counts)
        super().__init__(len(self.counts), table.statistic)
        self.orders = table.orders
        self.across_workloads: SharedWorkloads | None = None
        """Set where the cells are geometric means across workloads."""
        self.first = self.grouped[self._offsets[:-1]]
        for name in self.labels:
            self.add(table.dimension(name), whole(partial(table.take, name, self.first)))

    def shared_workloads(self, setting: Ints, count: int, across: str = "") -> SharedWorkloads | None:
        """Where a group would pool workloads, those that its rivals share. `setting` goes with `grouped`."""
        table = self.table
        pooled = [name for name in table.workloads if name not in (*self.keys, across)]
        if not pooled or not table.main_metric or not len(setting):
            return None
        workload = combine([coded(table.take(name, self.grouped)) for name in pooled], len(setting))
        if (workload == workload[0]).all():
            return None
        known = numbers_of(table.take(table.main_metric, self.grouped))
        return SharedWorkloads(setting, self.family(across)[self.grouped], workload, known, count)

    def family(self, across: str = "") -> Ints:
        """A number for each of the table's rows, equal among the groups that are set against each other."""
        table, named = self.table, (*self.keys, across)
        versions_are_rivals = table.version_column in named and (
            len(self.keys) == 1 or across == table.version_column
        )
        return table.key(
            environments=across not in table.facts,
            programs=not versions_are_rivals,
            workloads=[name for name in table.workloads if name in named],
        )

    def members(self, group: int) -> Ints:
        return self.grouped[self._offsets[group] : self._offsets[group + 1]]

    def newest_first(self, rows: Ints) -> Ints:
        order = np.empty(len(self.table), int)
        order[self.first] = np.arange(len(self))
        return order[self.table.newest_first(self.first[rows])]

    def keep_apart(self, rows: Ints, *, by_default: bool = False) -> Ints:
        table = self.table
        if table.one_cohort:
            return rows
        key = self.family() if by_default else table.rows.stand_in
        return rows[np.argsort(key[self.first[rows]], kind="stable")]


class Groups(Grouping):
    """A measured column holds the statistic of the group's points, and their spread and number.

    Across workloads, it holds the geometric mean over the shared workloads of that statistic in each.
    """

    def __init__(self, table: Table, rows: Ints | None, keys: Sequence[str]) -> None:
        super().__init__(table, rows, keys, table.telling_facts)
        self.best = free_name("best", table.names())
        self.segments = cache(self._segments)
        self.add(Dimension(free_name("points", table.names()), "metric"), whole(lambda: self.counts * 1.0))
        self.across_workloads = self.shared_workloads(np.repeat(np.arange(len(self)), self.counts), len(self))
        if self.across_workloads and not self.across_workloads.alike:
            self._add_covered(self.across_workloads)
        main = table.dimensions.get(table.main_metric)
        measured = [d for d in table.dimensions.values() if d.measured and d.name not in self.dimensions]
        for dimension in sorted(measured, key=lambda d: d is not main):
            if dimension.name not in self.dimensions:
                self._add_measured(dimension)
            if dimension is main:
                self.main_metric = main.name
                if self.across_workloads:
                    self._add_against_baseline(self.across_workloads, main)
                elif main.better:
                    self.add(replace(main, name=self.best, label=""), whole(self._best))

    def _workload_names(self, points: Ints) -> list[str]:
        """The pooled workloads of some places in `grouped`."""
        pooled = [name for name in self.table.workloads if name not in self.keys]
        columns = [
            [spelled(name, value) or "" for value in values_of(self.table.take(name, self.grouped[points]))]
            for name in pooled
        ]
        return [" ".join(parts) for parts in zip(*columns, strict=True)]

    def _add_covered(self, shared: SharedWorkloads) -> None:
        def covered() -> Coded:
            return Coded.of(", ".join(self._workload_names(own)) for own in shared.representatives())

        note = "The workloads that the row's means cover. Rows that differ here do not compare."
        self.add(Dimension(free_name("over", self.table.names()), "parameter", note=note), whole(covered))

    def _add_against_baseline(self, shared: SharedWorkloads, main: Dimension) -> None:
        table, baseline = self.table, self._baselines(shared)
        values = self.segments(main.name).values
        means = shared.mean(values, self.statistic)
        worst, points = shared.worst(
            values, self.statistic, baseline, higher_is_better=main.better == "higher"
        )
        known = (points >= 0) & (baseline != np.arange(len(self)))
        names = self._workload_names(points)
        worst_workload = Coded.from_codes(np.where(known, np.arange(len(self)), -1), [*names, None])

        def change(name: str, note: str) -> Dimension:
            return Dimension(name, "metric", FRACTION, main.better, note=note)

        added: list[tuple[Dimension, Column]] = [
            (
                change(f"{main.name}_rel", "The geometric mean of the ratios to the baseline."),
                ratios(means, means[baseline]) - 1,
            ),
            (
                change("worst_rel", "The worst of the ratios to the baseline."),
                np.where(known, worst - 1, np.nan),
            ),
            (Dimension("worst_workload", "parameter"), worst_workload),
            (Dimension("workloads", "metric", note="How many all the groups share."), shared.counts * 1.0),
        ]
        for place, (dimension, column) in enumerate(added):
            # Only the first may take a name that the table has: that of its own relative column.
            name = free_name(
                dimension.name, table.experiment.parameter_names if place == 0 else table.names()
            )
            self.add(replace(dimension, name=name), given(column))

    def _baselines(self, shared: SharedWorkloads) -> Ints:
        """For each group, its family's baseline: the one that has the table's, or else the first stored."""
        has_baseline = np.logical_or.reduceat(np.isin(self.grouped, self.table.baseline), self._offsets[:-1])
        family = self.family()[self.first]
        order = np.lexsort((self.first, ~has_baseline, shared.counts == 0, family))
        families, firsts = np.unique(family[order], return_index=True)
        return order[firsts][np.searchsorted(families, family)]

    def _segments(self, name: str) -> Segments:
        return Segments(numbers_of(self.table.take(name, self.grouped)), self.counts)

    def _add_measured(self, dimension: Dimension) -> None:
        name = dimension.name
        self.add(dimension, whole(lambda: self._summarised(dimension, self.segments(name).values)))
        if self.table.companions.get(name) == ["change_within_noise"]:
            self.add_companion(name, "within_noise", whole(partial(self._within_noise, dimension)))
        # A change lies around zero, so a spread as a share of it means nothing.
        if self.across_workloads or is_change(dimension):
            return
        self.add_companion(name, "spread", whole(lambda: self.segments(name).spread(self.statistic)))
        self.add_companion(name, "n", whole(lambda: self.segments(name).size()))

    def _summarised(self, dimension: Dimension, values: Floats) -> Floats:
        if not self.across_workloads:
            return Segments(values, self.counts).centre(self.statistic)
        one = 1 if is_change(dimension) else 0  # A change is a ratio less one.
        return self.across_workloads.mean(values + one, self.statistic) - one

    def _within_noise(self, change: Dimension) -> Coded:
        """A group's change could be noise unless its members' clear changes make up half of it or more."""
        noisy = coded(self.table.take("change_within_noise", self.grouped)).where(bool)
        clear = self._summarised(change, np.where(noisy, 0, self.segments(change.name).values))
        shown = self.numbers(change.name)
        within_noise = (clear * shown <= 0) | (np.abs(clear) < np.abs(shown) / 2)
        return noise_column(shown, within_noise)

    def _best(self) -> Floats:
        values = self.segments(self.main_metric).values
        pick = np.fmax if self.dimension(self.main_metric).better == "higher" else np.fmin
        return pick.reduceat(values, self._offsets[:-1]) if len(values) else values


class Pivot(Grouping):
    """A column per value of `across`, each cell the statistic of the main metric over its points."""

    def __init__(self, table: Table, rows: Ints | None, keys: Sequence[str], across: str) -> None:
        if not table.main_metric or across in keys:
            raise PerfxError("A pivot needs a metric, and two different dimensions.")
        # With hosts across, each column is one environment, so the rows need not be split by it too.
        facts = table.facts_to_tell_apart(across) if across in table.facts else table.telling_facts
        super().__init__(table, rows, keys, [name for name in facts if name != across], across)
        self.across = across
        self.heads: dict[str, Value] = {}
        """The value that each column stands for."""
        heads = coded(table.take(across, self.grouped)).pruned()
        if len(heads.levels) > MOST_PIVOT_COLUMNS:
            raise PerfxError(
                f"{across} has {len(heads.levels):,} values; a pivot takes {MOST_PIVOT_COLUMNS}."
            )
        metric, width = table.dimension(table.main_metric), len(heads.levels)
        group = Coded(np.repeat(np.arange(len(self)), self.counts), [*range(len(self))])
        cell = combine([group, heads], len(heads))
        values, count = numbers_of(table.take(metric.name, self.grouped)), len(self) * width
        self.across_workloads = self.shared_workloads(cell, count, across)
        if self.across_workloads:
            centres = self.across_workloads.mean(values, self.statistic)
        else:
            segments = Segments(values[np.argsort(cell, kind="stable")], np.bincount(cell, minlength=count))
            centres = segments.centre(self.statistic)
        cells = centres.reshape(len(self), width)
        for code in np.argsort(level_ranks(coded(table.sort_key(across, heads)))).tolist():
            name = free_name(f"{across}={as_text(heads.levels[code])}", self.names())
            self.heads[name] = heads.levels[code]
            self.add(replace(metric, name=name, label=""), whole(cells[:, code].copy))
