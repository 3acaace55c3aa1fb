"""Small plots of each row's samples, on one scale, to stand in a column of the table."""

from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from perfx.core.columns import Floats, Ints
from perfx.core.text import printable
from perfx.core.units import display_scale, format_number
from perfx.render.plots.scale import LEAST_FOR_BOX
from perfx.tables.table import Table


class Strips(NamedTuple):
    axis: str
    """The values at both ends, for the heading."""
    rows: list[tuple[str, str, str]]
    """What is left of the statistic's mark, the mark, and what is right of it."""


def strips(table: Table, metric: str, rows: Ints, width: int) -> Strips | None:
    """Draw `╶─━●━──╴`: the range of the samples, their middle half, and the statistic.

    The scale is that of the given rows. A stand-in is another program, so it is left out.
    With no row that has two samples there is nothing to draw.
    """
    if not len(rows):
        return None
    measured = table.measurements(metric, rows)
    centres = np.where(table.rows.stand_in[rows], np.nan, measured.centre(table.statistic))
    known = np.isfinite(centres)
    parts = np.split(measured.samples.values, np.cumsum(measured.samples.counts)[:-1])
    samples = [np.sort(part[np.isfinite(part)]) for part in parts]
    marks = np.array([_marks(*each) for each in zip(samples, centres.tolist(), strict=True)])
    if not known.any() or (marks[known, 0] == marks[known, 4]).all():
        return None
    low, high = _ends(marks[known])
    places = np.rint((np.nan_to_num(marks) - low) / (high - low) * (width - 1)).clip(-1, width).astype(int)
    drawn = [
        _strip(row, width) if shown else (" " * width, "", "")
        for row, shown in zip(places.tolist(), known.tolist(), strict=True)
    ]
    return Strips(_axis(low, high, table.unit(metric), width), drawn)


def _marks(ordered: Floats, centre: float) -> tuple[float, ...]:
    """The least sample, the lower quartile, the statistic, the upper quartile and the greatest sample."""
    if not len(ordered):
        return (centre,) * 5
    quarter = len(ordered) // 4
    box = (ordered[quarter], ordered[-1 - quarter]) if len(ordered) >= LEAST_FOR_BOX else (centre, centre)
    return ordered[0], box[0], centre, box[1], ordered[-1]


def _ends(marks: Floats) -> tuple[float, float]:
    """The scale ends before a far outlier, which would squeeze all rows into one cell."""
    first, last = marks[:, 1:4].min(), marks[:, 1:4].max()
    reach = max(last - first, 2 * np.sort(marks[:, 4] - marks[:, 0])[len(marks) // 2]) or np.inf
    return float(max(marks.min(), first - reach)), float(min(marks.max(), last + reach))


def _strip(places: list[int], width: int) -> tuple[str, str, str]:
    least, lower, centre, upper, most = places
    signs = [" "] * width
    for x in range(max(0, least), min(most + 1, width)):
        signs[x] = "━" if lower <= x <= upper else "╶" if x == least else "╴" if x == most else "─"
    if least < 0:
        signs[0] = "‹"
    if most >= width:
        signs[-1] = "›"
    return "".join(signs[:centre]), "●", "".join(signs[centre + 1 :])


def _axis(low: float, high: float, unit: str, width: int) -> str:
    size, name = display_scale(max(abs(low), abs(high)), unit)
    for digits in range(3, 8):
        left, right = (format_number(end / size, digits) for end in (low, high))
        if left != right:
            break
    for end in (printable(f"{right} {name}".rstrip()), right):
        if cell_len(left + end) < width:
            return left.ljust(width - cell_len(end)) + end
    return " " * width
