"""Is the candidate faster than the baseline? A ratio, its interval, a verdict, and the reasons for doubt."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import repeat
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from perfx.core.columns import Coded, Column, Floats, Ints, Mask, Value, distinct_with_places, values_of
from perfx.core.dimension import STANDARD_METRICS, Dimension, Direction
from perfx.core.records import Run
from perfx.core.run_table import RunTable, environment_of
from perfx.core.texts import distinct_rows
from perfx.stats.estimates import Estimator, Ratios
from perfx.stats.intervals import FEWEST_SAMPLES, normal_quantile, widening
from perfx.stats.log_samples import Side
from perfx.stats.student import ALPHA

Verdict: TypeAlias = Literal["faster", "slower", "same", "unclear"]

_VERDICTS: list[Verdict] = ["faster", "slower", "same", "unclear"]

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

    @classmethod
    def of_same_program(cls, uid: str, parameters: dict[str, Value]) -> "Comparison":
        """The result for a point whose two sides are one program, and so were not measured."""
        return cls(uid, uid, 1.0, 1.0, 1.0, "same", exact=True, parameters=parameters)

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


@dataclass(frozen=True, eq=False)
class Comparisons(Sequence[Comparison]):
    """Many comparisons as columns, which become objects only when they are asked for."""

    fields: dict[str, Column]
    """A column for each field of a `Comparison`, but for its parameters and caveats."""
    parameters: dict[str, Coded]
    caveats: list[tuple[str, ...]]
    """Each distinct set of them."""
    caveat_codes: Ints
    """For each comparison, the place of its own in `caveats`."""

    def __len__(self) -> int:
        return len(self.caveat_codes)

    def __iter__(self) -> Iterator[Comparison]:
        return iter(self[:])

    @overload
    def __getitem__(self, rows: int) -> Comparison: ...
    @overload
    def __getitem__(self, rows: slice) -> list[Comparison]: ...
    def __getitem__(self, rows: int | slice) -> Comparison | list[Comparison]:
        if not isinstance(rows, slice):
            row = range(len(self))[rows]
            return self[row : row + 1][0]
        return [Comparison(**record) for record in self.take(np.arange(*rows.indices(len(self)))).records()]

    def take(self, rows: Ints) -> "Comparisons":
        return Comparisons(
            {name: column[rows] for name, column in self.fields.items()},
            {name: column[rows] for name, column in self.parameters.items()},
            self.caveats,
            self.caveat_codes[rows],
        )

    def records(self) -> list[dict[str, Any]]:
        """Return the fields of each comparison, in the order that `Comparison` has them."""
        columns: dict[str, list[Any]] = {name: values_of(column) for name, column in self.fields.items()}
        columns["caveats"] = [self.caveats[code] for code in self.caveat_codes.tolist()]
        columns["parameters"] = self._parameters_of_each()
        names = [each.name for each in fields(Comparison)]
        rows = zip(*map(columns.__getitem__, names), strict=True)
        return list(map(dict, map(zip, repeat(names), rows)))

    def _parameters_of_each(self) -> list[dict[str, Value]]:
        parameters: list[dict[str, Value]] = [{} for _ in range(len(self))]
        for name, column in self.parameters.items():
            for known, value in zip(parameters, column.tolist(), strict=True):
                if value is not None:
                    known[name] = value
        return parameters


def field_of(comparisons: Sequence[Comparison], name: str) -> Column:
    """Return one field of each comparison."""
    if isinstance(comparisons, Comparisons):
        return comparisons.fields[name]
    return Coded.of(getattr(each, name) for each in comparisons)


def taken(comparisons: Sequence[Comparison], rows: Ints) -> Sequence[Comparison]:
    if isinstance(comparisons, Comparisons):
        return comparisons.take(rows)
    return [comparisons[row] for row in rows.tolist()]


def caveats_of(comparisons: Sequence[Comparison]) -> list[str]:
    """Return the caveats that any of the comparisons has."""
    if isinstance(comparisons, Comparisons):
        own = [comparisons.caveats[code] for code in np.flatnonzero(np.bincount(comparisons.caveat_codes))]
    else:
        own = [each.caveats for each in comparisons]
    return list(dict.fromkeys(text for caveats in own for text in caveats))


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
    return _VERDICTS[int(_verdict_codes(ratio, low, high, better, tolerance))]


def _verdict_codes(
    ratio: Floats | float, low: Floats | float, high: Floats | float, better: Direction, tolerance: float
) -> Ints:
    """Return the place of each verdict in `_VERDICTS`."""
    place = _VERDICTS.index
    direction = np.where((ratio < 1) == (better == "lower"), place("faster"), place("slower"))
    undecided = np.where(_within(low, high, tolerance), place("same"), place("unclear"))
    return np.where(differs(ratio, low, high, tolerance), direction, undecided)


class Pairs:
    """Each run of one side against the run at its place in the other."""

    def __init__(self, baseline: Side, candidate: Side, metric: Dimension) -> None:
        self._estimator = Estimator(baseline, candidate, metric)
        self._shifts: dict[float, Floats] = {}

    @classmethod
    def of_runs(cls, pairs: Sequence[tuple[Run, Run]], metric: Dimension) -> "Pairs":
        """Each pair is a baseline and its candidate."""
        runs, rows = RunTable.of([run for pair in pairs for run in pair]), 2 * np.arange(len(pairs))
        return cls(Side(runs, rows), Side(runs, rows + 1), metric)

    def each_alone(self) -> Ratios:
        """The ratios and their intervals, as if each pair were the only one compared."""
        return self._estimator.ratios(ALPHA)

    def comparisons(self, better: Direction, tolerance: float, alpha: float = ALPHA) -> list[Comparison]:
        return list(self.as_columns(better, tolerance, alpha))

    def as_columns(self, better: Direction, tolerance: float, alpha: float = ALPHA) -> Comparisons:
        """Compare with Bonferroni's correction: `alpha` is the chance that any of the intervals misses."""
        estimator = self._estimator
        a, b = estimator.a, estimator.b
        alpha /= max(1, estimator.count)
        ratio, low, high = ratios = estimator.ratios(alpha)
        with np.errstate(all="ignore"):
            verdicts = _verdict_codes(ratio, low, high, better, tolerance)
            fixed_reach = normal_quantile(alpha) * estimator.between_runs
            needs = _needs(ratios, estimator.fewest, fixed_reach, tolerance, alpha)
            changed = a.medians + (ratio - 1) * np.abs(a.medians)
            drifted = estimator.paired & (a.medians != 0) & ~np.isclose(changed, b.medians, rtol=1e-9, atol=0)
        needs[(verdicts != _VERDICTS.index("unclear")) | estimator.spoilt] = 0
        columns: dict[str, Column] = {
            "ratio": ratio,
            "low": low,
            "high": high,
            "verdict": Coded(verdicts, [*_VERDICTS]),
            "baseline_value": a.medians,
            "candidate_value": np.where(drifted, changed, b.medians),
            "paired": _flags(estimator.paired),
            "exact": _flags(estimator.exact),
            "needs": _whole(needs).map(lambda count: count or None),
        }
        for name, side in (("baseline", a), ("candidate", b)):
            columns[name] = side.runs.uid[side.rows]
            columns[f"{name}_n"] = _whole(side.sizes)
            columns[f"{name}_run"] = side.runs.id[side.rows]
            columns[f"{name}_version"] = side.runs.version[side.rows]
        parameters = {name: column[b.rows] for name, column in b.runs.parameters.items()}
        return Comparisons(columns, parameters, *self._caveats())

    def geometric_mean(
        self, better: Direction, tolerance: float, among: Ints | None = None, alpha: float = ALPHA
    ) -> Comparison | None:
        """The mean change of those of the given pairs, or of all, that have a positive ratio.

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

    def _caveats(self) -> tuple[list[tuple[str, ...]], Ints]:
        """Return each distinct set of caveats, and for each pair the place of its own."""
        estimator = self._estimator
        a, b, exact = estimator.a, estimator.b, estimator.exact
        first, second = (side.runs.environment[side.rows] for side in (a, b))
        apart = ~estimator.interleaved & ~exact
        others = {
            FROM_SUMMARY: estimator.summarised,
            WAITS_TAKEN_OFF: estimator.corrected,
            SPOILT: estimator.spoilt,
            ONE_SHELL: (a.shell != b.shell) & ~exact,
        }

        def of_pair(row: int) -> tuple[str, ...]:
            texts = [NOT_INTERLEAVED if apart[row] else "", _environments(first.at(row), second.at(row))]
            texts += [text for text, applies in others.items() if applies[row]]
            return tuple(filter(None, texts))

        rows, codes = distinct_rows([first, second, *map(_flags, (apart, *others.values()))])
        return list(map(of_pair, rows.tolist())), codes


def _flags(marked: Mask) -> Coded:
    return Coded(marked.astype(np.uint8), [False, True])


def _whole(counts: Ints) -> Coded:
    levels, codes = distinct_with_places(counts)
    return Coded(codes, levels.tolist())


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


def _needs(ratios: Ratios, samples: Ints, fixed_reach: Floats, tolerance: float, alpha: float) -> Ints:
    """Return how many more samples would settle each pair, or 0 where no number would.

    An interval narrows with the square root of the count, until it clears 1 or fits in the tolerance.
    `fixed_reach` is the part of its reach that comes from how runs differ, and does not narrow.
    """
    ratio, low, high = ratios
    change = np.abs(np.log(ratio))
    room = np.where(change >= tolerance, change, np.maximum(tolerance - change, tolerance / 4))
    counts, places = distinct_with_places(np.maximum(samples, FEWEST_SAMPLES))
    widenings = np.array([widening(count, alpha) for count in counts.tolist()])[places]
    variance = ((np.log(high / low) / 2) ** 2 - fixed_reach**2) / widenings**2
    # Two more make up for the widening that is left at the count that it comes to.
    more = np.ceil(np.clip(samples * (variance / (room**2 - fixed_reach**2) - 1) + 2, 1, 1e9))
    more = np.where((low > 0) & (low <= high) & (high < math.inf) & (room > fixed_reach), more, 0)
    too_few = np.where(samples > 0, FEWEST_SAMPLES - samples, 0)
    return np.where(samples < FEWEST_SAMPLES, too_few, more).astype(int)


def rank_agreement(first: Floats, second: Floats) -> float | None:
    """The share of pairs of points that both sides put in the same order."""
    step = len(first) // 1000 + 1  # A thousand points say it well enough, and the pairs grow as the square.
    a, b = (side[::step, None] < side[::step] for side in (first, second))
    alike, opposed = np.count_nonzero(a & b), np.count_nonzero(a & b.T)
    return float(alike / (alike + opposed)) if alike + opposed else None
