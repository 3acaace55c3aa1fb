"""Is the candidate faster than the baseline? A ratio, its interval, a verdict, and the reasons for doubt."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from perfx.core.columns import Floats, Ints, offsets_of, spans
from perfx.core.dimension import Direction
from perfx.core.records import Run
from perfx.core.run_table import RunTable, details_of, environment_of
from perfx.core.uid import id_text
from perfx.stats.intervals import (
    FEWEST_SAMPLES,
    Shift,
    paired_shift,
    unpaired_shift,
    welch_shift,
    widening,
)
from perfx.stats.measurements import Measurements

Verdict: TypeAlias = Literal["faster", "slower", "same", "unclear"]

TOLERANCE = 0.01
ALPHA = 0.035
"""Short of 5% by a margin for the stopping rule's looks, so that an interval has at least 95% confidence."""
_ROWS_AT_ONCE = 4096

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


class Side(NamedTuple):
    """Runs to compare, each with the run at its place in the other side."""

    runs: RunTable
    rows: Ints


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
    """Corrected for their number."""
    runs, count = RunTable.of([baseline, *candidates]), len(candidates)
    pairs = Pairs(Side(runs, np.zeros(count, int)), Side(runs, np.arange(count) + 1), metric)
    return pairs.comparisons(better, tolerance)


def verdict_of(ratio: float, low: float, high: float, better: Direction, tolerance: float) -> Verdict:
    """A difference must be both certain and, as far as is known, large enough to matter."""
    if 1 - tolerance <= low and high <= 1 + tolerance:
        return "same"
    if not (low > 1 or high < 1) or abs(ratio - 1) < tolerance:
        return "unclear"
    return "faster" if (ratio < 1) == (better == "lower") else "slower"


class _Samples:
    """One side's successful samples of a metric, as logarithms."""

    def __init__(self, side: Side, metric: str) -> None:
        measured = Measurements(side.runs, metric, side.rows)
        self.medians, self.sizes = measured.centre("median"), np.nan_to_num(measured.size()).astype(int)
        self.moments = (np.log(measured.centre("mean")), measured.spread("mean"), self.sizes.astype(float))
        known = ~np.isnan(measured.samples.values)
        self.logs = np.log(measured.samples.values[known])
        self.rounds = side.runs.sample_round[spans(side.runs.offsets[side.rows], measured.samples.counts)][
            known
        ]
        self.counts = measured.samples.size().astype(int)
        self.offsets = offsets_of(self.counts)
        self.positive = np.diff(offsets_of((~np.isfinite(self.logs)).view(np.uint8))[self.offsets]) == 0
        self.uids = [id_text(uid) for uid in side.runs.uid[side.rows].tolist()]
        self.environments = side.runs.environment[side.rows].tolist()
        details = cache(details_of)
        self.details = [details(key) for key in side.runs.details[side.rows].tolist()]

    def matrix(self, rows: Ints) -> Floats:
        """Of rows that have equally many."""
        return self.logs[self.offsets[rows][:, None] + np.arange(self.counts[rows[0]])]

    def by_round(self, row: int) -> dict[int, float]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return dict(zip(self.rounds[span].tolist(), self.logs[span].tolist(), strict=True))


class Pairs:
    def __init__(self, baseline: Side, candidate: Side, metric: str) -> None:
        with np.errstate(all="ignore"):
            self._a, self._b = a, b = _Samples(baseline, metric), _Samples(candidate, metric)
        self._positive = a.positive & b.positive
        self._summarised = ((a.counts == 0) | (b.counts == 0)) & (a.medians > 0) & (b.medians > 0)
        self._differences: dict[int, Floats] = {}
        self._alike: dict[tuple[int, int], list[int]] = defaultdict(list)
        for row in np.flatnonzero(self._positive & (a.counts > 0) & (b.counts > 0)).tolist():
            if a.details[row].batch and a.details[row].batch == b.details[row].batch:
                first, second = a.by_round(row), b.by_round(row)
                common = [second[number] - log for number, log in first.items() if number in second]
                if len(common) >= min(len(first), len(second)) / 2:
                    self._differences[row] = np.array([common])
                    continue
            self._alike[a.counts[row], b.counts[row]].append(row)

    def comparisons(self, better: Direction, tolerance: float) -> list[Comparison]:
        """With Bonferroni's correction: all the intervals hold together, with 95% confidence."""
        a, b = self._a, self._b
        alpha = ALPHA / max(1, len(a.uids))
        ratios = np.exp(self._shifts(alpha))
        results = []
        for row, (ratio, low, high) in enumerate(ratios.T.tolist()):
            verdict = verdict_of(ratio, low, high, better, tolerance)
            fewest = int(min(a.sizes[row], b.sizes[row]))
            results.append(
                Comparison(
                    *(a.uids[row], b.uids[row], _known(ratio), _known(low), _known(high), verdict),
                    *(_known(a.medians[row]), _known(b.medians[row]), int(a.sizes[row]), int(b.sizes[row])),
                    paired=row in self._differences,
                    needs=_needs(ratio, low, high, fewest, tolerance, alpha)
                    if verdict == "unclear"
                    else None,
                    caveats=self._caveats(row),
                )
            )
        return results

    def geometric_mean(self, better: Direction, tolerance: float) -> Comparison | None:
        """Over the pairs that have a ratio. Its interval takes their errors as independent."""
        shifts = self._shifts(ALPHA)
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
        shifts = np.full((len(Shift._fields), len(a.uids)), np.nan)
        usable = (a.medians > 0) & (b.medians > 0)
        shifts[0, usable] = np.log(b.medians[usable] / a.medians[usable])
        for row, differences in self._differences.items():
            shifts[:, [row]] = paired_shift(differences, alpha)
        for alike in self._alike.values():
            for rows in np.array_split(np.array(alike), len(alike) // _ROWS_AT_ONCE + 1):
                shifts[:, rows] = unpaired_shift(a.matrix(rows), b.matrix(rows), alpha)
        if (summarised := self._summarised).any():
            first, second = (tuple(moment[summarised] for moment in side.moments) for side in (a, b))
            shifts[:, summarised] = welch_shift(first, second, alpha)
        return shifts

    def _caveats(self, row: int) -> tuple[str, ...]:
        a, b = self._a, self._b
        batch = a.details[row].batch
        caveats = {
            NOT_INTERLEAVED: not batch or batch != b.details[row].batch,
            _environments(a.environments[row], b.environments[row]): True,
            FROM_SUMMARY: self._summarised[row],
            NOT_POSITIVE: not self._positive[row],
            ONE_SHELL: a.details[row].shell != b.details[row].shell,
        }
        return tuple(text for text, applies in caveats.items() if applies and text)


@cache
def _environments(first: str, second: str) -> str:
    a, b = environment_of(first), environment_of(second)
    differing = [fact for fact in a | b if a.get(fact) != b.get(fact)]
    if "host" in differing:
        return f"They ran on different machines: {a.get('host', 'unknown')} and {b.get('host', 'unknown')}."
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
