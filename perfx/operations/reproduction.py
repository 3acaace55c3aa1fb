"""Whether a rerun of an unchanged program gave the result of the run before it."""

from collections.abc import Sequence
from typing import Any

from perfx.render.comparison_text import change_text, interval_text
from perfx.render.document import Block, Paragraph, notes
from perfx.stats.comparison import NOT_INTERLEAVED, Comparison
from perfx.stats.comparison_report import Report

_WIDEST_CHANGE = 0.1
"""A larger change is not called a reproduction, however wide its interval is."""
_MOST_NAMED = 20
_WORDS = {True: "reproduced", False: "not reproduced", None: "too uncertain to tell"}


def reproduced(comparison: Comparison) -> bool | None:
    """Whether the runs differ by no more than runs do. None if the samples cannot tell."""
    if comparison.verdict != "unclear":
        return comparison.verdict == "same"
    if comparison.low is None or comparison.ratio is None or abs(comparison.ratio - 1) > _WIDEST_CHANGE:
        return None
    return True


def reproduction_word(comparison: Comparison) -> str:
    return _WORDS[reproduced(comparison)]


def reproduction_json(report: Report) -> list[dict[str, Any]]:
    rows = zip(report.records(), report.comparisons, strict=True)
    return [row | {"reproduced": reproduced(comparison)} for row, comparison in rows]


def reproduction_summary(reports: Sequence[Report]) -> str:
    comparisons = [comparison for report in reports for comparison in report.comparisons]
    if len(comparisons) == 1:
        return _outcome(comparisons[0])
    words = [reproduction_word(comparison) for comparison in comparisons]
    return ", ".join(f"{words.count(word):,} {word}" for word in _WORDS.values() if word in words)


def reproduction_blocks(report: Report, host: str) -> list[Block]:
    """The summary, and of several points those that did not reproduce. An empty `host` is not named."""
    labelled = zip(report.labels, report.comparisons, strict=True)
    misses = [f"{label}: {_outcome(each)}" for label, each in labelled if reproduced(each) is False]
    remarks = misses[:_MOST_NAMED] if len(report.comparisons) > 1 else []
    remarks += [caveat for caveat in report.caveats if caveat != NOT_INTERLEAVED]
    last_run = f"its last run on {host}" if host else "its last run"
    summary = f"The program is unchanged. Against {last_run}: {reproduction_summary([report])}."
    return [Paragraph(summary), *notes(remarks)]


def _outcome(comparison: Comparison) -> str:
    interval = "" if comparison.low is None else f" ({interval_text(comparison)})"
    return f"{reproduction_word(comparison)}, {change_text(comparison.ratio)}{interval}"
