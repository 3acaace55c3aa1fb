"""Searching a recorded experiment. Nothing runs, and nothing is stored."""

import numpy as np

from perfx.analyses.search.space import listed_space
from perfx.analyses.search.strategy import Search
from perfx.core.columns import Coded, Ints, coded, combine
from perfx.core.errors import PerfxError
from perfx.core.expression.evaluate import matches
from perfx.core.uid import id_text
from perfx.measuring.tuning.goal import Goal, Outcome, SearchProgress, signs
from perfx.tables.pareto import undominated
from perfx.tables.sheet import records
from perfx.tables.table import Table


def replay(table: Table, goal: Goal, where: str = "") -> Outcome:
    """The strategy is given the points' parameters, and a point's metrics once it has asked for it."""
    experiment = table.experiment
    if not table.main_metric:
        raise PerfxError(f"{experiment.name} has no metric to search on.")
    progress = SearchProgress(goal, experiment.dimensions, table.main_metric)
    rows, notes = _candidates(table, where)
    values = np.column_stack([table.numbers(objective.name)[rows] for objective in progress.objectives])
    costs = values * signs(progress.objectives)
    columns = [coded(table.take(name, rows)) for name in experiment.parameter_names]
    space = listed_space([*columns, _occurrences(columns, len(rows))], len(rows))
    search, tried = Search(space, goal.seed), []
    while progress.room(1) and (point := search.ask()) is not None:
        place = int(np.argmax(space.pool_keys == space.keys(point[None])))
        search.tell(point, costs[place])
        progress.saw(values[place, 0])
        progress.trace.append(id_text(table.uids[rows[place]]))
        tried.append(place)
    found = np.array(tried)[undominated(costs[tried].T)]
    frontier = records(table, rows[found[np.argsort(costs[found, 0], kind="stable")]])
    return Outcome(
        experiment.name,
        experiment.parameter_names,
        progress.objectives,
        progress.trace,
        progress.ending(exhausted=len(tried) == len(rows)),
        frontier[0] if frontier else None,
        frontier if len(progress.objectives) > 1 else [],
        notes=notes,
    )


def _candidates(table: Table, where: str) -> tuple[Ints, list[str]]:
    """Of the environment that has the most."""
    matching = np.flatnonzero(matches(where, table)) if where.strip() else np.arange(len(table))
    if not len(matching):
        raise PerfxError(f"No point of {table.experiment.name} matches, so there is nothing to search.")
    rows = max(table.by_environment(matching), key=len)
    note = f"Only the points of {table.where_measured(rows[0])} were searched. --where picks others."
    return rows, [note] if len(rows) < len(matching) else []


def _occurrences(columns: list[Coded], length: int) -> Coded:
    """Imported points may have equal parameters. This counts them apart."""
    key = combine(columns, length)
    order = np.argsort(key, kind="stable")
    counts = np.empty(length, int)
    counts[order] = np.arange(length) - np.searchsorted(key[order], key[order])
    return Coded(counts, list(range(counts.max() + 1)))
