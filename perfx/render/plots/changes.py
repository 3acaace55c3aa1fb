"""A forest plot: changes with their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfx.core.units import FRACTION
from perfx.render.plots.figure import Axis, Colour, Strip, Strips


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
