"""Is the candidate faster than the baseline? A ratio, its interval, a verdict, and the reasons for doubt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeAlias

import numpy as np

from perfx.core.columns import Floats, Ints, Mask, Value
from perfx.core.dimension import STANDARD_METRICS, Dimension, Direction
from perfx.core.records import Run
from perfx.core.run_table import RunTable, environment_of
from perfx.core.uid import id_text
from perfx.stats.estimates import Estimator, Ratios, normal_quantile
from perfx.stats.intervals import FEWEST_SAMPLES, widening
from perfx.stats.log_samples import Side
from perfx.stats.student import ALPHA

Verdict: TypeAlias = Literal["faster", "slower", "same", "unclear"]

TOLERANCE = 0.01
_TIME = STANDARD_METRICS["time"]

NOT_INTERLEAVED = (
    "The samples were not interleaved, so the interval also allows for how much whole runs differ."
)
WAITS_TAKEN_OFF = (
    "Other programs held up some samples, so the times compared are less their waits for a core."
)
SPOILT = "Other programs held up a run by an unknown amount, so there is no interval."
FROM_SUMMARY = "A source gave a summary and no samples, so the interval assumes normal noise."
ONE_SHELL = "Only one side ran under a shell, whose start is part of its time."


@dataclass(frozen=True)
class Comparison:
    baseline: str
    """A UID, as is `candidate`."""
    candidate: str
    ratio: float | None
    """`candidate_value / baseline_value`. Above 1 is a rise, also from below zero. From zero, it is None."""
    low: float | None
    high: float | None
    """The ends are None where there is no interval."""
    verdict: Verdict
    """`faster` means better, also of a metric where higher is."""
    baseline_value: float | None = None
    """The median, less the waits for a core if a caveat says so."""
    candidate_value: float | None = None
    """The median too, unless pairing the rounds shows a different change: then the baseline's, so changed."""
    baseline_n: int = 0
    candidate_n: int = 0
    paired: bool = False
    exact: bool = False
    """Whether the values are known without error, as sizes are."""
    needs: int | None = None
    """If unclear: about how many more samples a side would settle it. None if no number would."""
    caveats: tuple[str, ...] = ()
    parameters: dict[str, Value] = field(default_factory=dict)
    """The candidate's."""
    baseline_run: str = ""
    """A run's id, as is `candidate_run`."""
    candidate_run: str = ""
    baseline_version: str = ""
    """A version's id, as is `candidate_version`. Empty where the run has none."""
    candidate_version: str = ""

    def worsening(self, better: Direction) -> float | None:
        """The share by which the candidate is worse: negative if it is better, and infinite from zero.

        Where higher is better, half the value is 100% worse, as twice the time is.
        """
        ratio, old, new = self.ratio, self.baseline_value, self.candidate_value
        if ratio is None:
            if old != 0 or not new:
                return None
            return math.inf if (new > 0) == (better == "lower") else -math.inf
        if better == "lower":
            return ratio - 1
        if old is not None and old < 0:
            return 1 - ratio
        return 1 / ratio - 1 if ratio > 0 else math.inf


def compare_runs(
    baseline: Run,
    candidate: Run,
    metric: Dimension = _TIME,
    better: Direction = "lower",
    tolerance: float = TOLERANCE,
) -> Comparison:
    return compare_with(baseline, [candidate], metric, better, tolerance)[0]


