"""The colours of plots and documents, taken from the theme."""

import math
from collections.abc import Mapping

from rich.style import Style
from textual.color import Color, Lab, lab_to_rgb, rgb_to_lab

from perfx.render.plots.figure import ALL_SERIES_COLOURS, Colour
from perfx.render.plots.shades import shade_colours

_VARIABLES: dict[Colour, str] = {
    "heading": "text-primary",
    "cursor": "text-accent",
    "good": "text-success",
    "warning": "text-warning",
    "bad": "text-error",
}
_SERIES_VARIABLES = ("text-secondary", "text-primary", "text-success", "text-error", "text-warning")
_HUES = 24


def plot_colours(variables: Mapping[str, str]) -> dict[Colour, Style]:
    """Return a style for each colour's job, given the theme's variables."""

    def themed(name: str) -> Color:
        return Color.parse(variables[name])

    styles: dict[Colour, Style] = {"plain": Style(), "faint": Style(dim=True), "strong": Style(bold=True)}
    for colour, name in _VARIABLES.items():
        styles[colour] = Style(color=themed(name).rich_color, bold=colour in ("cursor", "heading") or None)
    series, background = [themed(name) for name in _SERIES_VARIABLES], themed("background")
    if background.ansi is not None:  # The terminal's own colours are not known, so they cannot be mixed.
        series, shades = series * 2, shade_colours()
    else:
        series = _far_apart(series[0], themed("text-accent"), dark=background.brightness < 0.5)
        first, best = series[0], themed("text-success").blend(background.inverse, 0.25)
        middle = background.blend(first, 0.6)
        stops = [background.blend(first, 0.12), middle, best]
        densities = [background.blend(first, 0.45), first, first.blend(background.inverse, 0.85)]
        shades = shade_colours([stop.rgb for stop in stops], [stop.rgb for stop in densities])
    for colour, own in zip(ALL_SERIES_COLOURS, series, strict=True):
        styles[colour] = Style(color=own.rich_color)
    for shade, (ink, ground) in shades.items():
        styles[shade] = Style(color=ink, bgcolor=ground)
    return styles


def _far_apart(first: Color, cursor: Color, *, dark: bool) -> list[Color]:
    """Turn the theme's colour through the hues, taking each time the one farthest from those in use.

    A theme's own colours often lie so close that six series would look like two.
    """
    lightness, chroma = (72, 46) if dark else (44, 52)
    hues = [_hue(first), _hue(cursor)]
    while len(hues) <= len(ALL_SERIES_COLOURS):
        turns = (hues[0] + math.tau * step / _HUES for step in range(_HUES))
        hues.append(max(turns, key=lambda turn: min(abs(math.remainder(turn - h, math.tau)) for h in hues)))
    labs = (Lab(lightness, chroma * math.cos(hue), chroma * math.sin(hue)) for hue in (hues[0], *hues[2:]))
    return [lab_to_rgb(lab).clamped for lab in labs]


def _hue(colour: Color) -> float:
    """The angle in CIELAB, where equal turns look about equally large."""
    lab = rgb_to_lab(colour)
    return math.atan2(lab.b, lab.a)
