"""A grid of terminal cells to draw on, which remembers the table row behind each mark."""

from itertools import groupby

import numpy as np
from rich.cells import cell_len

from perfx.core.text import fit, printable
from perfx.render.plots.figure import Colour
from perfx.render.plots.terminal.lines import Line

NO_ROW = -1
_REACH = 4
"""How many columns a click may miss a mark by. A line counts as two columns."""


class Canvas:
    """`x` counts columns from the left, and `y` lines from the top. What falls outside is dropped."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        blank: tuple[str, Colour] = (" ", "plain")
        self._cells = [[blank] * width for _ in range(height)]
        self.rows = np.full((height, width), NO_ROW)

    def put(self, x: int, y: int, glyph: str, colour: Colour) -> None:
        if 0 <= x < self.width and 0 <= y < self.height:
            self._cells[y][x] = glyph, colour

    def glyph(self, x: int, y: int) -> str:
        """Return what a cell holds. Outside the canvas, that is nothing."""
        return self._cells[y][x][0] if 0 <= x < self.width and 0 <= y < self.height else ""

    def write(self, x: int, y: int, text: str, colour: Colour, most: int | None = None) -> None:
        """Write a text from `x` on, cut to `most` columns and to the canvas."""
        text, room = printable(text), min(self.width - x, self.width if most is None else most)
        if cell_len(text) > room:
            text = fit(text, room)
        # A text with wide or combining characters stays in one piece, in the first of its cells.
        glyphs = list(text) if len(text) == cell_len(text) else [text, *[""] * (cell_len(text) - 1)]
        for offset, glyph in enumerate(glyphs):
            self.put(x + offset, y, glyph, colour)

    def write_line(self, x: int, y: int, line: Line) -> None:
        for text, colour in line:
            self.write(x, y, text, colour)
            x += cell_len(text)

    def paste(self, other: "Canvas", x: int, y: int) -> None:
        width, height = max(0, min(other.width, self.width - x)), max(0, min(other.height, self.height - y))
        for line in range(height):
            self._cells[y + line][x : x + width] = other._cells[line][:width]
        self.rows[y : y + height, x : x + width] = other.rows[:height, :width]

    def row_near(self, x: int, y: int) -> int | None:
        """Return the table row of the mark that is nearest to a cell, if one is near."""
        ys, xs = np.nonzero(self.rows != NO_ROW)
        distances = np.hypot(xs - x, (ys - y) * 2)
        if not len(distances) or distances.min() > _REACH:
            return None
        return int(self.rows[ys, xs][distances.argmin()])

    def lines(self) -> list[Line]:
        return [
            [("".join(glyph for glyph, _ in run), colour) for colour, run in groupby(cells, lambda c: c[1])]
            for cells in self._cells
        ]
