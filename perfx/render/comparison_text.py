"""Comparisons as blocks of a document."""

from collections.abc import Sequence

from perfx.core.columns import coded, numbers_of, values_of
from perfx.core.text import counted
from perfx.core.texts import Texts
from perfx.core.units import format_number, format_quantity
from perfx.render.document import Block, Grid, GridColumn, Paragraph, notes
from perfx.render.styled import painted, verdict_colour
from perfx.stats.comparison import Comparison, field_of
from perfx.stats.comparison_report import Mean, OtherChange, Report

_HEADER = ["", "baseline", "candidate", "change", "95% interval", "verdict"]
_MOST_NAMED = 20


def comparison_blocks(report: Report, *, titled: bool = True) -> list[Block]:
    """What is compared, a row per comparison, and the notes on method and doubts."""
    title: list[Block] = [Paragraph(comparison_title(report), "strong")] if titled else []
    return [*title, _grid(report), *_other_blocks(report), *notes(_notes(report))]


def change_text(ratio: float | None) -> str:
    """A share, or a factor where a share would be hard to read."""
    if ratio is None:
        return "–"
    return f"{ratio - 1:+.1%}" if 0.05 < ratio < 10 else f"×{format_number(ratio, 3)}"


def interval_text(comparison: Comparison) -> str:
    return _interval(comparison.exact, change_text(comparison.low), change_text(comparison.high))


def _interval(exact: bool, low: str, high: str) -> str:
    if exact:
        return "exact"
    return low if low == change_text(None) else f"{low} … {high}"


def _verdict(verdict: str, needs: int | None) -> str:
    return f"{verdict} (needs about {counted(needs, 'more sample')} a side)" if needs else _coloured(verdict)


def comparison_title(report: Report) -> str:
    return f"{report.metric.name}: {report.candidate} against {report.baseline}"


def _figures(comparisons: Sequence[Comparison], unit: str) -> list[Texts]:
    """Return the columns from the baseline's value to the interval."""

    def quantity(amount: float | None) -> str:
        return "" if amount is None else format_quantity(amount, unit)

    def values(side: str) -> Texts:
        amounts = Texts.rounded(numbers_of(field_of(comparisons, f"{side}_value")), quantity)
        counts = coded(field_of(comparisons, f"{side}_n"))
        return Texts.combined(lambda text, count: f"{text} ({count})" if count else text, amounts, counts)

    change, low, high = (
        Texts.rounded(numbers_of(field_of(comparisons, name)), change_text)
        for name in ("ratio", "low", "high")
    )
    intervals = Texts.combined(_interval, coded(field_of(comparisons, "exact")), low, high)
    return [values("baseline"), values("candidate"), change, intervals]


def _other_blocks(report: Report) -> list[Block]:
    if not report.others:
        return []
    several = len(report.comparisons) > 1
    figures = {}
    for unit in {other.metric.unit for other in report.others}:
        own = [other.comparison for other in report.others if other.metric.unit == unit]
        figures[unit] = zip(*_figures(own, unit), strict=True)
    rows = [
        [
            f"{other.metric.name}: {other.label}" if several else other.metric.name,
            *next(figures[other.metric.unit]),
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


def _grid(report: Report) -> Grid:
    def columns(labels: list[str], comparisons: Sequence[Comparison]) -> list[Texts]:
        verdicts = Texts.combined(_verdict, *(coded(field_of(comparisons, f)) for f in ("verdict", "needs")))
        return [Texts.of(labels), *_figures(comparisons, report.metric.unit), verdicts]

    means, labels = _means(report), []
    for mean in means:
        label = f"geometric mean of {mean.size:,}"
        labels.append(f"{mean.comparison.candidate}: {label}" if report.by else label)
    of_means = columns(labels, [mean.comparison for mean in means])
    cells = map(Texts.then, columns(report.labels, report.comparisons), of_means)
    return Grid(
        [
            GridColumn(heading, texts, heading in _HEADER[1:-1])
            for heading, texts in zip(_HEADER, cells, strict=True)
            if any(texts.levels)
        ]
    )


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
    if all(values_of(field_of(report.comparisons, "paired"))):
        parts.append("paired by round: the candidate is the baseline times the change")
    if len(report.comparisons) > 1:
        parts.append(f"intervals widened for {len(report.comparisons):,} comparisons")
    return " · ".join(parts)
