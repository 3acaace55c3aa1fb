"""When a batch has been sampled enough.

Stopping at the first significant look raises false alarms, and so does stopping when the interval happens to
be narrow, since differences that chance to agree make it both narrow and wrong. So the rule is blind: it
judges precision from the sizes of the paired differences, and never sees their signs, on which alone the
verdict's test rests. The one exception is a difference so plain (`_BEYOND_DOUBT`) that all the looks
together would find it by chance only a few times in a thousand.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from perfx.stats.intervals import median_doubt, paired_shift

PRECISION = 0.015
MIN_RUNS = 10
MOST_COMPARED = 4
"""So few points are a comparison, where the ratios to the first count. Of more, each median counts."""
POINT_SECONDS = 3.0
PLAN_SECONDS = 10.0
_LEAST_SECONDS = 0.1
"""A few very short samples catch one moment of the machine, however well they agree."""
_BEYOND_DOUBT = 0.002
_GROWTH = 0.25
_CHEAP = 3
"""Points go on together while any is in doubt, so that drift hits them alike, unless this much dearer."""


@dataclass(frozen=True)
class Rule:
    min_runs: int = MIN_RUNS
    max_runs: int = 100_000
    precision: float = PRECISION
    """Half the width of a 95% interval, as a share."""
    max_seconds: float = POINT_SECONDS
    """Per point, once it has its `min_runs`."""
    stops_at_verdict: bool = True
    """Whether a verdict beyond doubt is enough, even if the ratio is not yet precise."""

    @classmethod
    def of(
        cls,
        points: int,
        min_runs: int | None,
        max_runs: int | None,
        precision: float | None,
        seconds: float | None,
    ) -> Self:
        """The rule for the options that were given. Asking for a precision allows ten times as long."""
        least = min_runs or min(MIN_RUNS, max_runs or MIN_RUNS)
        seconds = seconds or min(POINT_SECONDS, PLAN_SECONDS / points) * (10 if precision else 1)
        return cls(
            least, max(least, max_runs or cls.max_runs), precision or PRECISION, seconds, not precision
        )

    @property
    def fixed(self) -> bool:
        return self.min_runs == self.max_runs


class Series(NamedTuple):
    times: dict[int, float]
    """Of the successful samples, by round."""
    samples: int
    seconds: float
    """What its samples have cost so far."""

    @property
    def cost(self) -> float:
        return max(self.seconds / max(1, self.samples), 1e-5)


def next_rounds(rule: Rule, batch: Sequence[Series]) -> list[int]:
    """How many more samples each point takes before the next look."""
    owed = [max(0, rule.min_runs - series.samples) for series in batch]
    if any(owed) or rule.fixed:
        return owed
    open_ = [
        series
        for series, doubt in zip(batch, shortfall(rule, batch), strict=True)
        if (doubt or series.seconds < _LEAST_SECONDS) and _room(rule, series)
    ]
    if not open_:
        return owed
    step = min(math.ceil(min(s.samples for s in open_) * _GROWTH), max(_room(rule, s) for s in open_))
    dearest = max(series.cost for series in open_)
    return [min(step, rule.max_runs - s.samples) if s.cost <= _CHEAP * dearest else 0 for s in batch]


def shortfall(rule: Rule, batch: Sequence[Series]) -> list[float]:
    """Per point, the precision that it has reached if that is not enough, and else 0."""
    if rule.fixed:
        return [0.0] * len(batch)
    doubts = [median_doubt(np.array([*series.times.values()] or [0.0])) for series in batch]
    if 1 < len(batch) <= MOST_COMPARED:
        ratios = [_ratio_doubt(rule, batch[0], series) for series in batch[1:]]
        if None not in ratios:
            doubts = [ratio or 0.0 for ratio in ratios]
            doubts.insert(0, max(doubts))
    return [doubt if doubt > rule.precision else 0.0 for doubt in doubts]


def _room(rule: Rule, series: Series) -> int:
    return max(0, min(rule.max_runs - series.samples, int((rule.max_seconds - series.seconds) / series.cost)))


def _ratio_doubt(rule: Rule, baseline: Series, candidate: Series) -> float | None:
    pairs = np.array(
        [(baseline.times[r], time) for r, time in candidate.times.items() if r in baseline.times]
    )
    if len(pairs) < MIN_RUNS or not (pairs > 0).all():
        return None
    differences = np.diff(np.log(pairs)).T
    _, [low], [high] = paired_shift(differences, _BEYOND_DOUBT)
    plain = low > 0 or high < 0
    if plain and rule.stops_at_verdict:
        return 0.0
    # Each difference with both signs: twice the values, whose interval is narrower by the root of 2.
    _, [low], [high] = paired_shift(differences if plain else np.c_[differences, -differences], 0.05)
    return float(high - low) / (2 if plain else math.sqrt(2))
