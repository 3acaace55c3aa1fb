"""Comparisons for people: in a terminal, and in a pull request."""

import re
import textwrap

from rich.cells import cell_len

from perfx.core.text import counted, printable
from perfx.core.units import format_number, format_quantity
from perfx.render.document import Block, Grid, Paragraph, notes
from perfx.stats.comparison import Comparison
from perfx.stats.comparison_report import Report

_HEADER = ["", "baseline", "candidate", "change", "95% interval", "verdict"]
_MOST_NAMED = 20


def comparison_blocks(report: Report, *, titled: bool = True) -> list[Block]:
    """What is compared, a row per comparison, and the notes on method and doubts."""
    title: list[Block] = [Paragraph(_title(report))] if titled else []
    grid = Grid.of(_HEADER, _rows(report), numeric=_HEADER[1:-1])
    return [*title, grid, *notes(_notes(report))]


def comparison_text(report: Report, width: int | None = None) -> str:
    """Where the table is wider than `width`, labels go above their figures, and what is needed below."""
    rows = [_HEADER, *_rows(report)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    narrow = width is not None and sum(widths) + 2 * (len(widths) - 1) > width
    lines: list[str] = []
    for label, *numbers, verdict in rows:
        figures = "  ".join(number.rjust(size) for number, size in zip(numbers, widths[1:], strict=False))
        if narrow:
            word, _, needs = verdict.partition(" ")
            lines += filter(None, (label, f"  {figures}  {word}", needs and f"    {needs}"))
        else:
            lines.append(f"{label}{' ' * (widths[0] - cell_len(label))}  {figures}  {verdict}")
    below = [textwrap.fill(note, width) if width else note for note in _notes(report)]
    return "\n".join([_title(report), *lines, *below])


def comparison_markdown(report: Report) -> str:
    rows = [
        [*map(_escaped, cells), f"**{verdict}**" if verdict in ("faster", "slower") else verdict]
        for *cells, verdict in _rows(report)
    ]
    table = [f"| {' | '.join(row)} |" for row in (_HEADER, [":--", *["--:"] * 4, ":--"], *rows)]
    notes = [f"- {_escaped(note)}" for note in _notes(report)]
    return "\n".join([f"**{_escaped(_title(report))}**", "", *table, "", *notes])


def change_text(ratio: float | None) -> str:
    """A share, or a factor where a share would be hard to read."""
    if ratio is None:
        return "–"
    return f"{ratio - 1:+.1%}" if 0.05 < ratio < 10 else f"×{format_number(ratio, 3)}"


def interval_text(comparison: Comparison) -> str:
    return (
        "–" if comparison.low is None else f"{change_text(comparison.low)} … {change_text(comparison.high)}"
    )


def verdict_text(comparison: Comparison) -> str:
    needs = comparison.needs
    return comparison.verdict + (f" (needs about {counted(needs, 'more sample')} a side)" if needs else "")


def _title(report: Report) -> str:
    return printable(f"{report.metric.name}: {report.candidate} against {report.baseline}")


def _rows(report: Report) -> list[list[str]]:
    def value(amount: float | None, count: int) -> str:
        text = "" if amount is None else printable(format_quantity(amount, report.metric.unit))
        return f"{text} ({count})" if count else text

    labelled = list(zip(report.labels, report.comparisons, strict=True))
    if report.overall and len(labelled) > 1:
        labelled.append((f"geometric mean of {len(labelled):,}", report.overall))
    return [
        [
            printable(label),
            value(c.baseline_value, c.baseline_n),
            value(c.candidate_value, c.candidate_n),
            change_text(c.ratio),
            interval_text(c),
            verdict_text(c),
        ]
        for label, c in labelled
    ]


def _notes(report: Report) -> list[str]:
    count = len(report.comparisons)
    method = ["medians (n)", f"same: within ±{report.tolerance * 100:g}%"]
    method += ["higher is better"] * (report.metric.better == "higher")
    method += ["lower is taken as better"] * (report.metric.better is None)
    method += ["paired by round"] * all(comparison.paired for comparison in report.comparisons)
    method += [f"intervals widened for {count:,} comparisons"] * (count > 1)
    notes = [" · ".join(method)]
    if report.agreement is not None:
        verdict = "agrees" if report.agreement == 1 else "differs"
        notes.append(
            f"The ranking {verdict}: {report.agreement:.0%} of the pairs of points are in the same order."
        )
    for title, names in (("Failed", report.failed), ("Missing", report.missing)):
        more = f"; and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        notes += [f"{title}: {'; '.join(names[:_MOST_NAMED])}{more}"] if names else []
    return [printable(note) for note in notes + report.caveats]


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@#!]", r"\\\g<0>", text)
