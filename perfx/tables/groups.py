"""Rows grouped by some columns, and two-dimension pivots. Environments and programs never share a group."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Floats, Ints, Value, as_text, coded, combine, numbers_of, offsets_of
from perfx.core.dimension import Dimension, free_name
from perfx.core.errors import PerfxError
from perfx.stats.measurements import Segments
from perfx.tables.cells import is_change
from perfx.tables.frame import Frame, whole
from perfx.tables.ordering import level_ranks
from perfx.tables.table import Table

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
        self.first = self.grouped[self._offsets[:-1]]
        for name in self.labels:
            self.add(table.dimension(name), whole(partial(table.take, name, self.first)))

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
        grouped = [name for name in table.workloads if name in self.keys]
        programs = table.version_column not in self.keys or len(self.keys) > 1
        key = table.key(programs=programs, workloads=grouped) if by_default else table.rows.stand_in
        return rows[np.argsort(key[self.first[rows]], kind="stable")]


class Groups(Grouping):
    """A measured column holds the statistic of the group's points, and their spread and number."""

    def __init__(self, table: Table, rows: Ints | None, keys: Sequence[str]) -> None:
        super().__init__(table, rows, keys, table.telling_facts)
        self.best = free_name("best", table.names())
        self.segments = cache(self._segments)
        self.add(Dimension(free_name("points", table.names()), "metric"), whole(lambda: self.counts * 1.0))
        main = table.dimensions.get(table.main_metric)
        measured = [d for d in table.dimensions.values() if d.measured and d.name not in self.dimensions]
        for dimension in sorted(measured, key=lambda d: d is not main):
            self._add_measured(dimension)
            if dimension is main:
                self.main_metric = main.name
                if main.better:
                    self.add(replace(main, name=self.best, label=""), whole(self._best))

    def _segments(self, name: str) -> Segments:
        return Segments(numbers_of(self.table.take(name, self.grouped)), self.counts)

    def _add_measured(self, dimension: Dimension) -> None:
        name = dimension.name
        self.add(dimension, whole(lambda: self.segments(name).centre(self.statistic)))
        if is_change(dimension):  # It lies around zero, so a spread as a share of it means nothing.
            return
        self.add_companion(name, "spread", whole(lambda: self.segments(name).spread(self.statistic)))
        self.add_companion(name, "n", whole(lambda: self.segments(name).size()))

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
        values = numbers_of(table.take(metric.name, self.grouped))[np.argsort(cell, kind="stable")]
        segments = Segments(values, np.bincount(cell, minlength=len(self) * width))
        cells = segments.centre(self.statistic).reshape(len(self), width)
        for code in np.argsort(level_ranks(coded(table.sort_key(across, heads)))).tolist():
            name = free_name(f"{across}={as_text(heads.levels[code])}", self.names())
            self.heads[name] = heads.levels[code]
            self.add(replace(metric, name=name, label=""), whole(cells[:, code].copy))
