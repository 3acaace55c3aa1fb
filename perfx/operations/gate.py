"""`--fail-if-slower`: the one rule by which any operation's comparisons pass or fail."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from perfx.core.columns import Ints, numbers_of
from perfx.core.dimension import Direction
from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.core.texts import Spliced
from perfx.render.document import Answer
from perfx.stats.comparison import NOT_INTERLEAVED, SPOILT, Comparison, field_of, taken
from perfx.stats.comparison_report import Report

_MOST_NAMED = 5


def check_limit(limit: float | None, option: str = "fail-if-slower") -> None:
    """Refuse a share that makes no sense. Call it before anything is measured."""
    if limit is not None and not 0 <= limit < math.inf:
        raise PerfxError(f"--{option} must be a share that is not negative, such as 3% or 0.03.")


def apply_gate(answer: Answer, reports: Sequence[Report], limit: float | None) -> None:
    """Fail the answer if anything is worse by more than the limit, or could not be checked.

    The reasons are added to its messages, and to its JSON as `gate_failures`. With no limit, nothing changes.
    """
    if limit is None:
        return
    failures = [reason for report in reports for reason in gate_failures(report, limit)]
    if not failures and not any(report.comparisons for report in reports):
        failures = ["There was nothing to compare, so --fail-if-slower could check nothing."]
    answer.add_data({"gate_failures": failures})
    answer.messages += failures
    if failures and answer.outcome == "ok":
        answer.outcome = "failed"


def gate_failures(report: Report, limit: float) -> list[str]:
    """Return a sentence for each reason why the report does not pass."""
    if report.metric.better is None:
        return [
            f"It is not known whether lower or higher {report.metric.name} is better. Say which with "
            "`perfx compare --better lower` or `--better higher`, or with `better` in the recipe."
        ]
    rows = _not_plainly_within(report.comparisons, limit)
    labelled = zip(Spliced.of(report.labels).take(rows), taken(report.comparisons, rows), strict=True)
    reasons = [f"{label} {fault}" for label, each in labelled if (fault := _fault(report, each, limit))]
    reasons += [f"{label} did not succeed." for label in report.failed]
    if report.unchecked:
        names = "; ".join(report.unchecked[:_MOST_NAMED])
        if len(report.unchecked) > _MOST_NAMED:
            names += f"; and {len(report.unchecked) - _MOST_NAMED:,} more"
        reasons.append(
            f"{report.candidate} has no {report.metric.name} for {counted(len(report.unchecked), 'point')} "
            f"of the baseline, which could not be checked: {names}. --where can leave points out."
        )
    return reasons


def _not_plainly_within(comparisons: Sequence[Comparison], limit: float) -> Ints:
    """Return the rows that need a closer look. The others have an interval, and a change below the limit."""
    ratios, lows = (numbers_of(field_of(comparisons, name)) for name in ("ratio", "low"))
    return np.flatnonzero(~(np.isfinite(lows) & (ratios < 1 + limit) & (ratios > 1 / (1 + limit))))


def _fault(report: Report, comparison: Comparison, limit: float) -> str:
    better = report.metric.better or "lower"
    worse = comparison.worsening(better)
    if worse is None:
        return f"could not be checked: a side has no {report.metric.name}."
    if SPOILT in comparison.caveats:
        return "could not be checked: other programs held up a run."
    excess = f"more than {limit * 100:g}% {'slower' if report.metric.unit == 's' else 'worse'}"
    if comparison.verdict == "slower" and worse > limit:
        return f"is {excess}."
    # An unclear change fails too, where its estimate is well past the limit.
    if comparison.verdict != "unclear" or worse <= max(limit, report.tolerance):
        return ""
    if _may_be_chance(comparison, better, limit):
        return ""
    if comparison.low is not None and not comparison.needs and NOT_INTERLEAVED in comparison.caveats:
        return f"seems {excess}, and runs that were not interleaved cannot rule that out."
    fewest = counted(min(comparison.baseline_n, comparison.candidate_n) or 1, "sample")
    return f"seems {excess}, and {fewest} a side cannot rule that out."


def _may_be_chance(comparison: Comparison, better: Direction, limit: float) -> bool:
    """Tell whether the limit lies between the estimate and halfway to the better end of its interval.

    Noise alone often puts an estimate that little past the limit, so unchanged programs would fail.
    """
    ratio, end = comparison.ratio, comparison.low if better == "lower" else comparison.high
    if ratio is None or end is None:
        return False
    halfway = math.sqrt(ratio * end) if min(ratio, end) > 0 else (ratio + end) / 2
    worse = replace(comparison, ratio=halfway).worsening(better)
    return worse is not None and worse <= limit
