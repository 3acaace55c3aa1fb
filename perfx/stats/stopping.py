"""When a batch has been sampled enough.

Stopping at the first significant look raises false alarms, and so does stopping when the interval happens to
be narrow, since differences that chance to agree make it both narrow and wrong. So the rule is blind: it
judges precision from the sizes of the paired differences, and never sees their signs, on which alone the
verdict's test rests. The one exception is a difference so plain (`_BEYOND_DOUBT`) that all the looks
together would find it by chance only a few times in a thousand.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from perfx.core.columns import Floats
from perfx.stats.disturbance import mostly_held_up, own_times, waits_matter
from perfx.stats.intervals import median_doubt, paired_shift

Pair: TypeAlias = tuple[int, int]
"""The places in a batch of a baseline and of the point that is compared with it."""

PRECISION = 0.015
MIN_RUNS = 10
MOST_COMPARED = 4
"""Unless a batch names its pairs, so few points are a comparison, where the ratios to the first count."""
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
    waits: Mapping[int, float] = {}
    """How long each sample waited for a core, by round, where that is known."""

    def timings(self) -> tuple[Floats, Floats]:
        """The times, and the wait in each."""
        return np.array([*self.times.values()]), np.array([self.waits.get(r, np.nan) for r in self.times])

    @property
    def cost(self) -> float:
        return max(self.seconds / max(1, self.samples), 1e-5)


def next_rounds(rule: Rule, batch: Sequence[Series], pairs: Sequence[Pair] = ()) -> list[int]:
    """How many more samples each point takes before the next look.

    If the batch names its pairs, only those in doubt go on. A point that is in no pair also goes on while
    most of its samples were held up, so that they are outnumbered if the disturbance passes.
    """
    owed = [max(0, rule.min_runs - series.samples) for series in batch]
    if any(owed) or rule.fixed:
        return owed
    doubts, by_median = _doubts(rule, batch, pairs)
    unsettled = {
        place
        for place, series in enumerate(batch)
        if _room(rule, series)
        and (
            doubts[place]
            or series.seconds < _LEAST_SECONDS
            or (place in by_median and mostly_held_up(*series.timings()))
        )
    }
    if not unsettled:
        return owed
    going_on = set(range(len(batch)))
    if pairs:
        going_on = unsettled | {a for a, b in pairs if b in unsettled}
        going_on |= {b for a, b in pairs if a in unsettled and doubts[b]}
    step = math.ceil(min(batch[place].samples for place in unsettled) * _GROWTH)
    step = min(step, max(_room(rule, batch[place]) for place in unsettled))
    dearest = max(batch[place].cost for place in unsettled)
    return [
        min(step, rule.max_runs - series.samples)
        if place in going_on and series.cost <= _CHEAP * dearest
        else 0
        for place, series in enumerate(batch)
    ]


def shortfall(rule: Rule, batch: Sequence[Series], pairs: Sequence[Pair] = ()) -> list[float]:
    """Per point, the precision that it has reached if that is not enough, and else 0."""
    return [0.0] * len(batch) if rule.fixed else _doubts(rule, batch, pairs)[0]


def _doubts(rule: Rule, batch: Sequence[Series], pairs: Sequence[Pair]) -> tuple[list[float], set[int]]:
    """The shortfalls, and the places of the points that are judged by their median for want of a pair."""
    if not pairs and len(batch) <= MOST_COMPARED:
        pairs = [(0, place) for place in range(1, len(batch))]
    doubts, by_median = [0.0] * len(batch), set(range(len(batch)))
    # Every look at every pair is a chance of a false alarm, so many pairs share what a few would have each.
    beyond_doubt = _BEYOND_DOUBT if len(pairs) < MOST_COMPARED else _BEYOND_DOUBT / len(pairs)
    for pair in pairs:
        if (doubt := _ratio_doubt(rule, batch[pair[0]], batch[pair[1]], beyond_doubt)) is not None:
            for place in pair:
                doubts[place] = max(doubts[place], doubt)
                by_median.discard(place)
    for place in by_median:
        doubts[place] = median_doubt(np.array([*batch[place].times.values()] or [0.0]))
    return [doubt if doubt > rule.precision else 0.0 for doubt in doubts], by_median


def _room(rule: Rule, series: Series) -> int:
    """How many more samples the rule's limits allow."""
    return max(0, min(rule.max_runs - series.samples, int((rule.max_seconds - series.seconds) / series.cost)))


def _compared_times(baseline: Series, candidate: Series) -> list[dict[int, float]]:
    """The times that the verdict will rest on: without their waits, if those matter and are known."""
    sides = (baseline, candidate)
    timings = [series.timings() for series in sides]
    if any(waits_matter(*each) for each in timings):
        own = [times for each in timings if (times := own_times(*each)) is not None]
        if len(own) == len(sides):
            return [
                dict(zip(s.times, times.tolist(), strict=True)) for s, times in zip(sides, own, strict=True)
            ]
    return [series.times for series in sides]


def _ratio_doubt(rule: Rule, baseline: Series, candidate: Series, beyond_doubt: float) -> float | None:
    old, new = _compared_times(baseline, candidate)
    pairs = np.array([(old[number], time) for number, time in new.items() if number in old])
    if len(pairs) < MIN_RUNS or not (pairs > 0).all():
        return None
    differences = np.diff(np.log(pairs)).T
    _, [low], [high] = paired_shift(differences, beyond_doubt)
    plain = low > 0 or high < 0
    if plain and rule.stops_at_verdict:
        return 0.0
    # Each difference with both signs: twice the values, whose interval is narrower by the root of 2.
    _, [low], [high] = paired_shift(differences if plain else np.c_[differences, -differences], 0.05)
    return float(high - low) / (2 if plain else math.sqrt(2))
