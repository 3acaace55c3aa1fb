"""`--fail-if-slower`: the one rule by which any operation's comparisons pass or fail."""

import math
from collections.abc import Sequence

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.render.document import Answer
from perfx.stats.comparison import Comparison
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
    answer.data = (answer.data or {}) | {"gate_failures": failures}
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
    labelled = zip(report.labels, report.comparisons, strict=True)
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


def _fault(report: Report, comparison: Comparison, limit: float) -> str:
    worse = _worse_by(comparison, higher_is_better=report.metric.better == "higher")
    if worse is None:
        return f"could not be checked: a side has no {report.metric.name}."
    word = "slower" if report.metric.unit == "s" else "worse"
    if comparison.verdict == "slower" and worse > limit:
        return f"is more than {limit * 100:g}% {word}."
    if comparison.verdict == "unclear" and worse > max(limit, report.tolerance):
        fewest = counted(min(comparison.baseline_n, comparison.candidate_n) or 1, "sample")
        return f"seems more than {limit * 100:g}% {word}, and {fewest} a side cannot rule that out."
    return ""


def _worse_by(comparison: Comparison, *, higher_is_better: bool) -> float | None:
    """Return the share by which the candidate is worse. Any loss from or to zero is an infinite share."""
    old, new = comparison.baseline_value, comparison.candidate_value
    if old is None or new is None:
        return None
    if comparison.ratio is not None and comparison.ratio > 0 and min(old, new) > 0:
        old, new = 1, comparison.ratio
    if higher_is_better:
        loss, base = old - new, new if min(old, new) >= 0 else old
    else:
        loss, base = new - old, old
    if base == 0:
        return math.inf if loss > 0 else 0
    return loss / abs(base)
