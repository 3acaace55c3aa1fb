"""Lines of text in colours."""

from typing import TypeAlias

from rich.cells import cell_len

from perfx.core.text import fit
from perfx.render.plots.figure import ALL_SERIES_COLOURS, Colour
from perfx.render.plots.scale import Scale

Line: TypeAlias = list[tuple[str, Colour]]

MARKERS: dict[Colour, str] = {
    "cursor": "◆",
    "good": "★",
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
