"""Colour scales, from a few colours that a theme or a medium supplies."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from perfx.render.plots.figure import SHADES, Shade

Rgb: TypeAlias = tuple[int, int, int]

VIRIDIS: list[Rgb] = [(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)]
"""Five stops of van der Walt and Smith's scale, for where there is no theme."""
_FAINTEST_DOT = 0.3
"""Dots start this far along the scale, whose first steps are close to the background."""
_BLUES: list[Rgb] = [(130, 170, 205), (0, 114, 178), (33, 145, 140)]


def shade_colours(
    stops: Sequence[Rgb] = VIRIDIS, densities: Sequence[Rgb] = _BLUES
) -> dict[Shade, tuple[str, str | None]]:
    """Return each shade's ink and background, as #rrggbb."""
    colours: dict[Shade, tuple[str, str | None]] = {}
    for step, place in enumerate(np.linspace(0, 1, SHADES).tolist()):
        ground = _between(stops, place)
        ink = "#000000" if brightness(ground) > 0.5 else "#ffffff"
        colours[Shade("cell", step)] = ink, _hex(ground)
        colours[Shade("fill", step)] = _hex(ground), _hex(ground)
        colours[Shade("dot", step)] = _hex(_between(stops, _FAINTEST_DOT + place * (1 - _FAINTEST_DOT))), None
        colours[Shade("density", step)] = _hex(_between(densities, place)), None
    return colours


def brightness(colour: Rgb) -> float:
    """How bright the colour looks, from 0 to 1, by the weights of ITU-R BT.601."""
    return float(np.dot(colour, (0.299, 0.587, 0.114))) / 255


def _between(stops: Sequence[Rgb], place: float) -> Rgb:
    places = np.linspace(0, 1, len(stops))
    red, green, blue = (round(np.interp(place, places, channel)) for channel in zip(*stops, strict=True))
    return red, green, blue


def _hex(colour: Rgb) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)
