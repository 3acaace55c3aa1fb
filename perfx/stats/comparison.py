"""Is the candidate faster than the baseline? A ratio, its interval, a verdict, and the reasons for doubt."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal, TypeAlias

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Mask, Value
from perfx.core.dimension import Direction
from perfx.core.records import Run
from perfx.core.run_table import RunTable, environment_of
from perfx.core.uid import id_text
from perfx.stats.intervals import (
    FEWEST_SAMPLES,
    Shift,
    paired_shift,
    unpaired_shift,
    welch_shift,
    widening,
)
from perfx.stats.log_samples import LogSamples, Side, batches_of
from perfx.stats.student import ALPHA

Verdict: TypeAlias = Literal["faster", "slower", "same", "unclear"]

TOLERANCE = 0.01
_ROWS_AT_ONCE = 4096
_PAIRED_ROWS_AT_ONCE = 256

NOT_INTERLEAVED = (
    "The samples were not interleaved, so a change in the machine's state can pass for a difference."
)
FROM_SUMMARY = "A source gave a summary and no samples, so the interval assumes normal noise."
NOT_POSITIVE = "Some samples are zero or less, so their ratio has no interval."
ONE_SHELL = "Only one side ran under a shell, whose start is part of its time."


@dataclass(frozen=True)
class Comparison:
    baseline: str
    """A UID, as is `candidate`."""
    candidate: str
    ratio: float | None
    """Candidate / baseline."""
    low: float | None
    high: float | None
    verdict: Verdict
    """`faster` means better, also of a metric where higher is."""
    baseline_value: float | None = None
    """The median, as is `candidate_value`."""
    candidate_value: float | None = None
    baseline_n: int = 0
    candidate_n: int = 0
    paired: bool = False
    needs: int | None = None
    """If unclear: about how many more samples a side would settle it."""
    caveats: tuple[str, ...] = ()
    parameters: dict[str, Value] = field(default_factory=dict)
    """The candidate's."""
    baseline_run: str = ""
    """A run's id, as is `candidate_run`."""
    candidate_run: str = ""
    baseline_version: str = ""
    """A version's id, as is `candidate_version`. Empty where the run has none."""
    candidate_version: str = ""


def compare_runs(
    baseline: Run,
    candidate: Run,
    metric: str = "time",
    better: Direction = "lower",
    tolerance: float = TOLERANCE,
) -> Comparison:
    return compare_with(baseline, [candidate], metric, better, tolerance)[0]


def compare_with(
    baseline: Run,
    candidates: Sequence[Run],
    metric: str = "time",
    better: Direction = "lower",
    tolerance: float = TOLERANCE,
) -> list[Comparison]:
    """Each candidate against the baseline, with intervals that are widened for their number."""
    runs, count = RunTable.of([baseline, *candidates]), len(candidates)
    pairs = Pairs(Side(runs, np.zeros(count, int)), Side(runs, np.arange(count) + 1), metric)
    return pairs.comparisons(better, tolerance)


def differs(
    ratio: Floats | float, low: Floats | float, high: Floats | float, tolerance: float = TOLERANCE
) -> Mask:
    """A difference must be both certain and, as far as is known, large enough to matter."""
    certain = np.greater(low, 1) | np.less(high, 1)
    return np.asarray(certain & (np.abs(ratio - 1) >= tolerance) & ~_within(low, high, tolerance))


def _within(low: Floats | float, high: Floats | float, tolerance: float) -> Mask | bool:
    return (1 - tolerance <= low) & (high <= 1 + tolerance)


def verdict_of(ratio: float, low: float, high: float, better: Direction, tolerance: float) -> Verdict:
    if _within(low, high, tolerance):
        return "same"
    if not differs(ratio, low, high, tolerance):
        return "unclear"
    return "faster" if (ratio < 1) == (better == "lower") else "slower"


