"""Comparisons as blocks of a document."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from perfx.core.columns import Floats, Ints, Mask, coded, numbers_of
from perfx.core.text import counted
from perfx.core.texts import Spliced, Texts, significant
from perfx.core.units import format_number, format_quantity
from perfx.render.document import Block, Grid, GridColumn, Paragraph, notes
from perfx.render.styled import Styled, joined, painted, verdict_colour
from perfx.stats.comparison import Comparison, field_of, taken
from perfx.stats.comparison_report import Mean, OtherChange, Report

_HEADER = ["", "baseline", "candidate", "change", "95% interval", "verdict"]
_MOST_NAMED = 20
_MOST_ROWS_ON_SCREEN = 200
_ROWS_AT_EACH_END = 10
_UNKNOWN = "–"


def comparison_blocks(report: Report, *, titled: bool = True) -> list[Block]:
    """What is compared, a row per comparison, and the notes on method and doubts."""
    title: list[Block] = [Paragraph(comparison_title(report), "strong")] if titled else []
    return [*title, _grid(report, _means(report)), *_other_blocks(report), *notes(_notes(report))]


def summary_blocks(report: Report) -> list[Block] | None:
    """Return the count of each verdict and the largest changes, or None if all the rows can be read."""
    if len(report.comparisons) <= _MOST_ROWS_ON_SCREEN:
        return None
    verdicts = coded(field_of(report.comparisons, "verdict"))
    counts = {
        name: int(verdicts.where(name.__eq__).sum()) for name in ("slower", "faster", "same", "unclear")
    }
    tally = joined(
        (Styled(f"{count:,} ", _coloured(verdict)) for verdict, count in counts.items() if count), " · "
    )
    rows = _most_changed(report)
    others = sorted(report.others, key=lambda other: -_size_of_change(other.comparison.ratio))
    chosen = replace(
        report,
        comparisons=taken(report.comparisons, rows),
        labels=[report.labels[row] for row in rows.tolist()],
        others=others[: 2 * _ROWS_AT_EACH_END],
    )
    left_out = f"These are {len(rows)} of {len(report.comparisons):,} rows: the worst changes, then the best"
    if len(chosen.others) < len(others):
        left_out += f", and the largest {len(chosen.others)} of {len(others):,} changes in other metrics"
    advice = "--where chooses points, and a pipe or a file gets every row: perfx compare … | less -S"
    return [
        Paragraph(Styled(f"{len(report.comparisons):,} comparisons: ", tally)),
        _grid(chosen, _means(report), means_first=True),
        *_other_blocks(chosen),
        *notes([f"{left_out}.", advice, *_notes(report)]),
    ]


def _most_changed(report: Report) -> Ints:
    """Return the rows at both ends, the worst first. A certain change goes before a larger one in doubt."""
    old, new, ratios = (
        numbers_of(field_of(report.comparisons, name))
        for name in ("baseline_value", "candidate_value", "ratio")
    )
    rises = np.where(np.isfinite(ratios), ratios - 1, np.copysign(np.inf, new - old))
    verdicts = coded(field_of(report.comparisons, "verdict"))
    certainly_better = verdicts.map(lambda verdict: {"slower": -1, "faster": 1}.get(verdict, 0)).numbers()
    order = np.lexsort((rises if report.metric.better == "higher" else -rises, certainly_better))
    return np.concatenate([order[:_ROWS_AT_EACH_END], order[-_ROWS_AT_EACH_END:]])


def _size_of_change(ratio: float | None) -> float:
    return max(ratio, 1 / ratio) if ratio and ratio > 0 else np.inf


def change_text(ratio: float | None) -> str:
    """A share, or a factor where a share would be hard to read."""
    return _factor(ratio) if ratio is not None and _needs_factor(np.array(ratio)) else _share(ratio)


def interval_text(comparison: Comparison) -> str:
    return _intervals([comparison])[0]


def _needs_factor(ratios: Floats) -> Mask:
    return np.isfinite(ratios) & ((ratios <= 0.05) | (ratios >= 10))


def _share(ratio: float | None) -> str:
    return _UNKNOWN if ratio is None else f"{ratio - 1:+.1%}"


def _factor(ratio: float | None) -> str:
    return _UNKNOWN if ratio is None else f"×{format_number(ratio, 3)}"


def _changes(ratios: Floats, as_factor: Mask) -> Texts:
    shares = Texts.rounded(np.where(as_factor, 1, ratios), _share, lambda numbers: numbers.round(3))
    return shares.but(as_factor, Texts.rounded(ratios[as_factor], _factor, partial(significant, digits=3)))


def _intervals(comparisons: Sequence[Comparison]) -> Spliced:
    """If one end needs a factor, so does the other, or the two could not be set against each other."""
    low, high = (numbers_of(field_of(comparisons, end)) for end in ("low", "high"))
    as_factor = _needs_factor(low) | _needs_factor(high)
    exact = coded(field_of(comparisons, "exact")).where(bool)
    upper = _changes(high, as_factor).map(" … ".__add__)
    return Spliced(
        _changes(low, as_factor).but(exact, Texts.of(["exact"])),
        upper.but(exact | ~np.isfinite(low), Texts.of([""])),
    )


def _verdict(verdict: str, needs: int | None) -> str:
    return f"{verdict} (needs about {counted(needs, 'more sample')} a side)" if needs else _coloured(verdict)


def comparison_title(report: Report) -> str:
    return f"{report.metric.name}: {report.candidate} against {report.baseline}"


def _figures(comparisons: Sequence[Comparison], unit: str) -> list[Spliced]:
    """Return the columns from the baseline's value to the interval."""

    def quantity(amount: float | None) -> str:
        return "" if amount is None else format_quantity(amount, unit)

    def counts(name: str) -> Texts:
        return Texts.shown(coded(field_of(comparisons, name)), lambda count: f" ({count})" if count else "")

    old, new, ratios = (
        numbers_of(field_of(comparisons, name)) for name in ("baseline_value", "candidate_value", "ratio")
    )
    amounts = Texts.rounded(np.concatenate([old, new]), quantity)
    return [
        Spliced(amounts.take(slice(len(old))), counts("baseline_n")),
        Spliced(amounts.take(slice(len(old), None)), counts("candidate_n")),
        Spliced(_changes(ratios, _needs_factor(ratios))),
        _intervals(comparisons),
    ]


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


