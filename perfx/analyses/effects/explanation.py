"""Main and total shares of variance, interacting pairs, and each parameter's best value."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from perfx.analyses.effects.factors import RARE, Factor, factors_of
from perfx.analyses.effects.margins import by_level
from perfx.analyses.effects.pairwise import PairwiseAnalysis
from perfx.analyses.effects.shares import (
    Share,
    SumOfSquares,
    among_neighbours,
    between_groups,
    counted_share,
    is_significant,
    sampled_share,
)
from perfx.analyses.effects.surrogate import Surrogate
from perfx.core.columns import Floats, Ints, Value, coded
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.tables.scope import Scope

FEWEST_POINTS = 4
_MOST_BINS = 32
_POINTS_PER_BIN = 12
_MOST_CROSSED, _MOST_CROSSED_LEVELS = 24, 1500
_SMALLEST_PAIR = 0.001


@dataclass(frozen=True)
class Effect:
    name: str
    main: Share
    total: Share
    clear: bool
    """Whether the effect is statistically significant."""
    levels: list[Value]
    """The parameter's values. For a number that seldom repeats, these are the middles of bins."""
    typical: Floats
    """The metric at each level, adjusted for the other parameters."""
    best: Value
    """The level with the best typical value. A workload has none."""
    at_best_point: Value
    """The level at the best point. Across workloads, no point is best."""
    followers: list[str]
    tied_to: list[str]
    """The parameters that it is not independent of."""


@dataclass(frozen=True)
class Explanation:
    metric: Dimension
    version: str | None
    log: bool
    points: int
    complete: bool
    """Whether the totals are counted from neighbouring points, and not taken from a model."""
    noise: float | None
    """The share of variance that repeats show to be noise."""
    unexplained: float | None
    """The share that the model misses, where there is one."""
    effects: list[Effect]
    pairs: list[tuple[str, str, Share]]
    notes: list[str] = field(default_factory=list)


def explanation_of(scope: Scope, *, log: bool | None = None) -> Explanation:
    """`log` defaults to true where every value is positive."""
    return scope.remember(("explain", log), lambda: _explain(scope, log))


def _explain(scope: Scope, log: bool | None) -> Explanation:
    table, metric, rows, notes = scope
    values = table.numbers(metric)[rows]
    if len(rows) < FEWEST_POINTS:
        raise PerfxError(
            f"Telling what matters takes at least {FEWEST_POINTS} points in one environment, and there "
            f"{'is' if len(rows) == 1 else 'are'} {len(rows)}. `perfx compare` judges two."
        )
    if np.ptp(values) <= 1e-12 * np.abs(values).max():
        raise PerfxError(f"{metric} is the same at every point, so there is nothing to explain.")
    if log and values.min() <= 0:
        raise PerfxError(f"{metric} is not always above zero, so it has no logarithm. Use the linear scale.")
    log = bool(values.min() > 0) if log is None else log
    names = table.experiment.parameter_names
    whole = len(rows) == len(table)
    factors, labels = factors_of({n: coded(table.column(n) if whole else table.take(n, rows)) for n in names})
    if not factors:
        raise PerfxError("No parameter has values that repeat or form a range, so none can be judged.")
    if labels:
        notes = [*notes, f"Left out, since no value repeats: {', '.join(labels[:8])}."]

    scaled = np.log(values) if log else values
    noise = _noise(scope, 1.0 if log else values)
    analysis = _VarianceAnalysis(factors, scaled - scaled.mean(), noise)
    dimension = table.dimension(metric)
    sign = {"lower": 1, "higher": -1, None: 0}[dimension.better]
    workloads = [name for name in table.workloads if np.ptp(coded(table.take(name, rows)).codes)]
    if workloads:
        notes = [*notes, f"The points differ in workload ({', '.join(workloads)}), so none of them is best."]
    effects, best_point = [], np.argmin(sign * values)
    for place, factor in enumerate(factors):
        levels, typical = analysis.binned[place].levels, analysis.profile(place) + scaled.mean()
        ranked = np.where([level == RARE for level in levels], np.inf, sign * typical)
        is_workload = any(name in workloads for name in (factor.name, *factor.followers))
        effect = Effect(
            factor.name,
            analysis.main(place),
            analysis.total(place),
            analysis.clear(place),
            levels,
            np.exp(typical) if log else typical,
            levels[ranked.argmin()] if sign and not is_workload else None,
            factor.levels[factor.codes[best_point]] if sign and not workloads else None,
            factor.followers,
            [factors[other].name for other in analysis.tied_to(place)],
        )
        effects.append(effect)
    effects.sort(key=lambda effect: (-effect.main.value, -effect.total.value))
    pairs = [
        (factors[i].name, factors[j].name, s) for (i, j), s in analysis.pairs() if s.value >= _SMALLEST_PAIR
    ]
    if len(factors) > len(rows) / 2:
        notes = [*notes, f"{counted(len(rows), 'point')} are few for {len(factors)} parameters."]
    return Explanation(
        dimension,
        scope.version,
        log,
        len(rows),
        analysis.complete,
        None if noise is None else min(1.0, noise.amount / noise.freedom / float(scaled.var())),
        None if analysis.complete else analysis.surrogate.unexplained,
        effects,
        sorted(pairs, key=lambda pair: -pair[2].value),
        notes,
    )


def _noise(scope: Scope, size: Floats | float) -> SumOfSquares | None:
    """Estimate the variance of a point's value, as amount over freedom, if most points have repeats."""
    table, metric, rows, _ = scope
    if not table.has_spread(metric):
        return None
    measurements = table.measurements(metric, None if len(rows) == len(table) else rows)
    counts = measurements.size()
    variances = (measurements.spread("mean") * size) ** 2 / counts
    known = np.isfinite(variances) & (counts > 1)
    if np.count_nonzero(known) * 2 < len(rows):
        return None
    freedom = int((counts[known] - 1).sum())
    return SumOfSquares(float(variances[known].mean()) * freedom, freedom)


