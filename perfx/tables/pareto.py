"""The frontier: rows that no other row matches or beats in every objective."""

from collections.abc import Sequence

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask, numbers_of
from perfx.core.direction import direction_of
from perfx.core.errors import PerfxError
from perfx.tables.table import Table


def frontier(table: Table, rows: Ints, objectives: Sequence[str]) -> Ints:
    """The frontier of each cohort, in the order of `rows`. An objective is `name[:min|:max]`.

    Times count less their waits for a core, as they do for the best mark.
    """
    if len(objectives) < 2:
        raise PerfxError("A frontier needs two or more objectives, as in time,binary_size.")
    on_frontier = np.zeros(len(table), bool)
    for group in table.cohorts(rows[table.succeeded[rows] & ~table.rows.stand_in[rows]]):
        costs = np.array([_cost(table.less_waits(), group, objective) for objective in objectives])
        on_frontier[group[undominated(costs)]] = True
    return rows[on_frontier[rows]]


def split_objective(table: Table, objective: str) -> tuple[str, str]:
    """Return the objective's column, and its direction: "min", "max", or "" where it states none."""
    name, _, direction = objective.rpartition(":")
    if direction not in ("min", "max"):
        name, direction = objective, ""
    return table.resolve(name), direction


def _cost(table: Table, rows: Ints, objective: str) -> Floats:
    name, direction = split_objective(table, objective)
    column = table.take(name, rows)
    if name == "uid" or (isinstance(column, Coded) and not column.is_numeric):
        raise PerfxError(f"{name} is text, so it cannot be an objective.")
    better = direction_of(table.dimension(name))
    if not direction and not better:
        raise PerfxError(
            f"It is not known whether lower or higher {name} is better: write {name}:min or {name}:max."
        )
    higher = direction == "max" if direction else better == "higher"
    return -numbers_of(column) if higher else numbers_of(column)


def undominated(costs: Floats) -> Mask:
    """`costs` has a row per objective and a column per candidate; lower is better, and NaN rules one out."""
    kept = np.zeros(costs.shape[1], bool)
    left = np.flatnonzero(~np.isnan(costs).any(axis=0))
    if len(costs) == 2 and len(left):
        kept[left] = _staircase(*costs[:, left])
        return kept
    # A candidate can only be beaten by one that comes before it in this order.
    left = left[np.lexsort(costs[::-1, left])]
    while len(left):
        remaining = costs[:, left]
        kept[left[(remaining == remaining[:, :1]).all(axis=0)]] = True
        left = left[(remaining < remaining[:, :1]).any(axis=0)]
    return kept


def _staircase(x: Floats, y: Floats) -> Mask:
    # Whatever lies beyond the two ends of the frontier is beaten by one of them.
    inside = np.flatnonzero((x <= x[y == y.min()].min()) & (y <= y[x == x.min()].min()))
    order = inside[np.lexsort((y[inside], x[inside]))]
    xs, ys = x[order], y[order]
    improves = ys < np.r_[np.inf, np.minimum.accumulate(ys)[:-1]]
    step = np.maximum.accumulate(np.where(improves, np.arange(len(order)), 0))
    kept = np.zeros(len(x), bool)
    kept[order] = (xs == xs[step]) & (ys == ys[step])
    return kept
