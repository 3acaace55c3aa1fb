"""The axis up a chart. A terminal has so few lines that its ticks must be fitted to them.

A tick is drawn only if its value lies at the middle of its line, and no mark on that line lies far from it.
"""

import math
from collections.abc import Iterator

import numpy as np

from perfx.core.columns import Floats
from perfx.render.plots.scale import Scale

_TICK_SLACK = 0.25
_MARK_SLACK = 0.25
"""These say how far, in lines, a tick may lie from the middle of its line, and a mark from its tick."""
_UNSEEN = 0.025
"""A mark this near to a tick, as a share of the axis, may always share its line."""
_OVERHANG = 0.3


def fitted(scale: Scale, lines: int, marks: Floats) -> tuple[Scale, dict[int, str]]:
    """Widen the scale a little, and return it with the label of each line that has one, from the bottom."""
    if scale.axis.ticks:
        return scale, {round(place * (lines - 1)): text for place, text in scale.ticks(lines)}
    best: tuple[float, Scale, dict[int, str]] = (-math.inf, scale, {})
    wanted = min(5, max(2, (lines + 1) // 2))
    for wider, values in _log_choices(scale, lines) if scale.log else _linear_choices(scale, lines):
        labels = _labels(wider, lines, values, marks)
        filled = float(wider.place(scale.high) - wider.place(scale.low))
        score = min(filled, 1) + 0.06 * min(len(labels), wanted) - 0.04 * _unevenness(labels)
        score += (0, 1, 1.4)[min(len(labels), 2)]
        score -= 0.01 * max(map(_digits, labels.values()), default=0) + 0.015 * max(0, len(labels) - 8)
        if score > best[0]:
            best = score, wider, labels
    return best[1], best[2]


def _linear_choices(scale: Scale, lines: int) -> Iterator[tuple[Scale, Floats]]:
    """Yield scales on which a round step takes a whole number of lines, each with its round values."""
    low, high = scale.low / scale.size, scale.high / scale.size
    power = 10.0 ** math.floor(math.log10((high - low) / lines))
    for step in (power * digits for digits in (1, 2, 2.5, 4, 5, 10, 20, 25, 40, 50, 100)):
        if scale.axis.whole and step % 1:
            continue
        for apart in range(1 if lines < 14 else 2, max(3, lines // 2 + 1)):
            each = step / apart
            first, last = math.floor(low / each + _OVERHANG), math.ceil(high / each - _OVERHANG)
            if not lines // 3 <= last - first < lines:
                continue
            spare = (lines - 1 - (last - first)) // 2
            first -= min(spare, first) if first >= 0 else spare
            places = np.arange(first, first + lines)
            ends = first * each * scale.size, (first + lines - 1) * each * scale.size
            yield scale.between(*ends), places[places % apart == 0] // apart * step * scale.size


def _log_choices(scale: Scale, lines: int) -> Iterator[tuple[Scale, Floats]]:
    line = (scale.high / scale.low) ** (1 / (lines - 1))
    for below in (0, 0.2, 0.4, 0.6, 0.8):
        for above in (0, 0.25, 0.5, 0.75):
            wider = scale.between(scale.low / line**below, scale.high * line**above)
            for most in (lines // 2 + 1, lines * 2):
                yield wider, np.array(wider.round_values(most))


def _labels(scale: Scale, lines: int, values: Floats, marks: Floats) -> dict[int, str]:
    """Return the labels that mislead nobody."""
    heights = scale.place(marks) * (lines - 1)
    slack = max(_MARK_SLACK, _UNSEEN * lines)
    labels: dict[int, str] = {}
    for value, height in zip(values.tolist(), (scale.place(values) * (lines - 1)).tolist(), strict=True):
        line = round(height)
        strays = np.abs(heights[np.rint(heights) == line] - height) > slack
        crowded = lines >= 7 and line - 1 in labels
        if abs(height - line) <= _TICK_SLACK and not strays.any() and not crowded:
            labels[line] = scale.text(value)
    return labels


def _digits(label: str) -> int:
    return len(label.replace(".", "").strip("-0"))


def _unevenness(labels: dict[int, str]) -> int:
    """Count the different gaps between the labels, beyond one."""
    return max(0, len(set(np.diff(list(labels)).tolist())) - 1)
