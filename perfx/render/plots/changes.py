"""Panels about what changed: a forest plot, and new samples over old ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats
from perfx.core.units import FRACTION
from perfx.render.plots.figure import Axis, Chart, Colour, Series, Strip, Strips
from perfx.render.plots.scale import Scale

_BINS = 36
_LEAST_STACK = 5


class Change(NamedTuple):
    """A change and its interval, as fractions. NaN is unknown, and an end may be infinite."""

    label: str
    value: float
    low: float
    high: float
    text: str
    colour: Colour = "plain"


def forest(changes: Sequence[Change], label: str = "change") -> Strips:
    """Draw a line per change, with its interval, around a line at zero."""
    strips = [
        Strip(name, value, np.zeros(0), text, colour, (low, high) if low <= high else None, None, colour)
        for name, value, low, high, text, colour in changes
    ]
    return Strips(Axis(label, FRACTION), strips, reference=0)


def overlay(
    axis: Axis, old: Floats, new: Floats, names: tuple[str, str] = ("before", "now"), colour: Colour = "0"
) -> Chart:
    """Draw the old samples as a histogram, and the new ones as dots that pile up on it. Either may be empty.

    The histogram is as tall as the tallest pile, so that the shapes compare whatever the counts.
    """
    old, new = old[np.isfinite(old)], new[np.isfinite(new)]
    scale = Scale(axis, [old, new])
    bins = scale.bins(new, _BINS)
    order = np.argsort(bins, kind="stable")
    heights = np.empty(len(new))
    heights[order] = np.arange(len(new)) - np.searchsorted(bins[order], bins[order]) + 0.5
    top = max(_LEAST_STACK, heights.max(initial=0) + 0.5)
    series = []
    if len(old):
        counts = np.bincount(scale.bins(old, _BINS), minlength=_BINS)
        tops = np.r_[counts / counts.max() * top, 0]
        series.append(Series(scale.edges(_BINS), tops, "bars", f"{names[0]} ({len(old):,})", "faint"))
    series.append(Series(new, heights, "dots", f"{names[1]} ({len(new):,})", colour))
    return Chart(axis, Axis("samples", from_zero=True, numbered=False), series)
