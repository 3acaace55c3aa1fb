"""Comparisons as blocks of a document."""

from perfx.core.text import counted
from perfx.core.units import format_number, format_quantity
from perfx.render.document import Block, Grid, Paragraph, notes
from perfx.render.styled import painted, verdict_colour
from perfx.stats.comparison import Comparison
from perfx.stats.comparison_report import Mean, OtherChange, Report

_HEADER = ["", "baseline", "candidate", "change", "95% interval", "verdict"]
_MOST_NAMED = 20


def comparison_blocks(report: Report, *, titled: bool = True) -> list[Block]:
    """What is compared, a row per comparison, and the notes on method and doubts."""
    title: list[Block] = [Paragraph(comparison_title(report), "strong")] if titled else []
    grid = Grid.of(_HEADER, _rows(report), numeric=_HEADER[1:-1])
    return [*title, grid, *_other_blocks(report), *notes(_notes(report))]


def change_text(ratio: float | None) -> str:
    """A share, or a factor where a share would be hard to read."""
    if ratio is None:
        return "–"
    return f"{ratio - 1:+.1%}" if 0.05 < ratio < 10 else f"×{format_number(ratio, 3)}"


def interval_text(comparison: Comparison) -> str:
    if comparison.exact:
        return "exact"
    return (
        "–" if comparison.low is None else f"{change_text(comparison.low)} … {change_text(comparison.high)}"
    )


def verdict_text(comparison: Comparison) -> str:
    needs = comparison.needs
    return comparison.verdict + (f" (needs about {counted(needs, 'more sample')} a side)" if needs else "")


def comparison_title(report: Report) -> str:
    return f"{report.metric.name}: {report.candidate} against {report.baseline}"


def _figures(comparison: Comparison, unit: str) -> list[str]:
    def value(amount: float | None, count: int) -> str:
        text = "" if amount is None else format_quantity(amount, unit)
        return f"{text} ({count})" if count else text

    return [
        value(comparison.baseline_value, comparison.baseline_n),
        value(comparison.candidate_value, comparison.candidate_n),
        change_text(comparison.ratio),
        interval_text(comparison),
    ]


def _other_blocks(report: Report) -> list[Block]:
    if not report.others:
        return []
    several = len(report.comparisons) > 1
    rows = [
        [
            f"{other.metric.name}: {other.label}" if several else other.metric.name,
            *_figures(other.comparison, other.metric.unit),
            _coloured(_other_verdict(other)),
        ]
        for other in report.others
    ]
    return [Grid.of(["also changed", *_HEADER[1:]], rows, numeric=_HEADER[1:-1])]


def _coloured(verdict: str) -> str:
    return painted(verdict, verdict_colour(verdict))


def _other_verdict(other: OtherChange) -> str:
    if other.metric.better is None:
        return "lower" if other.comparison.verdict == "faster" else "higher"
    return "better" if other.comparison.verdict == "faster" else "worse"


def _rows(report: Report) -> list[list[str]]:
    labelled = list(zip(report.labels, report.comparisons, strict=True))
    for mean in _means(report):
        label = f"geometric mean of {mean.size:,}"
        labelled.append((f"{mean.comparison.candidate}: {label}" if report.by else label, mean.comparison))
    return [
        [
            label,
            *_figures(c, report.metric.unit),
            _coloured(verdict_text(c)),
        ]
        for label, c in labelled
    ]


def _means(report: Report) -> list[Mean]:
    """A mean of the only comparison that there is would merely repeat it."""
    return report.means if len(report.comparisons) > len(report.means) else []


def _notes(report: Report) -> list[str]:
    lines = [_method(report)] if report.comparisons else []
    for mean in _means(report):
        of = f" for {mean.comparison.candidate}" if report.by else ""
        lines.append(f"Worst{of}: {mean.worst_label}, {change_text(mean.worst.ratio)}.")
    if report.agreement is not None:
        verdict = "agrees" if report.agreement == 1 else "differs"
        lines.append(
            f"The ranking {verdict}: {report.agreement:.0%} of the pairs of points are in the same order."
        )
    for title, names in (("Failed", report.failed), ("Missing", report.missing)):
        if names:
            more = f"; and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
            lines.append(f"{title}: {'; '.join(names[:_MOST_NAMED])}{more}")
    return [*lines, *report.remarks, *report.caveats]


def _method(report: Report) -> str:
    parts = ["medians (n)", f"same: within ±{report.tolerance * 100:g}%"]
    if report.metric.better == "higher":
        parts.append("higher is better")
    elif report.metric.better is None:
        parts.append("lower is taken as better; --better says otherwise")
    if all(comparison.paired for comparison in report.comparisons):
        parts.append("paired by round: the candidate is the baseline times the change")
    if len(report.comparisons) > 1:
        parts.append(f"intervals widened for {len(report.comparisons):,} comparisons")
    return " · ".join(parts)