def _grid(report: Report, means: list[Mean], *, means_first: bool = False) -> Grid:
    def columns(labels: Sequence[str], comparisons: Sequence[Comparison]) -> list[Spliced]:
        verdicts = Texts.combined(_verdict, *(coded(field_of(comparisons, f)) for f in ("verdict", "needs")))
        return [Spliced.of(labels), *_figures(comparisons, report.metric.unit), Spliced(verdicts)]

    labels = []
    for mean in means:
        label = f"geometric mean of {mean.size:,}"
        labels.append(f"{mean.comparison.candidate}: {label}" if report.by else label)
    of_means = columns(labels, [mean.comparison for mean in means])
    own = columns(report.labels, report.comparisons)
    cells = map(Spliced.then, of_means, own) if means_first else map(Spliced.then, own, of_means)
    return Grid(
        [
            GridColumn(heading, texts, heading in _HEADER[1:-1])
            for heading, texts in zip(_HEADER, cells, strict=True)
            if texts.widths.any()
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
        share = "over 99%" if 0.99 < report.agreement < 1 else f"{report.agreement:.0%}"
        lines.append(f"The ranking {verdict}: {share} of the pairs of points are in the same order.")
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
    if coded(field_of(report.comparisons, "paired")).where(bool).all():
        parts.append("paired by round: the candidate is the baseline times the change")
    if len(report.comparisons) > 1:
        parts.append(f"intervals widened for {len(report.comparisons):,} comparisons")
    return " · ".join(parts)
