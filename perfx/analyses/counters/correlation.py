"""Counters ranked by how their order agrees with that of time and power, for rows too few for a model."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from perfx.analyses.counters.inputs import input_names
from perfx.core.columns import Floats, Ints
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.tables.cells import is_numeric
from perfx.tables.scope import Scope
from perfx.tables.table import Table

FEWEST_RANKED_ROWS = 3
LEVEL = 0.05
_MOST_SHUFFLES = math.factorial(8)
_MOST_TARGETS = 5
_ROUNDING = 1e-9


class Correlation(NamedTuple):
    counter: str
    target: str
    rho: float
    """Spearman's coefficient."""
    p: float
    """The share of shuffles of the rows in which any counter agrees as well with any target."""


class Correlations(NamedTuple):
    targets: list[str]
    by_counter: dict[str, list[Correlation]]
    """The counters, strongest with the first target first, each with a correlation per target."""
    by_chance: float
    """The median, over the shuffles, of the largest correlation in size."""
    shuffles: int
    exact: bool
    """Whether the shuffles are all the orders that the rows have."""
    follows: dict[str, str]
    """For a counter that puts the rows in the order of a parameter, or its reverse, that parameter."""
    dropped: dict[str, str]


def correlate(scope: Scope, patterns: Sequence[str] = ()) -> Correlations:
    """The p-values allow for the number of counters and targets, as in Westfall and Young's method."""
    table, target, rows, _ = scope
    names = [n for n in input_names(scope, patterns) if patterns or table.dimension(n).role == "counter"]
    outcomes = [
        n for n, d in table.dimensions.items() if d.role == "metric" and (n == "time" or d.unit == "W")
    ]
    targets = [n for n in dict.fromkeys([target, *outcomes]) if n not in names and not _flaw(table, n, rows)]
    targets = targets[:_MOST_TARGETS]
    if target not in targets:
        raise PerfxError(f"{target} is the same in every row, so there is nothing to model.")
    dropped = {name: flaw for name in names if (flaw := _flaw(table, name, rows))}
    counters = [name for name in names if name not in dropped]
    if not counters:
        raise PerfxError(f"No counter both varies over the {counted(len(rows), 'row')} and is known in each.")

    x, y = _unit_ranks(table, counters, rows), _unit_ranks(table, targets, rows)
    rho = (x @ y.T).clip(-1, 1)
    orders, exact = _shuffles(len(rows))
    largest = np.zeros(len(orders))
    for counter in np.unique(x, axis=0):
        largest = np.maximum(largest, np.abs(counter[orders] @ y.T).max(axis=1))
    p = 1 - np.searchsorted(np.sort(largest), np.abs(rho) - _ROUNDING) / len(largest)
    by_counter = {
        counters[i]: [
            Correlation(counters[i], t, float(rho[i, j]), float(p[i, j])) for j, t in enumerate(targets)
        ]
        for i in np.argsort(-np.abs(rho[:, 0]).round(9), kind="stable").tolist()
    }
    follows = _parameters_followed(table, rows, counters, x)
    return Correlations(targets, by_counter, float(np.median(largest)), len(orders), exact, follows, dropped)


def _flaw(table: Table, name: str, rows: Ints) -> str:
    """Say why the column cannot be ranked, if it cannot."""
    values = table.numbers(name)[rows]
    if not np.isfinite(values).all():
        return "unknown in some row"
    return "" if np.ptp(values) else "constant"


def _unit_ranks(table: Table, names: list[str], rows: Ints) -> Floats:
    """Each column's ranks, centred and of length one, so that a dot product is a correlation. Ties share."""
    values = np.array([table.numbers(name)[rows] for name in names])
    ranks = np.sign(values[:, :, None] - values[:, None, :]).sum(axis=2)
    return np.asarray(ranks / np.linalg.norm(ranks, axis=1, keepdims=True))


def _shuffles(count: int) -> tuple[Ints, bool]:
    """Return every order of so many rows if they are few, or else their own order and random ones."""
    if math.factorial(count) <= _MOST_SHUFFLES:
        return np.array(list(permutations(range(count)))), True
    orders = np.tile(np.arange(count), (_MOST_SHUFFLES, 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    return orders, False


def _parameters_followed(table: Table, rows: Ints, counters: list[str], ranks: Floats) -> dict[str, str]:
    follows: dict[str, str] = {}
    for name in table.experiment.parameter_names:
        if name not in counters and is_numeric(table, name) and not _flaw(table, name, rows):
            agreement = np.abs(ranks @ _unit_ranks(table, [name], rows)[0])
            for place in np.flatnonzero(agreement > 1 - _ROUNDING).tolist():
                follows.setdefault(counters[place], name)
    return follows
