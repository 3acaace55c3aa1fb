"""Searching a recorded experiment. Nothing runs, and nothing is stored."""

from collections.abc import Sequence

import numpy as np

from perfx.analyses.search.space import listed_space, point_finder
from perfx.analyses.search.strategy import Search
from perfx.core.columns import Coded, coded, combine
from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.measuring.tuning.goal import Goal, Outcome, SearchProgress
from perfx.measuring.tuning.judging import signs
from perfx.measuring.tuning.learning import Learning, Searched, find_named, sources_for
from perfx.storage.store import Store
from perfx.tables.pareto import undominated
from perfx.tables.scope import scope_of
from perfx.tables.sheet import Sheet, records


def replay(store: Store, sheet: Sheet, goal: Goal, learn_from: Sequence[str], *, fresh: bool) -> Outcome:
    """The strategy is given the points' parameters, and a point's metrics once it has asked for it."""
    experiment = sheet.table.experiment
    if not sheet.table.main_metric:
        raise PerfxError(f"{experiment.name} has no metric to search on.")
    progress = SearchProgress(goal, experiment.dimensions, sheet.table.main_metric)
    table, _, rows, notes = scope_of(sheet, progress.objectives[0].name, with_failed=True, one_workload=True)
    values = np.column_stack([table.numbers(objective.name)[rows] for objective in progress.objectives])
    costs = values * signs(progress.objectives)
    columns = [coded(table.take(name, rows)) for name in experiment.parameter_names]
    space = listed_space([*columns, _occurrences(columns, len(rows))], len(rows))
    objective, names, first = progress.objectives[0], experiment.parameter_names, table.rows.shown[rows[0]]
    learning = Learning(not fresh, find_named(store, learn_from, objective))
    environment, version = table.runs.environment.at(first), str(table.runs.version.at(first))
    replayed = table.runs.id[table.rows.shown[rows]]
    searched = Searched(experiment.name, [environment], version, names, point_finder(space, names), replayed)
    sources, learnt = sources_for(store, learning, searched, objective)
    search, tried = Search(space, goal.seed, sources), []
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
        notes=[*notes, *learnt],
    )


def _occurrences(columns: list[Coded], length: int) -> Coded:
    """Imported points may have equal parameters. This counts them apart."""
    key = combine(columns, length)
    order = np.argsort(key, kind="stable")
    counts = np.empty(length, int)
    counts[order] = np.arange(length) - np.searchsorted(key[order], key[order])
    return Coded(counts, list(range(counts.max() + 1)))
