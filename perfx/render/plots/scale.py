"""From values to places along an axis, and its ticks."""

import math
from collections.abc import Iterable

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.core.text import printable
from perfx.core.units import display_scale, format_number
from perfx.render.plots.figure import Axis, Chart, HeatMap, Strips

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
        self._size, self._unit = display_scale(max(abs(low), abs(high)), axis.unit)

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
        most = max(2, most)
        own = {at: text for at, text in self.axis.ticks.items() if self.low <= at <= self.high}
        if own:
            kept = list(own.items())[:: math.ceil(len(own) / most)]
            return [(float(self.place(at)), printable(text)) for at, text in kept]
        low, high = self.low / self._size, self.high / self._size
        values = _decades(low, high, most) if self.log and high >= low * 5 else _round_steps(low, high, most)
        return [(float(self.place(value * self._size)), format_number(value, 9)) for value in values]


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
    return Scale(chart.x, (s.x for s in chart.series)), Scale(chart.y, (s.y for s in chart.series))


def strip_scale(panel: Strips) -> Scale:
    ends = np.array([end for strip in panel.strips for end in (strip.centre, *(strip.extent or ()))])
    if panel.reference is not None:
        ends = np.r_[ends, panel.reference]
    return Scale(panel.axis, [ends[np.isfinite(ends)], *(strip.samples for strip in panel.strips)])


def merit(panel: HeatMap) -> Floats:
    """Rate each cell, from 0 for the worst to 1 for the best."""
    place = Scale(panel.value, [panel.values.ravel()]).place(panel.values)
    return place if panel.higher_is_better else 1 - place


def occupied(x: Floats, y: Floats, columns: int, rows: int) -> tuple[Floats, Floats]:
    """Return one place per occupied cell of a grid, so that millions of points cost no more than the dots."""
    cell = np.rint(x * (columns - 1)) * rows + np.rint(y * (rows - 1))
    grid = np.zeros(columns * rows, bool)
    grid[cell[~np.isnan(cell)].astype(np.int32)] = True
    column, row = np.divmod(np.flatnonzero(grid), rows)
    return column / max(1, columns - 1), row / max(1, rows - 1)


def quartiles(samples: Floats) -> tuple[float, float] | None:
    if len(samples) < LEAST_FOR_BOX:
        return None
    low, high = np.quantile(samples, (0.25, 0.75))
    return float(low), float(high)
