"""Other tuners on a recorded space, with their default options.

Each is given `measure`, which returns a row's time and ends the search by raising an exception. Only distinct
points of the space are charged.
"""

import random
import warnings
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from perfx.analyses.search.space import Space
from perfx.core.columns import Ints

Measure = Callable[[int], float]


def _positions(space: Space) -> Ints:
    """The points, with each parameter as a position among its sorted values."""
    ranks = [np.argsort(np.argsort(levels)) for levels in space.levels]
    return np.column_stack([rank[column] for rank, column in zip(ranks, space.pool.T, strict=True)])


def optuna_search(sampler: str, space: Space, measure: Measure, seed: int) -> None:
    """A proposal that is outside the space, or repeated, moves to the nearest unseen point free of charge."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    points, names = _positions(space), [f"p{at}" for at in range(len(space.levels))]
    sizes = np.array([len(levels) for levels in space.levels])
    if sampler == "TPESampler":
        ranges = [optuna.distributions.CategoricalDistribution(range(size)) for size in sizes.tolist()]
    else:
        ranges = [optuna.distributions.IntDistribution(0, size - 1) for size in sizes.tolist()]
    distributions = dict(zip(names, ranges, strict=True))
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    seen = np.zeros(len(points), bool)
    while True:
        trial = study.ask(distributions)
        distances = np.abs(points - [trial.params[name] for name in names]) @ (1 / sizes)
        row = int(np.where(seen, np.inf, distances).argmin())
        seen[row] = True
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
        moved = dict(zip(names, points[row].tolist(), strict=True))
        value = float(np.log(measure(row)))
        study.add_trial(optuna.trial.create_trial(params=moved, distributions=distributions, value=value))


def kernel_tuner_search(strategy: str, space: Space, measure: Measure, seed: int) -> None:
    """A strategy that stops early is started again."""
    from kernel_tuner import interface, util
    from kernel_tuner.searchspace import Searchspace

    random.seed(seed)
    np.random.seed(seed)
    names = [f"p{at}" for at in range(len(space.levels))]
    rows = {tuple(point): row for row, point in enumerate(_positions(space).tolist())}
    values = {name: list(range(len(levels))) for name, levels in zip(names, space.levels, strict=True)}
    cache = {row: dict(zip(names, point, strict=True)) for point, row in rows.items()}
    searchspace = Searchspace(None, None, None, from_cache={"tune_params": values, "cache": cache})

    def run(points: list[list[int]], options: object) -> list[dict[str, Any]]:
        return [cache[rows[tuple(point)]] | {"time": measure(rows[tuple(point)])} for point in points]

    runner = SimpleNamespace(run=run, add_strategy_time=lambda seconds: None)
    while True:
        options = interface.Options(
            objective=["time"],
            objective_higher_is_better=[False],
            strategy_options=interface.Options(),
            budget=util.TuningBudget(),
            verbose=False,
        )
        interface.strategy_map[strategy].tune(searchspace, runner, options)


PEERS: dict[str, Callable[[Space, Measure, int], None]] = {
    "genetic": partial(kernel_tuner_search, "genetic_algorithm"),
    "greywolf": partial(kernel_tuner_search, "adaptive_tabu_greywolf"),
    "TPE": partial(optuna_search, "TPESampler"),
    "GP": partial(optuna_search, "GPSampler"),
}
