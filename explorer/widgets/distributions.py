"""Two sets of samples as overlapping hills, each with its samples marked underneath."""

import numpy as np
from rich.color import Color, blend_rgb
from rich.style import Style
from rich.text import Text

from perfx.core.columns import Floats, Ints
from perfx.core.text import fit
from perfx.explorer.theme_colours import ThemeColours
from perfx.render.plots.figure import Axis
from perfx.render.plots.scale import LEAST_FOR_BOX, Scale
from perfx.render.plots.terminal.lines import ruler

_BLOCKS = " ▁▂▃▄▅▆▇█"
_MARGIN = 10
_OUTLIER_REACH = 4  # In interquartile ranges beyond the quartiles.


def distribution_lines(
    axis: Axis, old: Floats, new: Floats, style: Style, colours: ThemeColours, width: int, height: int
) -> list[Text]:
    """One side may be empty. Samples so far out that they would flatten the rest are counted at the edge."""
    track = max(10, width - _MARGIN - 6)
    scale = _scale(axis, [side for side in (old, new) if len(side)])
    rows = max(0, height - 3)
    peak = max(0, rows * 8 - 3)
    most = max(len(old), len(new))
    # The new hill grows to its full height as its samples land.
    old_tops = _hill(scale.place(old), track, peak)
    new_tops = _hill(scale.place(new), track, peak * min(1, len(new) / min(most, LEAST_FOR_BOX * 2)))
    style = Style(color=style.color)
    feet = [8 * row for row in reversed(range(rows))]
    lines = [_hill_line(old_tops - foot, new_tops - foot, colours.rule, style) for foot in feet]
    for name, samples, marks in [("now", new, style), ("before", old, colours.faint)]:
        lines.append(Text(f" {name:{_MARGIN - 1}}{_rug(scale.place(samples), track)}", marks))
    return [*lines, Text(f" {fit(scale.title, _MARGIN - 1)}{ruler(scale, track)}", colours.faint)]


def _scale(axis: Axis, sides: list[Floats]) -> Scale:
    kept = []
    for samples in sides:
        low, high = np.quantile(samples, (0.25, 0.75))
        reach = max(_OUTLIER_REACH * (high - low), abs(high) * 0.1)
        kept.append(samples[(samples >= low - reach) & (samples <= high + reach)])
    scale = Scale(axis, kept)
    margin = max((scale.high - scale.low) * 0.2, abs(scale.high) * 0.02)  # Close samples should look close.
    start = scale.low - margin
    return scale.between(start if scale.low < 0 else max(0, start), scale.high + margin)


def _cells(places: Floats, width: int) -> Ints:
    return np.asarray(np.rint(places[(places >= 0) & (places <= 1)] * (width - 1)).astype(int))


def _hill(places: Floats, width: int, peak: float) -> Ints:
    """The height of each column in eighths of a line: a Gaussian kernel density, by Silverman's rule."""
    cells = _cells(places, width)
    if not len(cells):
        return np.zeros(width, int)
    low, high = np.quantile(cells, (0.25, 0.75))
    bandwidth = max(1.0, 0.9 * min(cells.std(), (high - low) / 1.34) * len(cells) ** -0.2)
    kernel = np.exp(-0.5 * (np.arange(1 - width, width) / bandwidth) ** 2)
    density = np.convolve(np.bincount(cells, minlength=width), kernel, "valid")
    return np.asarray(np.rint(density / density.max() * peak).astype(int))


def _hill_line(old: Ints, new: Ints, old_style: Style, new_style: Style) -> Text:
    """One line of both hills, whose heights are in eighths above its foot. Overlap mixes their colours."""
    both = new_style + Style(dim=True)
    if old_style.color and new_style.color:
        mixed = blend_rgb(old_style.color.get_truecolor(), new_style.color.get_truecolor(), 0.55)
        both = Style(color=Color.from_triplet(mixed))
    line = Text(" " * _MARGIN)
    for old_top, new_top in zip(old.clip(0, 8).tolist(), new.clip(0, 8).tolist(), strict=True):
        lower, upper = sorted((old_top, new_top))
        taller = new_style if new_top > old_top else old_style
        if lower == 8:
            line.append(_BLOCKS[8], both + Style(bgcolor=both.color))
        elif upper == 8:  # A cell has two colours: the taller hill is its background.
            front = both if lower else taller
            line.append(_BLOCKS[lower or 8], front + Style(bgcolor=taller.color))
        else:
            line.append(_BLOCKS[upper], both if lower * 2 > upper else taller)
    return line


def _rug(places: Floats, width: int) -> str:
    """A dot for a sample, a larger one where several share a cell, and a bar at the median."""
    counts = np.bincount(_cells(places, width), minlength=width)
    marks = [" •●"[min(count, 2)] for count in counts.tolist()]
    if len(places) >= LEAST_FOR_BOX:
        marks[round(float(np.median(places)) * (width - 1))] = "┃"
    rug = "".join(marks)
    if below := int((places < 0).sum()):
        rug = f"‹{below}" + rug[len(f"‹{below}") :]
    above = int((places > 1).sum())
    return f"{rug} {above}›" if above else rug
