"""What the card says of a rerun or a search, as lines that fit a given size."""

import math
import statistics
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.style import Style
from rich.text import Text

from perfx.core.dimension import Dimension
from perfx.core.text import counted, printable
from perfx.core.units import format_quantity
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.distributions import distribution_lines
from perfx.operations.job import Searching
from perfx.operations.rerun_result import TIME, PointResult, RerunResult
from perfx.render.comparison_text import change_text, interval_text
from perfx.render.plots.changes import Change, forest
from perfx.render.plots.figure import Axis, Chart, Colour, Figure, Panel, Series
from perfx.render.plots.terminal.draw import draw, styled
from perfx.stats.comparison import Comparison

_LOOKS: dict[str, tuple[str, Colour]] = {
    "faster": ("▼", "good"),
    "slower": ("▲", "bad"),
    "same": ("=", "0"),
    "reproduced": ("✓", "good"),
    "not reproduced": ("≠", "warning"),
    "unclear": ("~", "warning"),
    "too uncertain to tell": ("~", "warning"),
    "cancelled": ("■", "warning"),
    "measured": ("●", "0"),
    "stand-in": ("◇", "0"),
}
_FAILED: tuple[str, Colour] = ("✗", "bad")
_UNREMARKABLE = ("same", "reproduced", "measured", "stand-in")
_LEAST_PLOT_LINES = 5
_ROOMY_PLOT_LINES = 10
_MOST_PLOT_LINES = 26
_LABEL_WIDTH = 9


def look_of(verdict: str) -> tuple[str, Colour]:
    """A verdict's sign and colour. Any that is not listed is a way of failing."""
    return _LOOKS.get(verdict, _FAILED)


@dataclass(frozen=True)
class CardLines:
    width: int
    height: int
    colours: ThemeColours
    metric: Dimension = TIME

    def measuring(self, points: Sequence[PointResult], progress: Text) -> list[Text]:
        """It gives no verdict, since one taken at every sample would too often be wrong."""
        if len(points) == 1:
            [point] = points
            figures = self._labelled("so far" if point.after else "before", _medians(point, self.metric.unit))
            return [progress, *self._overlay(point, "cursor", self.height - 2), *figures[:1]]
        room = self.height - 2
        latest = max((place for place, point in enumerate(points) if point.after), default=0)
        shown = points[max(0, latest + 1 - room) :][:room]
        return [
            progress,
            *self._drawn_forest([_so_far(point, self.metric.unit) for point in shown], "so far", room + 1),
        ]

    def ended(self, result: RerunResult, messages: Sequence[str]) -> list[Text]:
        """The plot gives way to what the user must read, down to its least size."""
        points = result.points
        notes = self._notes(result, messages)
        drawable = len(points) > 1 or any(point.after for point in points)
        room = max(1, self.height - 1 - (_LEAST_PLOT_LINES if drawable else 0))
        if len(notes) > room:
            notes = self._notes(result, messages, wrap=False)
        if len(notes) > room:
            more = Text(f" +{len(notes) - room} more: J, enter", self.colours.accent)
            notes = notes[:room]
            notes[-1].truncate(self.width - more.cell_len, overflow="ellipsis")
            notes[-1].append_text(more)
        room = self.height - 1 - len(notes)
        if len(points) != 1:
            return [self._tally(points), *self._forest(points, room), *notes]
        [point] = points
        plot = self._overlay(point, look_of(point.verdict)[1], room) if drawable else []
        return [self._verdict(point), *plot, *notes]

    def searching(self, search: Searching, progress: Text) -> list[Text]:
        """The stored points come first, so that each point has the number that the Search plot gives it."""
        values, best = np.array([*search.stored, *search.values]), np.array(search.best)
        if np.isnan(values).all():
            return [progress]
        count, known, start = np.arange(1.0, len(values) + 1), ~np.isnan(best), len(search.stored)
        ticks = {float(n): str(n) for n in range(1, len(values) + 1)} if len(values) < 10 else {}
        led = count[start:][known]
        series = [
            Series(led.repeat(2)[1:], best[known].repeat(2)[:-1], "guide", "best so far", "good"),
            Series(count[start:], values[start:], "dots", "tried", "0"),
        ]
        if start:
            series.append(Series(count[:start], values[:start], "dots", f"{start:,} stored", "1"))
        objective = Axis(search.objective.name, search.objective.unit)
        chart = Chart(Axis("points tried", ticks=ticks), objective, series)
        return [progress, *self._drawn(chart, self.height - 1)]

    def _badge(self, verdict: str, count: int = 0) -> Text:
        sign, colour = look_of(verdict)
        words = f"{count:,} {verdict}" if count else verdict.upper()
        return Text.assemble(
            " ", (f" {sign} {words} ", self.colours.plot[colour] + Style(reverse=True, bold=True))
        )

    def _verdict(self, point: PointResult) -> Text:
        line, comparison = self._badge(point.verdict), point.comparison
        if not comparison:
            return line.append(f"  {_median(point.after, self.metric.unit)}" if point.after else "")
        style = self.colours.plot[look_of(point.verdict)[1]]
        line.append(f"  {change_text(comparison.ratio)}", style + Style(bold=True))
        if comparison.low is None:
            line.append("  no interval", self.colours.faint)
        else:
            line.append("  95%: ", self.colours.faint).append(interval_text(comparison))
        figures = f"   {_compared(comparison, self.metric.unit)}"
        if line.cell_len + len(figures) <= self.width:
            line.append(figures)
        return line

    def _tally(self, points: Sequence[PointResult]) -> Text:
        counts = Counter(point.verdict for point in points)
        line = Text().join(self._badge(verdict, count) for verdict, count in counts.most_common())
        if sum(point.comparison is not None for point in points) > 1:
            method = "  95% intervals, widened for their number"
            fits = line.cell_len + len(method) <= self.width
            line.append(method if fits else "  95% intervals", self.colours.faint)
        return line

    def _forest(self, points: Sequence[PointResult], room: int) -> list[Text]:
        """Where not all fit, failures and the largest clear changes are kept."""
        shown, label = list(points), "change"
        if len(points) >= room:
            shown = sorted(points, key=_importance, reverse=True)[: max(1, room - 1)]
            label = f"{len(shown)} of {len(points):,} · z"
        shown.sort(key=lambda point: (point.comparison and point.comparison.ratio) or math.inf)
        return self._drawn_forest([_judged(point) for point in shown], label, room)

    def _drawn_forest(self, changes: Sequence[Change], label: str, room: int) -> list[Text]:
        gap = [Text()] if room > len(changes) + 2 else []
        height = min(room - 2 * len(gap), 3 * len(changes) + 1)
        return [*gap, *self._drawn(forest(changes, label), height), *gap][:room]

    def _overlay(self, point: PointResult, colour: Colour, room: int) -> list[Text]:
        if not (point.before or point.after) or room < _LEAST_PLOT_LINES:
            return []
        old, new = np.array(point.before, float), np.array(point.after, float)
        axis, style = Axis(self.metric.name, self.metric.unit), self.colours.plot[colour]
        gap = [Text()] if room > _ROOMY_PLOT_LINES else []
        height = min(room - 2 * len(gap), _MOST_PLOT_LINES)
        return [*gap, *distribution_lines(axis, old, new, style, self.colours, self.width, height), *gap]

    def _drawn(self, panel: Panel, room: int) -> list[Text]:
        return [styled([line], self.colours.plot) for line in draw(Figure([panel]), self.width - 1, room)]

    def _notes(self, result: RerunResult, messages: Sequence[str], *, wrap: bool = True) -> list[Text]:
        """What differs, and then every reason for doubt."""
        changed = "; ".join(filter(None, [", ".join(result.files), *result.environment]))
        notes: list[tuple[str, str, Colour]] = []
        if changed:
            notes.append(("changed", changed, "plain"))
        elif result.unchanged:
            notes.append(("changed", "nothing: the same program in the same environment", "faint"))
        for message in [*messages, *result.caveats]:
            if message.startswith("! "):
                notes.append(("! found", _finding(message, len(result.points)), "warning"))
            else:
                notes.append(("note", message, "plain"))
        if len(result.points) == 1:
            [point] = result.points
            if point.verdict == "stand-in":
                notes.append(("note", "It is another program, so the times do not compare.", "plain"))
            if point.verdict == "unclear" and point.comparison and point.comparison.needs:
                needed = counted(point.comparison.needs, "more sample")
                notes.append(("note", f"It needs about {needed} a side. R chooses how many.", "plain"))
            for metric, _, other in result.others:
                text = f"{metric.name} {change_text(other.ratio)}, {_compared(other, metric.unit)}"
                notes.append(("also", text, "plain"))
        return [line for note in notes for line in self._labelled(*note, wrap=wrap)]

    def _labelled(self, label: str, text: str, colour: Colour = "plain", *, wrap: bool = True) -> list[Text]:
        text = printable(" ".join(text.split()))
        parts = textwrap.wrap(text, max(20, self.width - _LABEL_WIDTH - 2)) if wrap else [text]
        style = self.colours.plot[colour]
        label_style = self.colours.faint if colour == "plain" else style
        return [
            Text.assemble((f" {'' if number else label:{_LABEL_WIDTH}}", label_style), (part, style))
            for number, part in enumerate(parts)
        ]