class Pairs:
    """Each run of one side against the run at its place in the other."""

    def __init__(self, baseline: Side, candidate: Side, metric: str) -> None:
        with np.errstate(all="ignore"):
            self._a, self._b = a, b = LogSamples(baseline, metric), LogSamples(candidate, metric)
        self._count = count = len(baseline.rows)
        self._positive = a.positive & b.positive
        self._summarised = ((a.counts == 0) | (b.counts == 0)) & (a.medians > 0) & (b.medians > 0)
        batches = Coded.concat([batches_of(*baseline), batches_of(*candidate)])
        self._interleaved = batches[:count].where(bool) & (batches.codes[:count] == batches.codes[count:])
        self._unpaired = self._positive & (a.counts > 0) & (b.counts > 0)
        self._differences: dict[int, list[float]] = {}
        """For each pair whose rounds were interleaved, the difference of logarithms in each round."""
        for row in np.flatnonzero(self._unpaired & self._interleaved).tolist():
            first, second = a.by_round(row), b.by_round(row)
            common = [second[number] - log for number, log in first.items() if number in second]
            if len(common) >= min(len(first), len(second)) / 2:
                self._differences[row] = common
                self._unpaired[row] = False

    def each_alone(self) -> Floats:
        """The ratios, their lows and their highs, as if each pair were the only one compared."""
        return np.exp(self._alone)

    @cached_property
    def _alone(self) -> Floats:
        return self._shifts(ALPHA)

    def comparisons(self, better: Direction, tolerance: float) -> list[Comparison]:
        """With Bonferroni's correction: all the intervals hold together, with 95% confidence."""
        a, b = self._a, self._b
        alpha = ALPHA / max(1, self._count)
        results = []
        for row, (ratio, low, high) in enumerate(np.exp(self._shifts(alpha)).T.tolist()):
            verdict = verdict_of(ratio, low, high, better, tolerance)
            fewest = int(min(a.sizes[row], b.sizes[row]))
            needs = _needs(ratio, low, high, fewest, tolerance, alpha) if verdict == "unclear" else None
            old, new = a.rows[row], b.rows[row]
            results.append(
                Comparison(
                    baseline=id_text(a.runs.uid[old]),
                    candidate=id_text(b.runs.uid[new]),
                    ratio=_known(ratio),
                    low=_known(low),
                    high=_known(high),
                    verdict=verdict,
                    baseline_value=_known(a.medians[row]),
                    candidate_value=_known(b.medians[row]),
                    baseline_n=int(a.sizes[row]),
                    candidate_n=int(b.sizes[row]),
                    paired=row in self._differences,
                    needs=needs,
                    caveats=self._caveats(row),
                    parameters=b.parameters(row),
                    baseline_run=id_text(a.runs.id[old]),
                    candidate_run=id_text(b.runs.id[new]),
                    baseline_version=str(a.runs.version.at(old)),
                    candidate_version=str(b.runs.version.at(new)),
                )
            )
        return results

    def geometric_mean(
        self, better: Direction, tolerance: float, among: Ints | None = None
    ) -> Comparison | None:
        """Over the given pairs, or all, that have a ratio. Its interval takes their errors as independent."""
        shifts = self._alone if among is None else self._alone[:, among]
        estimate, low, high = shifts[:, ~np.isnan(shifts[0])]
        if not len(estimate):
            return None
        below, above = (np.linalg.norm(end - estimate) / len(estimate) for end in (low, high))
        ratio, least, most = np.exp(estimate.mean() + np.array([0, -below, above])).tolist()
        verdict = verdict_of(ratio, least, most, better, tolerance)
        return Comparison("", "", ratio, _known(least), _known(most), verdict)

    def _shifts(self, alpha: float) -> Floats:
        """A column per pair: the estimate, low and high, as logarithms."""
        a, b = self._a, self._b
        shifts = np.full((len(Shift._fields), self._count), np.nan)
        equally_long: dict[int, list[int]] = defaultdict(list)
        for row, differences in self._differences.items():
            equally_long[len(differences)].append(row)
        for alike in equally_long.values():
            for rows in _in_pieces(np.array(alike), _PAIRED_ROWS_AT_ONCE):
                shifts[:, rows] = paired_shift(np.array([self._differences[row] for row in rows]), alpha)
        shapes = a.counts * (b.counts.max(initial=0) + 1) + b.counts
        for shape in np.unique(shapes[self._unpaired]):
            for rows in _in_pieces(np.flatnonzero(self._unpaired & (shapes == shape)), _ROWS_AT_ONCE):
                shifts[:, rows] = unpaired_shift(a.matrix(rows), b.matrix(rows), alpha)
        if (summarised := self._summarised).any():
            first, second = (tuple(moment[summarised] for moment in side.moments) for side in (a, b))
            shifts[:, summarised] = welch_shift(first, second, alpha)
        # Where the samples give no interval, the estimate is simply that of the medians shown beside it.
        plain = np.isnan(shifts[1]) & (a.medians > 0) & (b.medians > 0)
        shifts[0, plain] = np.log(b.medians[plain] / a.medians[plain])
        return shifts

    def _caveats(self, row: int) -> tuple[str, ...]:
        a, b = self._a, self._b
        caveats = {
            NOT_INTERLEAVED: not self._interleaved[row],
            _environments(a.runs.environment.at(a.rows[row]), b.runs.environment.at(b.rows[row])): True,
            FROM_SUMMARY: self._summarised[row],
            NOT_POSITIVE: not self._positive[row],
            ONE_SHELL: a.shell[row] != b.shell[row],
        }
        return tuple(text for text, applies in caveats.items() if applies and text)


def _in_pieces(rows: Ints, most: int) -> list[Ints]:
    return np.array_split(rows, len(rows) // (most + 1) + 1)


@cache
def _environments(first: str, second: str) -> str:
    a, b = environment_of(first), environment_of(second)
    differing = [fact for fact in a | b if a.get(fact) != b.get(fact)]
    if "host" in differing:
        return f"They ran on different machines: {a.get('host', 'unknown')} and {b.get('host', 'unknown')}."
    if "machine" in differing and "machine" in a and "machine" in b:
        return f"They ran on different machines, which are both called {a.get('host', 'unknown')}."
    return f"Their environments differ in {', '.join(differing)}." if differing else ""


def _known(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _needs(ratio: float, low: float, high: float, samples: int, tolerance: float, alpha: float) -> int | None:
    """An interval narrows with the square root of the count, until it clears 1 or fits in the tolerance."""
    if samples < FEWEST_SAMPLES:
        return FEWEST_SAMPLES - samples if samples else None
    if not 0 < low <= high < math.inf:
        return None
    change = abs(math.log(ratio))
    room = change if change >= tolerance else max(tolerance - change, tolerance / 4)
    if not room:
        return None
    reach = math.log(high / low) / 2 / widening(samples, alpha)
    # Two more make up for the widening that is left at the count that it comes to.
    return max(1, math.ceil(min(samples * ((reach / room) ** 2 - 1) + 2, 1e9)))


def rank_agreement(first: Floats, second: Floats) -> float | None:
    """The share of pairs of points that both sides put in the same order."""
    step = len(first) // 1000 + 1  # A thousand points say it well enough, and the pairs grow as the square.
    orders = np.prod([np.sign(side[::step, None] - side[::step]) for side in (first, second)], axis=0)
    decided = np.count_nonzero(np.abs(orders) == 1)
    return float(np.count_nonzero(orders == 1) / decided) if decided else None
