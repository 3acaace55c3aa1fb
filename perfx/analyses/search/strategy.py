"""The search: ask for a point, and tell what it cost."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtr
from threadpoolctl import ThreadpoolController

from perfx.analyses.search.features import Features
from perfx.analyses.search.gaussian_process import GaussianProcess
from perfx.analyses.search.promise import Promise
from perfx.analyses.search.results import Results
from perfx.analyses.search.scores import standardised, transformed_costs
from perfx.analyses.search.space import Space
from perfx.analyses.search.suggestions import Suggestions
from perfx.analyses.search.transfer import Recorded, Transfer, Trend
from perfx.core.columns import Floats, Ints, Mask

_FIRST_RANDOM, _PARAMETERS_PER_RANDOM = 3, 16
_RANDOM_CANDIDATES = 300
_LEADERS, _ALIKE = 8, 0.6
_CLIMBS, _CLIMBERS = 3, 4
_PATIENCE = 10
_SHUN_AFTER, _SHUNNED = 25, 12


class Search:
    """Bayesian optimisation by expected improvement. No point is proposed twice, or after it was told."""

    def __init__(self, space: Space, seed: int, sources: Sequence[Recorded] = ()) -> None:
        """`sources` are results of the first objective from elsewhere."""
        self._space, self._random = space, np.random.default_rng(seed)
        # With a generator of their own, sources that are never trusted hardly change the search's course.
        self._transfer = Transfer(space, sources, self._random.spawn(1)[0])
        self._promise = Promise(space)
        self._results = Results()
        self._suggestions = Suggestions(self._transfer, self._results)
        self._taken: set[int] = set()
        self._pending: dict[int, Ints] = {}
        self._threads = ThreadpoolController()
        self._first_random = _FIRST_RANDOM + len(space.levels) // _PARAMETERS_PER_RANDOM

    def tell(self, point: Ints, costs: Floats) -> None:
        """Record a point's cost for each objective. Lower is better, and NaN says that the point failed."""
        key = int(self._space.keys(point[None])[0])
        self._taken.add(key)
        self._pending.pop(key, None)
        if not np.isfinite(costs).all():
            self._results.failed.append(point)
        elif point in self._suggestions:
            self._suggestions.set_aside(point, costs)
        else:
            self._results.add_success(point, costs)

    def ask(self) -> Ints | None:
        """Propose a point unlike those still being measured, or None once the space is exhausted."""
        # More threads are slower on matrices this small, and would still spin while the point runs.
        with self._threads.limit(limits=1):
            if (point := self._suggestions.suggest(self._untaken)) is None:
                point = self._own_choice()
        if point is not None:
            key = int(self._space.keys(point[None])[0])
            self._taken.add(key)
            self._pending[key] = point
        return point

    def _own_choice(self) -> Ints | None:
        if self._space.opening is not None and len(opening := self._untaken(self._space.opening)):
            return np.asarray(opening[0])
        if not len(candidates := self._random_points()):
            return None
        self._suggestions.admit_if_due()
        if self._results.succeeded and len(self._results) >= self._first_random and len(candidates) > 1:
            return self.choose(candidates)
        # With Gumbel's noise, each candidate wins in proportion to its odds.
        chances = self._promise.of(candidates) + self._random.gumbel(size=len(candidates))
        return np.asarray(candidates[chances.argmax()])

    def exhausted(self) -> bool:
        return not len(self._random_points())

    @cached_property
    def _models(self) -> tuple[GaussianProcess, GaussianProcess]:
        """The model of the cost, and the model of failure."""
        features = Features(self._space)
        return GaussianProcess(features, self._random), GaussianProcess(features, self._random)

    def _random_points(self) -> Ints:
        """Return random points that have not been proposed or told."""
        space, pool = self._space, self._space.pool
        if len(pool) > _RANDOM_CANDIDATES:
            sample = self._untaken(pool[self._random.integers(len(pool), size=_RANDOM_CANDIDATES)])
            if len(sample) > 1:
                return sample
        left = self._untaken(pool)
        if not len(left) and space.rule:  # The sample is used up, but the space goes on.
            told = self._results.succeeded + self._results.failed
            left = self._untaken(space.neighbours(self._random.permutation(told)[:50]))
        return left[self._random.permutation(len(left))[:_RANDOM_CANDIDATES]]

    def _untaken(self, points: Ints) -> Ints:
        free: Mask = np.array([key not in self._taken for key in self._space.keys(points).tolist()], bool)
        return points[free]

    def choose(self, candidates: Ints) -> Ints:
        """Choose among the candidates, the leaders' neighbours, and a climb from the most promising."""
        succeeded, scores = np.array(self._results.succeeded), self._scores()
        trust = self._transfer.trust(succeeded, scores)
        acquisition = self._acquisition(succeeded, scores, self._transfer.trend(succeeded, scores, trust))
        nearby = self._space.neighbours(self._leaders(succeeded[np.argsort(scores, kind="stable")]))
        if trust.any():
            nearby = np.concatenate([nearby, self._transfer.favourites])
        candidates = np.concatenate([candidates, self._untaken(nearby)])
        gains = acquisition(candidates)
        for _ in range(_CLIMBS):
            further = self._untaken(self._space.neighbours(candidates[np.argsort(-gains)[:_CLIMBERS]]))
            candidates, gains = np.concatenate([candidates, further]), np.r_[gains, acquisition(further)]
        best: Ints = candidates[gains.argmax()]
        return best

    def _leaders(self, ranked: Ints) -> Ints:
        """Return good points, each unlike those before it, so that they stand for different valleys."""
        ranked = ranked[: 8 * _LEADERS]
        correlations, kept = self._models[0].correlation_between(ranked, ranked), [0]
        for place in range(1, len(ranked)):
            if len(kept) < _LEADERS and correlations[place, kept].max() < _ALIKE:
                kept.append(place)
        return ranked[kept]

    def _scores(self) -> Floats:
        """Several objectives are weighed anew each time, as in Knowles's ParEGO, which walks the frontier."""
        scores = np.array([transformed_costs(costs) for costs in np.array(self._results.costs).T])
        weights = self._random.dirichlet(np.ones(len(scores)))
        weighted = (scores - scores.min(axis=1, keepdims=True)) * weights[:, None]
        return standardised(weighted.max(axis=0) + 0.05 * weighted.sum(axis=0))

    @property
    def _is_odd_step(self) -> bool:
        return (len(self._taken) - len(self._suggestions)) % 2 == 1

    def _detour(self, succeeded: Ints, scores: Floats) -> tuple[int, int] | None:
        """Every other step of a stalled search must give some parameter a level that the best point lacks.

        The model's confidence is local, so it would otherwise polish one valley for ever.
        """
        best = int(scores.argmin())
        if len(scores) - 1 - best <= _PATIENCE or self._is_odd_step:
            return None
        others = np.array([len(levels) - 1 for levels in self._space.levels])
        parameter = int(self._random.choice(len(others), p=others / others.sum()))
        step = 1 + int(self._random.integers(others[parameter]))
        return parameter, (int(succeeded[best, parameter]) + step) % int(others[parameter] + 1)

    def _acquisition(self, succeeded: Ints, scores: Floats, trend: Trend) -> Callable[[Ints], Floats]:
        """Return the expected improvement, lowered where failure is likely or a like point is pending.

        The model learns only what the trend leaves over.
        """
        cost, failure = self._models
        failed, pending = self._results.failed, np.array(list(self._pending.values()))
        cost.fit(succeeded, scores - trend(succeeded), _steps(len(succeeded)))
        if failed:
            outcomes = np.r_[np.ones(len(failed)), -np.ones(len(succeeded))]
            failure.fit(np.concatenate([failed, succeeded]), outcomes, _steps(len(outcomes)))
        detour = self._detour(succeeded, scores)
        # The steps between detours keep their distance from the best points, to look for another valley.
        shunning = len(succeeded) > _SHUN_AFTER and self._is_odd_step
        shunned = succeeded[np.argsort(scores, kind="stable")[:_SHUNNED]]

        def acquisition(points: Ints) -> Floats:
            mean, deviation = cost.predict(points)
            lead = (scores.min() - mean - trend(points)) / deviation
            gain: Floats = deviation * (lead * ndtr(lead) + np.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi))
            gain *= self._promise.leaning(points, succeeded[scores.argmin()])
            if failed:
                mean, deviation = failure.predict(points)
                gain *= ndtr(-mean / deviation) ** 3
            if len(pending):
                gain *= (1 - cost.correlation_between(points, pending)).prod(axis=1)
            if shunning:
                gain *= (1 - cost.correlation_between(points, shunned).max(axis=1)) ** 2
            if detour:
                parameter, level = detour
                gain[points[:, parameter] != level] *= 1e-9  # These count only if no point has the level.
            return gain

        return acquisition


def _steps(points: int) -> int:
    """How many steps a model takes at each fit. They cost more, and matter less, as the points grow."""
    return 4 if points < 30 else 2 if points < 60 else 1