def _finding(message: str, point_count: int) -> str:
    """A finding reads `! UID: text`. With only one point, its UID says nothing."""
    return message.partition(": ")[2] if point_count == 1 else message.removeprefix("! ")


def _median(values: Sequence[float], unit: str) -> str:
    return f"{format_quantity(statistics.median(values), unit)} ({len(values):,})"


def _medians(point: PointResult, unit: str) -> str:
    return " → ".join(_median(values, unit) for values in (point.before, point.after) if values)


def _compared(comparison: Comparison, unit: str) -> str:
    sides = [
        (comparison.baseline_value, comparison.baseline_n),
        (comparison.candidate_value, comparison.candidate_n),
    ]
    return " → ".join(
        format_quantity(value, unit) + (f" ({count:,})" if count > 1 else "")
        for value, count in sides
        if value is not None
    )


def _so_far(point: PointResult, unit: str) -> Change:
    change = math.nan
    if point.before and point.after and (before := statistics.median(point.before)) > 0:
        change = statistics.median(point.after) / before - 1
    text = _median(point.after, unit) if point.after else "waiting"
    return Change(point.label, change, math.nan, math.nan, text, "0" if point.after else "faint")


def _judged(point: PointResult) -> Change:
    comparison, (sign, colour) = point.comparison, look_of(point.verdict)
    if not comparison:
        return Change(point.label, math.nan, math.nan, math.nan, f"{sign} {point.verdict}", colour)
    value, low, high = (
        math.nan if ratio is None else ratio - 1
        for ratio in (comparison.ratio, comparison.low, comparison.high)
    )
    text = f"{change_text(comparison.ratio):>7} {sign} {point.verdict}"
    return Change(point.label, value, low, high, text, colour)


def _importance(point: PointResult) -> tuple[bool, bool, float]:
    ratio = (point.comparison and point.comparison.ratio) or 1
    is_clear = point.verdict not in _UNREMARKABLE and look_of(point.verdict)[0] != "~"
    return look_of(point.verdict) == _FAILED, is_clear, abs(ratio - 1)