class _VarianceAnalysis:
    """The shares of variance of `y`, which has mean 0. A `place` is a position in `factors`."""

    def __init__(self, factors: Sequence[Factor], y: Floats, noise: SumOfSquares | None) -> None:
        self.factors, self.y, self.noise = factors, y, noise
        self.whole = float(y @ y)
        self.variance = noise.amount / noise.freedom if noise else 0.0
        self.neighbours = among_neighbours(factors, y)
        self.complete = len(self.neighbours) == len(factors)
        self.binned = [f if place in self.neighbours else _binned(f) for place, f in enumerate(factors)]
        levels = by_level(self.binned, y)
        self.mains = [between_groups(totals) for totals in levels]
        self.totals = [self._total(place) for place in range(len(factors))]
        self.crossed = self._strongest()
        chosen = [self.binned[place] for place in self.crossed]
        own = [levels[place] for place in self.crossed]
        self.pairwise = PairwiseAnalysis(chosen, y, own, complete=self.complete) if chosen else None
        self.adjusted = (
            dict(zip(self.crossed, self.pairwise.adjusted(), strict=True)) if self.pairwise else {}
        )

    @cached_property
    def surrogate(self) -> Surrogate:
        return Surrogate(self.factors, self.y)

    def main(self, place: int) -> Share:
        if place in self.neighbours:
            return counted_share(self.mains[place], self.whole, self.variance)
        codes = self.binned[place].codes
        return sampled_share(_means(codes, self.y)[codes], self.y, self.mains[place].freedom)

    def total(self, place: int) -> Share:
        """The total share of an independent factor is at least its main share, whatever the model says."""
        total, main = self.totals[place], self.main(place)
        if place in self.neighbours or self.tied_to(place):
            return total
        return Share(*map(max, total, main))

    def profile(self, place: int) -> Floats:
        return self.adjusted[place] if place in self.adjusted else _means(self.binned[place].codes, self.y)

    def clear(self, place: int) -> bool:
        main, tests = self.mains[place], len(self.factors)
        if place in self.neighbours and self.noise:
            return any(is_significant(part, self.noise, tests * 2) for part in (main, self.neighbours[place]))
        if tests == 1 or (place not in self.neighbours and self.totals[place].value > 0):
            return True
        if place in self.neighbours and place in self.crossed:
            against = self._remainder
            shared = (s for pair, s in self._interactions.items() if place in pair)
            return is_significant(main, against, tests) or any(
                is_significant(s, against, tests**2) for s in shared
            )
        return is_significant(
            main, SumOfSquares(self.whole - main.amount, len(self.y) - 1 - main.freedom), tests
        )

    def tied_to(self, place: int) -> list[int]:
        if not self.pairwise or place not in self.crossed:
            return []
        own = self.crossed.index(place)
        return [other for i, other in enumerate(self.crossed) if i != own and self.pairwise.dependent(own, i)]

    def pairs(self) -> list[tuple[Sequence[int], Share]]:
        if self.complete:
            return [
                (pair, counted_share(s, self.whole, self.variance)) for pair, s in self._interactions.items()
            ]
        model = self.surrogate
        pairs = {pair for pair in map(model.factors_in, model.terms) if len(pair) == 2}
        return [(sorted(pair), sampled_share(model.loss_without_pair(pair), model.y)) for pair in pairs]

    @cached_property
    def _interactions(self) -> dict[tuple[int, int], SumOfSquares]:
        found = self.pairwise.interactions if self.pairwise else {}
        return {(self.crossed[i], self.crossed[j]): squares for (i, j), squares in found.items()}

    @cached_property
    def _remainder(self) -> SumOfSquares:
        """With no repeats, what the main effects leave stands in for noise."""
        explained = (
            self.pairwise.additive_squares(range(len(self.crossed))) if self.pairwise else SumOfSquares(0, 0)
        )
        return SumOfSquares(self.whole - explained.amount, len(self.y) - 1 - explained.freedom)

    def _total(self, place: int) -> Share:
        if place in self.neighbours:
            return counted_share(self.neighbours[place], self.whole, self.variance)
        model = self.surrogate
        return sampled_share(model.loss_without(place), model.y, extra=model.unexplained)

    def _strongest(self) -> list[int]:
        """Return the strongest factors, as many as the points can tell apart."""
        order = sorted(
            range(len(self.factors)), key=lambda i: (-self.totals[i].value, -self.mains[i].amount)
        )[:_MOST_CROSSED]
        room = min(_MOST_CROSSED_LEVELS, len(self.y) * (2 if self.complete else 1 / 4))
        sizes = np.cumsum([self.binned[place].size for place in order])
        return sorted(order[: np.count_nonzero(sizes <= room)])


def _means(codes: Ints, y: Floats) -> Floats:
    return np.asarray(np.bincount(codes, y) / np.bincount(codes))


def _binned(factor: Factor) -> Factor:
    """Put a number that has too many values to judge one by one into bins of about equal counts."""
    count = len(factor.codes)
    bins = max(3, min(_MOST_BINS, count // _POINTS_PER_BIN))
    if not factor.numeric or factor.size <= max(bins, min(count // 4, _MOST_BINS * 2)):
        return factor
    counts = np.bincount(factor.codes)
    place = ((np.cumsum(counts) - counts / 2) * bins // count).astype(int)
    _, starts, of_level, sizes = np.unique(place, return_index=True, return_inverse=True, return_counts=True)
    return Factor(factor.name, of_level[factor.codes], [factor.levels[i] for i in starts + sizes // 2])
