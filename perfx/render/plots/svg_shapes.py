"""The elements that SVG figures are made of."""

from html import escape

import numpy as np

from perfx.core.columns import Floats
from perfx.core.text import printable
from perfx.render.plots.figure import Colour, Series
from perfx.render.plots.shades import shade_colours

_BLUES = [(176, 206, 230), (0, 114, 178), (8, 29, 88)]
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS: dict[Colour, str] = {
    "plain": "#222",
    "faint": "#777",
    "strong": "#000",
    "heading": "#0072b2",
    "cursor": "#d55e00",
    "good": "#009e73",
    "warning": "#e69f00",
    "bad": "#c0271b",
    "0": "#0072b2",
    "1": "#cc79a7",
    "2": "#e69f00",
    "3": "#56b4e9",
    "4": "#009e73",
    # Five more, from Paul Tol's muted scheme.
    "5": "#332288",
    "6": "#882255",
    "7": "#999933",
    "8": "#44aa99",
    "9": "#aa4499",
    **{shade: ink for shade, (ink, _) in shade_colours(densities=_BLUES).items()},
}
_CIRCLE = "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"
_SQUARE, _UP, _DOWN = "m-3.5-3.5h7v7h-7z", "m0-5l4.5 8h-9z", "m0 5l4.5-8h-9z"
_SIGNS: dict[Colour, tuple[str, bool]] = {
    "cursor": ("m0-7l7 7l-7 7l-7-7z", True),
    "good": ("m0-6.5l1.7 4.3l4.5.2l-3.5 2.9l1.1 4.4l-3.8-2.5l-3.8 2.5l1.1-4.4l-3.5-2.9l4.5-.2z", True),
    "bad": (_UP, True),
    "1": (_SQUARE, True),
    "2": (_UP, True),
    "3": (_DOWN, True),
    "4": (_CIRCLE, False),
    "5": (_SQUARE, False),
    "6": (_UP, False),
    "7": (_DOWN, False),
    "8": ("m-4-4l8 8m0-8l-8 8", False),
    "9": ("m-5 0h10m-5-5v10", False),
}
"""Each colour's outline, and whether it is filled. They are the terminal's signs."""
DASHED = 'stroke-dasharray="5 4"'


def _escaped(words: str, most: int) -> str:
    words = printable(words if len(words) <= most else words[: most - 1] + "…")
    return escape(words.replace("\ufffe", "").replace("\uffff", ""))


def text(
    x: float, y: float, words: str, colour: Colour = "plain", anchor: str = "start", most: int = 42
) -> str:
    style = f'fill="{_COLOURS[colour]}" text-anchor="{anchor}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{_escaped(words, most)}</text>'


def outlined(element: str) -> str:
    """Give a text a white edge, so that it can be read over points."""
    return f'<g stroke="#fff" stroke-width="3" paint-order="stroke">{element}</g>'


def heading(x: float, y: float, words: str) -> str:
    return (
        f'<text x="{x}" y="{y}" fill="#222" font-size="15" font-weight="bold">{_escaped(words, 105)}</text>'
    )


def upright_text(x: float, y: float, words: str) -> str:
    label = text(0, 0, words, anchor="middle", most=54)
    return f'<g transform="translate({x:.1f} {y:.1f}) rotate(-90)">{label}</g>'


def path(steps: str, colour: Colour, width: float = 1, extra: str = "") -> str:
    return f'<path d="{steps}" fill="none" stroke="{_COLOURS[colour]}" stroke-width="{width}" {extra}/>'


def grid_line(steps: str) -> str:
    return path(steps, "faint", 1, 'stroke-opacity="0.2"')


def dots(xs: Floats, ys: Floats, colour: Colour, size: float) -> str:
    steps = "".join(f"M{x:.0f} {y:.0f}h.01" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))
    return path(steps, colour, size, 'stroke-linecap="round"')


def signs(xs: Floats, ys: Floats, colour: Colour) -> str:
    outline, filled = _SIGNS.get(colour, (_CIRCLE, True))
    steps = "".join(f"M{x:.1f} {y:.1f}{outline}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))
    return f'<path d="{steps}" fill="{_COLOURS[colour]}"/>' if filled else path(steps, colour, 1.5)


def box(x: float, y: float, width: float, height: float, colour: Colour, opacity: float) -> str:
    shape = f'x="{x:.1f}" y="{y:.1f}" width="{max(0, width):.1f}" height="{height:.1f}"'
    return f'<rect {shape} fill="{_COLOURS[colour]}" fill-opacity="{opacity:.2f}"/>'


def swatch(series: Series, left: float, y: float) -> str:
    """Draw a sample of a series for the legend."""
    if series.shape == "bars":
        return box(left + 4, y - 5, 12, 10, series.colour, 0.8)
    if series.shape == "guide":
        return path(f"M{left:.1f} {y}h20", series.colour, 1.5, DASHED)
    line = path(f"M{left:.1f} {y}h20", series.colour, 1.5) if series.shape == "line" else ""
    return line + signs(np.array([left + 10]), np.array([y]), series.colour)
