"""What results from other machines and versions suggest, and how far to believe them here."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from perfx.analyses.search.features import Features
from perfx.analyses.search.gaussian_process import GaussianProcess
from perfx.analyses.search.scores import doubled_ranks, log_sizes, standardised
from perfx.analyses.search.space import Space
from perfx.core.columns import Floats, Ints

_FAVOURITES = 200
_FITTING_STEPS = 12
_FEWEST_TO_JUDGE = 6
_EVIDENCE = 1.5
"""A source counts once its rank correlation with the costs here is this many standard errors above zero."""
Trend: TypeAlias = Callable[[Ints], Floats | float]


class Recorded(NamedTuple):
    """The results of one other environment or version, at some of the space's points."""

    points: Ints
    costs: Floats
    """Lower is better, and NaN is a failure. At least one point succeeded."""


class Transfer:
    """Without sources it has no favourites, trusts nothing and predicts no trend."""

    def __init__(self, space: Space, sources: Sequence[Recorded], random: np.random.Generator) -> None:
        self._sources = [_Source(space, source, random) for source in sources]
        self.favourites: Ints = np.concatenate([space.pool[:0], *(each.favourites for each in self._sources)])
        """The best points of each source."""

    def predict(self, points: Ints, weights: Floats | None = None) -> Floats:
        """The sources' weighted mean at each point. Lower is better. By default they count alike."""
        weights = np.ones(len(self._sources)) if weights is None else weights
        total = np.zeros(len(points))
        for source, weight in zip(self._sources, weights.tolist(), strict=True):
            if weight:
                total += weight * source.predict(points)
        return np.asarray(total / weights.sum())

    def trust(self, points: Ints, scores: Floats) -> Floats:
        """A weight for each source: how clearly it orders the points that were measured here. 0 for none."""
        if len(points) < _FEWEST_TO_JUDGE:
            return np.zeros(len(self._sources))
        ranks = _ranks(scores)
        products = np.array([_ranks(source.predict(points)) @ ranks for source in self._sources])
        return np.asarray(np.maximum(products / len(ranks) - _EVIDENCE / np.sqrt(len(ranks) - 1), 0))

    def trend(self, points: Ints, scores: Floats, trust: Floats) -> Trend:
        """What the trusted sources predict of the scores, fitted to the points that were measured here."""
        if not trust.any():
            return lambda others: 0.0
        slope, level = np.polyfit(self.predict(points, trust), scores, 1).tolist()
        return lambda others: level + max(slope, 0) * self.predict(others, trust)


class _Source:
    def __init__(self, space: Space, recorded: Recorded, random: np.random.Generator) -> None:
        self._space, self._random = space, random
        order = np.argsort(keys := space.keys(recorded.points))
        self._keys, self._points, costs = keys[order], recorded.points[order], recorded.costs[order]
        worked = np.isfinite(costs)
        self._scores = standardised(log_sizes(np.where(worked, costs, costs[worked].max())))
        self.favourites = self._points[np.argsort(self._scores, kind="stable")[:_FAVOURITES]]

    def predict(self, points: Ints) -> Floats:
        """The recorded score, or a cautious guess for a point that the source lacks."""
        keys = self._space.keys(points)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        scores: Floats = self._scores[places]
        if (lacking := self._keys[places] != keys).any():
            mean, deviation = self._model.predict(points[lacking])
            scores[lacking] = mean + deviation / 2
        return scores

    @cached_property
    def _model(self) -> GaussianProcess:
        model = GaussianProcess(Features(self._space), self._random)
        model.fit(self._points, self._scores, _FITTING_STEPS)
        return model


def _ranks(values: Floats) -> Floats:
    """Standardised ranks, with ties sharing theirs."""
    return standardised(doubled_ranks(values))
