"""A profile of a column: how many values it has, their range and their distribution."""

import math
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Value, coded, numbers_of
from perfx.core.dimension import Dimension
from perfx.tables.cells import is_numeric
from perfx.tables.ordering import level_ranks
from perfx.tables.table import Table

BINS = 16
_LOG_FROM = 30
"""Positive values that span more than this factor get bins on a logarithmic scale."""


class Histogram(NamedTuple):
    """Counts of single `values`, or else of the bins between `edges`."""

    counts: list[int]
    values: list[Value] | None = None
    edges: list[float] | None = None
    log: bool = False


class ColumnProfile(NamedTuple):
    dimension: Dimension
    distinct: int
    missing: int
    histogram: Histogram
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    sd: float | None = None
    median: float | None = None


def column_profile(table: Table, name: str, rows: Ints) -> ColumnProfile:
    """A failed or excluded run has its parameters, but its measurements count as missing."""
    dimension = table.dimension(name)
    column = table.take(name, rows[table.succeeded[rows]] if dimension.measured else rows)
    if not is_numeric(table, name):
        values, counts = _counts_in_order(coded(column))
        commonest = np.argsort(-counts, kind="stable")[:BINS].tolist()
        histogram = Histogram(counts[commonest].tolist(), [values[place] for place in commonest])
        return ColumnProfile(dimension, len(values), len(rows) - int(counts.sum()), histogram)
    numbers = numbers_of(column)
    numbers = np.sort(numbers[np.isfinite(numbers)])
    if not len(numbers):
        return ColumnProfile(dimension, 0, len(rows), Histogram([], []))
    distinct = 1 + int(np.count_nonzero(numbers[1:] != numbers[:-1]))
    if distinct == 1 or (distinct <= BINS and not dimension.measured):
        values, counts = _counts_in_order(coded(column))
        histogram = Histogram(counts.tolist(), values)
    else:
        histogram = _binned(numbers)
    low, high = float(numbers[0]), float(numbers[-1])
    # Scaling by a power of two is exact, and keeps the squares of huge numbers from overflowing.
    scale = 2.0 ** (math.frexp(max(abs(low), abs(high)))[1] - 1)
    scaled = numbers / scale
    return ColumnProfile(
        dimension,
        distinct,
        len(rows) - len(numbers),
        histogram,
        low,
        high,
        float(scaled.mean()) * scale,
        float(scaled.std(ddof=1)) * scale if len(numbers) > 1 else None,
        float(scaled[(len(scaled) - 1) // 2] + scaled[len(scaled) // 2]) / 2 * scale,
    )


def _counts_in_order(column: Coded) -> tuple[list[Value], Ints]:
    """Return the known values that occur, in the order in which they sort, and how often each does."""
    counts = np.bincount(column.codes, minlength=len(column.levels))
    order = np.argsort(level_ranks(column))
    kept = [code for code in order[counts[order] > 0].tolist() if column.levels[code] is not None]
    return [column.levels[code] for code in kept], counts[kept]


def _binned(ascending: Floats) -> Histogram:
    low, high = float(ascending[0]), float(ascending[-1])
    log = low > 0 and high > low * _LOG_FROM
    edges = np.geomspace(low, high, BINS + 1) if log else np.linspace(low / 2, high / 2, BINS + 1) * 2
    starts = np.searchsorted(ascending, edges[1:-1])
    return Histogram(np.diff([0, *starts, len(ascending)]).tolist(), edges=edges.tolist(), log=log)
