"""From values to places along an axis, and its ticks."""

import copy
import math
from collections.abc import Iterable

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.core.text import printable
from perfx.core.units import display_scale, format_number
from perfx.render.plots.figure import SHADES, Axis, Chart, HeatMap, Strips

LEAST_FOR_BOX = 5  # Fewer samples are better seen one by one.


class Scale:
    """A logarithmic axis turns linear where a value is zero or negative, so that none is left out."""

    def __init__(self, axis: Axis, data: Iterable[Floats]) -> None:
        ends = [pick.reduce(values) for values in data if len(values) for pick in (np.fmin, np.fmax)]
        known = [float(end) for end in ends if math.isfinite(end)] or [0.0]
        low, high = min(known), max(known)
        self.axis, self.log = axis, axis.log and low > 0
        if axis.from_zero and not self.log:
            low, high = min(low, 0), max(high, 0)
        if high - low <= abs(high) * 1e-12:
            margin = abs(high) * 0.05 or 1
            low, high = low - margin, high + margin
        self.low, self.high = low, high
        self.size, self._unit = display_scale(max(abs(low), abs(high)), axis.unit)
        """`size` is that of the unit in which the ticks are written."""

    def between(self, low: float, high: float) -> "Scale":
        """Return the same scale with other ends."""
        other = copy.copy(self)
        other.low, other.high = low, high
        return other

    @property
    def title(self) -> str:
        notes = ", ".join(filter(None, (self._unit, "log" if self.log else "")))
        return printable(f"{self.axis.label} ({notes})" if notes else self.axis.label)

    def place(self, values: Floats | float) -> Floats:
        """Return where the values lie along the axis, from 0 to 1."""
        low, high, array = self.low, self.high, np.asarray(values, float)
        if self.log:
            low, high, array = math.log(low), math.log(high), np.log(array)
        return np.asarray((array - low) / (high - low))

    def bins(self, values: Floats, count: int) -> Ints:
        """Return which of `count` equal parts of the axis each value lies in."""
        return np.asarray((self.place(values) * count).astype(np.int32).clip(0, count - 1))

    def edges(self, count: int) -> Floats:
        return np.asarray((np.geomspace if self.log else np.linspace)(self.low, self.high, count + 1))

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Return the place and the label of at most `most` ticks."""
        return [(float(self.place(value)), text) for value, text in self.labelled(most)]

    def labelled(self, most: int) -> list[tuple[float, str]]:
        """Return the value and the label of at most `most` ticks."""
        own = [(at, printable(text)) for at, text in self.axis.ticks.items() if self.low <= at <= self.high]
        if own:
            return own[:: math.ceil(len(own) / max(2, most))]
        return [(value, self.text(value)) for value in self.round_values(most)]

    def round_values(self, most: int) -> list[float]:
        low, high, most = self.low / self.size, self.high / self.size, max(2, most)
        values = _decades(low, high, most) if self.log and high >= low * 5 else _round_steps(low, high, most)
        return [value * self.size for value in values if not self.axis.whole or value % 1 == 0]

    def text(self, value: float, digits: int = 9) -> str:
        """Write a value in the unit that the title names."""
        return format_number(value / self.size, digits)


def _round_steps(low: float, high: float, most: int) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    found: list[float] = []
    for step in (power * 10, power * 5, power * 2, power):
        values = [n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        if len(values) <= most or len(found) < 2:
            found = values
    return found


def _decades(low: float, high: float, most: int) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        values = [v for p in powers for d in digits if low * 0.999 <= (v := d * 10.0**p) <= high * 1.001]
        if len(values) <= most:
            break
    return values[:: math.ceil(len(values) / most)]


def chart_scales(chart: Chart) -> tuple[Scale, Scale]:
    heights = [series.y for series in chart.series]
    for series in chart.series:
        if series.errors is not None:
            # A bar may be wider than its value is large, but must not take the axis below zero.
            lows = np.where(series.y > 0, np.maximum(series.y - series.errors, series.y / 2), series.y)
            heights += [series.y + series.errors, lows]
    return Scale(chart.x, (series.x for series in chart.series)), Scale(chart.y, heights)


def key_scale(chart: Chart) -> Scale | None:
    if not chart.key:
        return None
    scale = Scale(chart.key, (series.tints for series in chart.series if series.tints is not None))
    return scale.between(scale.high, scale.low) if chart.lower_is_better else scale


def strip_scale(panel: Strips) -> Scale:
    ends = np.array([end for strip in panel.strips for end in (strip.centre, *(strip.extent or ()))])
    if panel.reference is not None:
        ends = np.r_[ends, panel.reference]
    return Scale(panel.axis, [ends[np.isfinite(ends)], *(strip.samples for strip in panel.strips)])


def heat_scale(panel: HeatMap) -> Scale:
    return Scale(panel.value, [panel.values.ravel()])


def heat_steps(panel: HeatMap) -> Ints:
    """Return each cell's step on the colour scale, whose last step is the best."""
    places = heat_scale(panel).place(panel.values)
    return shade_steps(places if panel.higher_is_better else 1 - places)


def shade_steps(places: Floats) -> Ints:
    """Return the step of the colour scale for each place from 0 to 1, and -1 for NaN."""
    return np.asarray(np.nan_to_num((places * SHADES).clip(0, SHADES - 1), nan=-1).astype(int))


def density_steps(counts: Ints) -> Ints:
    """Return the step of the colour scale for each count of points. The scale is logarithmic."""
    return shade_steps(np.log(np.maximum(counts, 1)) / math.log(max(2, int(counts.max()))))


def quartiles(samples: Floats) -> tuple[float, float] | None:
    if len(samples) < LEAST_FOR_BOX:
        return None
    low, high = np.quantile(samples, (0.25, 0.75))
    return float(low), float(high)
