"""What a table of points, of groups or a pivot have in common: named columns, computed on demand."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from perfx.core.columns import Column, Floats, Ints, Value, coded, numbers_of
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Statistic
from perfx.core.units import FRACTION
from perfx.tables.ordering import sort_rows

Compute: TypeAlias = Callable[[Ints | None], Column]
"""The values of the given rows, or of all."""


class Source(NamedTuple):
    dimension: Dimension
    compute: Compute


def whole(make: Callable[[], Column]) -> Compute:
    """For a column that is no cheaper to compute in part."""
    made: list[Column] = []

    def compute(rows: Ints | None) -> Column:
        if not made:
            made.append(make())
        return made[0] if rows is None else made[0][rows]

    return compute


def given(column: Column) -> Compute:
    """For a column that is already computed."""
    return whole(lambda: column)


class Frame:
    def __init__(self, length: int, statistic: Statistic) -> None:
        self.statistic = statistic
        self.dimensions: dict[str, Dimension] = {}
        """The columns that a user picks from, in their natural order."""
        self.companions: dict[str, list[str]] = {}
        """Per measured dimension, the columns that qualify it: `time_spread`, `time_n`, `time_summary`."""
        self.main_metric = ""
        self.orders: dict[str, dict[Value, int]] = {}
        """For a column of texts that have an order of their own, as versions do, the place of each."""
        self._length = length
        self._sources: dict[str, Source] = {}
        self._cache: dict[str, Column] = {}

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return True

    def add(self, dimension: Dimension, compute: Compute) -> None:
        self.dimensions[dimension.name] = dimension
        self._sources[dimension.name] = Source(dimension, compute)

    def add_companion(self, metric: str, suffix: str, compute: Compute) -> None:
        """A dimension that already has the name keeps it."""
        name = f"{metric}_{suffix}"
        if name not in self._sources:
            spread = Dimension(name, "metric", FRACTION, "lower")
            self._sources[name] = Source(spread if suffix == "spread" else Dimension(name, "metric"), compute)
            self.companions.setdefault(metric, []).append(name)

    def has_spread(self, name: str) -> bool:
        """Whether the column is a statistic of samples, or of a group's points."""
        return self.companions.get(name, [])[:2] == [f"{name}_spread", f"{name}_n"]

    def names(self) -> Collection[str]:
        return self._sources.keys()

    def resolve(self, name: str) -> str:
        """The column's own name, from one typed in any case or from its label."""
        if name in self._sources:
            return name
        typed = name.strip().strip("`").lower()
        alike = [
            n for n, s in self._sources.items() if typed in (n.lower(), s.dimension.label.lower() or None)
        ]
        if len(alike) != 1:
            raise PerfxError(f"No column is called {name}. {did_you_mean(name, self.dimensions)}")
        return alike[0]

    def dimension(self, name: str) -> Dimension:
        return self._sources[name].dimension

    def unit(self, name: str) -> str:
        return self.dimension(name).unit

    def column(self, name: str) -> Column:
        if name not in self._cache:
            self._cache[name] = self._sources[name].compute(None)
        return self._cache[name]

    def take(self, name: str, rows: Ints) -> Column:
        """Some rows of a column, without computing the rest where they are few."""
        if name in self._cache or len(rows) * 8 > len(self):
            return self.column(name)[rows]
        return self._sources[name].compute(rows)

    def numbers(self, name: str) -> Floats:
        return numbers_of(self.column(name))

    def sort_key(self, name: str, column: Column) -> Column:
        """What some values of a column are sorted by."""
        return coded(column).map(self.orders[name].get) if name in self.orders else column

    @cached_property
    def default_order(self) -> Ints:
        """Best first."""
        rows = np.arange(len(self), dtype=np.int32)
        if not self.main_metric:
            return rows
        higher = self.dimension(self.main_metric).better == "higher"
        return self.keep_apart(
            sort_rows(rows, self.column(self.main_metric), descending=higher), by_default=True
        )

    def newest_first(self, rows: Ints) -> Ints:
        """Sorted rows, rearranged so that each older program's come after those of the newer ones."""
        return rows

    def keep_apart(self, rows: Ints, *, by_default: bool = False) -> Ints:
        """Sorted rows, rearranged so that none is ranked among rows that it cannot be compared with."""
        return rows