def compare_with(
    baseline: Run,
    candidates: Sequence[Run],
    metric: Dimension = _TIME,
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

    def __init__(self, baseline: Side, candidate: Side, metric: Dimension) -> None:
        self._estimator = Estimator(baseline, candidate, metric)
        self._shifts: dict[float, Floats] = {}

    def each_alone(self) -> Ratios:
        """The ratios and their intervals, as if each pair were the only one compared."""
        return self._estimator.ratios(ALPHA)

    def comparisons(self, better: Direction, tolerance: float, alpha: float = ALPHA) -> list[Comparison]:
        """With Bonferroni's correction: `alpha` is the chance that any of the intervals misses."""
        estimator = self._estimator
        a, b = estimator.a, estimator.b
        alpha /= max(1, estimator.count)
        results = []
        for row, (ratio, low, high) in enumerate(np.transpose(estimator.ratios(alpha)).tolist()):
            verdict = verdict_of(ratio, low, high, better, tolerance)
            needs = None
            if verdict == "unclear" and not estimator.spoilt[row]:
                fixed_reach = normal_quantile(alpha) * float(estimator.between_runs[row])
                needs = _needs(ratio, low, high, int(estimator.fewest[row]), fixed_reach, tolerance, alpha)
            old, new = a.rows[row], b.rows[row]
            before, after = float(a.medians[row]), float(b.medians[row])
            if row in estimator.differences and before:
                changed = before + (ratio - 1) * abs(before)
                after = after if math.isclose(after, changed) else changed
            results.append(
                Comparison(
                    baseline=id_text(a.runs.uid[old]),
                    candidate=id_text(b.runs.uid[new]),
                    ratio=_known(ratio),
                    low=_known(low),
                    high=_known(high),
                    verdict=verdict,
                    baseline_value=_known(before),
                    candidate_value=_known(after),
                    baseline_n=int(a.sizes[row]),
                    candidate_n=int(b.sizes[row]),
                    paired=row in estimator.differences,
                    exact=bool(estimator.exact[row]),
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
        self, better: Direction, tolerance: float, among: Ints | None = None, alpha: float = ALPHA
    ) -> Comparison | None:
        """Over the given pairs, or all, that have a positive ratio.

        The errors of their samples are independent, but the state of the machine is common to them all.
        """
        shifts = self._shifts_within_runs(alpha)
        chosen = np.arange(shifts.shape[1]) if among is None else np.asarray(among)
        chosen = chosen[np.isfinite(shifts[0, chosen]) & (self._estimator.a.medians[chosen] >= 0)]
        if not len(chosen):
            return None
        estimate, low, high = shifts[:, chosen]
        common = normal_quantile(alpha) * self._estimator.between_runs[chosen].mean()
        below, above = (np.hypot(np.linalg.norm(end - estimate) / len(chosen), common) for end in (low, high))
        ratio, least, most = np.exp(estimate.mean() + np.array([0, -below, above])).tolist()
        verdict = verdict_of(ratio, least, most, better, tolerance)
        exact = bool(self._estimator.exact[chosen].all())
        return Comparison("", "", ratio, _known(least), _known(most), verdict, exact=exact)

    def _shifts_within_runs(self, alpha: float) -> Floats:
        if alpha not in self._shifts:
            with np.errstate(all="ignore"):
                self._shifts[alpha] = np.log(self._estimator.ratios(alpha, between_runs=False))
        return self._shifts[alpha]

    def _caveats(self, row: int) -> tuple[str, ...]:
        estimator = self._estimator
        a, b, exact = estimator.a, estimator.b, estimator.exact[row]
        caveats = {
            NOT_INTERLEAVED: not estimator.interleaved[row] and not exact,
            _environments(a.runs.environment.at(a.rows[row]), b.runs.environment.at(b.rows[row])): True,
            FROM_SUMMARY: estimator.summarised[row],
            WAITS_TAKEN_OFF: estimator.corrected[row],
            SPOILT: estimator.spoilt[row],
            ONE_SHELL: a.shell[row] != b.shell[row] and not exact,
        }
        return tuple(text for text, applies in caveats.items() if applies and text)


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


def _needs(
    ratio: float, low: float, high: float, samples: int, fixed_reach: float, tolerance: float, alpha: float
) -> int | None:
    """An interval narrows with the square root of the count, until it clears 1 or fits in the tolerance.

    `fixed_reach` is the part of its reach that comes from how runs differ, and does not narrow.
    """
    if samples < FEWEST_SAMPLES:
        return FEWEST_SAMPLES - samples if samples else None
    if not 0 < low <= high < math.inf:
        return None
    change = abs(math.log(ratio))
    room = change if change >= tolerance else max(tolerance - change, tolerance / 4)
    if room <= fixed_reach:
        return None
    variance = ((math.log(high / low) / 2) ** 2 - fixed_reach**2) / widening(samples, alpha) ** 2
    # Two more make up for the widening that is left at the count that it comes to.
    return max(1, math.ceil(min(samples * (variance / (room**2 - fixed_reach**2) - 1) + 2, 1e9)))


def rank_agreement(first: Floats, second: Floats) -> float | None:
    """The share of pairs of points that both sides put in the same order."""
    step = len(first) // 1000 + 1  # A thousand points say it well enough, and the pairs grow as the square.
    orders = np.prod([np.sign(side[::step, None] - side[::step]) for side in (first, second)], axis=0)
    decided = np.count_nonzero(np.abs(orders) == 1)
    return float(np.count_nonzero(orders == 1) / decided) if decided else None
