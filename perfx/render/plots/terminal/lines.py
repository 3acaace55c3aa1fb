"""Lines of text in colours."""

import math
from typing import Literal, TypeAlias

from rich.cells import cell_len

from perfx.core.text import fit
from perfx.render.plots.figure import ALL_SERIES_COLOURS, SHADES, Colour, Shade
from perfx.render.plots.scale import Scale

Line: TypeAlias = list[tuple[str, Colour]]

MARKERS: dict[Colour, str] = {
    "cursor": "◆",
    "good": "★",
    "bad": "▲",
    **dict(zip(ALL_SERIES_COLOURS, "●■▲▼○□△▽×+", strict=True)),
}
"""Series differ in shape too, since colour is never the only signal."""


def fit_line(line: Line, width: int) -> Line:
    fitted: Line = []
    for text, colour in line:
        if width > 0:
            fitted.append((text if cell_len(text) <= width else fit(text.rstrip(), width), colour))
            width -= cell_len(text)
    return [*fitted, (" " * width, "plain")]


def line_width(line: Line) -> int:
    return sum(cell_len(text) for text, _ in line)


def column_glyphs(share: float, height: int) -> str:
    """Return an upright bar's signs, from the bottom. A share above zero is never drawn as nothing."""
    full, eighths = divmod(max(share > 0, round(share * height * 8)), 8)
    return ("█" * full + " ▁▂▃▄▅▆▇"[eighths]).rstrip()


def fill_glyph(step: int) -> str:
    """A filled cell's ink is its background, so this sign shows only where there is no colour."""
    return "░▒▓█"[step * 4 // SHADES]


def colour_key(scale: Scale, use: Literal["fill", "dot"], room: int, *, reverse: bool = False) -> Line:
    """Draw a colour scale between its least and greatest value, with the middle one if there is room."""
    middle = math.sqrt(scale.low * scale.high) if scale.log else (scale.low + scale.high) / 2
    low, between, high = (scale.text(value, 3) for value in (scale.low, middle, scale.high))
    each = max(1, min(3, (room - cell_len(f"{scale.title} {low}  {between}  {high}")) // SHADES))
    steps = list(reversed(range(SHADES)) if reverse else range(SHADES))
    ramp: Line = [((fill_glyph(step) if use == "fill" else "█") * each, Shade(use, step)) for step in steps]
    if each > 1:
        ramp.insert(SHADES // 2, (f" {between} ", "faint"))
    return [(f"{scale.title} ", "plain"), (f"{low} ", "faint"), *ramp, (f" {high}", "faint")]


def density_key(most: int) -> Line:
    ramp: Line = [("⣿", Shade("density", step)) for step in range(0, SHADES, 2)]
    return [("1 ", "faint"), *ramp, (f" {most:,} points a cell", "faint")]


def bar(share: float, width: int) -> str:
    """Draw a bar from zero, in half cells. A share above zero is never drawn as nothing."""
    full, half = divmod(max(share > 0, round(min(1, share) * width * 2)), 2)
    return ("━" * full + "╸" * half).ljust(width)


def ruler(scale: Scale, width: int) -> str:
    """Write tick labels along one line, each after a stroke at its place."""
    line = ""
    for place, text in scale.ticks(width // 9):
        at = round(place * (width - 1))
        if at > len(line) or not line:
            line = line.ljust(at) + f"╵{text}"
    return line
