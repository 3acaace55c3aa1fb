"""The inside of a chart: lines and dense points in braille, bars in blocks, and marks as signs."""

import numpy as np
from rich.cells import cell_len

from perfx.core.columns import Floats, Ints
from perfx.core.text import printable
from perfx.render.plots.figure import Colour, Series, Shade
from perfx.render.plots.scale import Scale, density_steps, shade_steps
from perfx.render.plots.terminal.canvas import NO_ROW, Canvas
from perfx.render.plots.terminal.lines import MARKERS, column_glyphs

_BRAILLE = 0x2800
_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_MANY = 200
_LEAST_SHADED = 4
"""Cells are shaded by density once one of them holds this many points."""


class Field(Canvas):
    """A scale runs from the middle of the first cell to the middle of the last, leaving `inset` columns."""

    def __init__(
        self, width: int, height: int, scales: tuple[Scale, Scale], key: Scale | None, inset: int = 0
    ) -> None:
        super().__init__(width, height)
        (self.x, self.y), self._key, self._inset = scales, key, inset
        self._crowd = np.zeros(height * width, int)
        self._signed: set[tuple[int, int]] = set()
        self.densest = 0
        """The most points in one cell, if cells are shaded by their number."""

    def across(self, values: Floats | float) -> Floats:
        """Return how many cells from the left edge the values lie."""
        return self.x.place(values) * (self.width - 1 - 2 * self._inset) + (0.5 + self._inset)

    def down(self, values: Floats | float) -> Floats:
        """Return how many cells from the top edge the values lie."""
        return (self.height - 0.5) - self.y.place(values) * (self.height - 1)

    def bars(self, series: Series) -> None:
        """Bars run from each x to the next. Where several share a column, the tallest shows."""
        edges = np.rint(self.across(series.x) - 0.5).astype(int).clip(0, self.width - 1)
        edges[-1] = self.width
        heights = np.zeros(self.width)
        gap = int(np.diff(edges).min() >= 3)
        for bar, (start, end) in enumerate(zip(edges.tolist(), edges[1:].tolist(), strict=False)):
            columns = slice(start, max(start + 1, end - gap))
            heights[columns] = np.maximum(heights[columns], series.y[bar] / self.y.high)
            if series.rows is not None:
                self.rows[:, columns] = series.rows[bar]
        for x, share in enumerate(heights.tolist()):
            for line, glyph in enumerate(column_glyphs(share, self.height)):
                self.put(x, self.height - 1 - line, glyph, series.colour)

    def path(self, series: Series, *, dashed: bool = False) -> None:
        xs, ys = self.across(series.x), self.down(series.y)
        known = _outline(xs, ys, self.width * 2)
        xs, ys = xs[known], ys[known]
        if len(xs) < 2:
            return
        along = np.r_[0, np.cumsum(np.maximum(np.abs(np.diff(xs)) * 2, np.abs(np.diff(ys)) * 4))]
        steps = np.union1d(np.arange(0, along[-1], 2 if dashed else 1), along[[-1]] if dashed else along)
        self._braille(np.interp(steps, along, xs), np.interp(steps, along, ys), series.colour)

    def error_bars(self, series: Series) -> None:
        """A bar that stays within its mark's cell is hidden by the mark."""
        if series.errors is None:
            return
        known = np.isfinite(series.x + series.y + series.errors)
        ends = (series.y + series.errors, np.maximum(series.y - series.errors, self.y.low))
        tops, bottoms = (self._lines(self.down(end[known])).tolist() for end in ends)
        for x, top, bottom in zip(self._columns(self.across(series.x[known])), tops, bottoms, strict=True):
            for y in range(top, bottom + 1):
                if bottom > top:
                    self.put(x, y, "┬" if y == top else "┴" if y == bottom else "│", series.colour)

    def cloud(self, series: Series, *, alone: bool) -> None:
        """Draw any number of points. A cell that several series share has the colour of the commonest."""
        xs, ys = self.across(series.x), self.down(series.y)
        known: Ints | slice = slice(None)
        if np.isnan(total := xs + ys).any():
            known = np.flatnonzero(~np.isnan(total))
        cells, bits = self._dots(xs[known], ys[known])
        counts = np.bincount(cells, minlength=len(bits))
        if len(cells) < _MANY:  # A lone dot is too small to see.
            bits = [sum(pair for pair in _DOT_BITS.sum(axis=1).tolist() if pair & own) for own in bits]
        colours: list[Colour] = [series.colour] * len(bits)
        if series.tints is not None and self._key:
            places = self._key.place(series.tints[known])
            with np.errstate(all="ignore"):
                tinted = np.bincount(cells, ~np.isnan(places), len(bits))
                means = np.bincount(cells, np.nan_to_num(places), len(bits)) / tinted
            colours = [Shade("dot", step) if step >= 0 else "faint" for step in shade_steps(means).tolist()]
        elif alone and len(cells) >= _MANY and counts.max() >= _LEAST_SHADED:
            colours = [Shade("density", step) for step in density_steps(counts).tolist()]
            self.densest = int(counts.max())
        leading = counts > self._crowd
        if series.rows is not None:
            firsts = np.full(len(bits), NO_ROW)
            firsts[cells[::-1]] = series.rows[known][::-1]
            self.rows.ravel()[leading] = firsts[leading]
        for cell in np.flatnonzero(leading).tolist():
            self.put(cell % self.width, cell // self.width, chr(_BRAILLE + bits[cell]), colours[cell])
        self._crowd = np.maximum(self._crowd, counts)

    def signs(self, series: Series, *, aside: bool = False) -> None:
        """Draw a sign per point. With `aside`, one that would hide another stands next to it."""
        for point, x, y in self._cells_of(series):
            column, colour = x, series.colour
            if aside:
                beside = sorted(range(x - self._inset, x + self._inset + 1), key=lambda other: abs(other - x))
                column = next((other for other in beside if (other, y) not in self._signed), x)
            if series.tints is not None and self._key:
                step = int(shade_steps(self._key.place(series.tints[point])))
                colour = Shade("dot", step) if step >= 0 else "faint"
            self.put(column, y, MARKERS.get(series.colour, "•"), colour)
            self._signed.add((column, y))
            if series.rows is not None:
                self.rows[y, column] = series.rows[point]

    def names(self, series: Series) -> None:
        """Write each point's name next to it, where that hides no other point."""
        if not series.names:
            return
        for point, x, y in self._cells_of(series):
            name = printable(series.names[point])
            size = cell_len(name)
            spots = ((x + 2, y), (x - size - 1, y), (x + 1, y + 1), (x - size, y + 1), (x + 1, y - 1))
            free = [spot for spot in (*spots, (x - size, y - 1)) if self._is_free(*spot, size)]
            if name and free:
                left, line = min(free, key=lambda spot: self._inked(spot[0], spot[1], size))
                self.write(left, line, name, series.colour)
                self._signed.update((column, line) for column in range(left - 1, left + size + 1))

    def _is_free(self, left: int, y: int, size: int) -> bool:
        """Tell whether some cells lie within the field and hold no point. A line may cross them."""
        if left < 0 or left + size > self.width or not 0 <= y < self.height:
            return False
        crowd = self._crowd[y * self.width + left :][:size]
        return not crowd.any() and not any((x, y) in self._signed for x in range(left, left + size))

    def _inked(self, left: int, y: int, size: int) -> int:
        return sum(self.glyph(x, y) != " " for x in range(left, left + size))

    def _cells_of(self, series: Series) -> list[tuple[int, int, int]]:
        """Return the position in the series, the column and the line of each point that has both values."""
        xs, ys = self.across(series.x), self.down(series.y)
        known = np.flatnonzero(~np.isnan(xs + ys))
        columns, lines = self._columns(xs[known]).tolist(), self._lines(ys[known]).tolist()
        return list(zip(known.tolist(), columns, lines, strict=True))

    def _columns(self, xs: Floats, parts: int = 1) -> Ints:
        return np.asarray((xs * parts).clip(0, self.width * parts - 1).astype(np.int32))

    def _lines(self, ys: Floats, parts: int = 1) -> Ints:
        return np.asarray((ys * parts).clip(0, self.height * parts - 1).astype(np.int32))

    def _dots(self, xs: Floats, ys: Floats) -> tuple[Ints, list[int]]:
        """Return the cell of each point, and the braille dots that the points set in each cell."""
        columns, lines = self._columns(xs, 2), self._lines(ys, 4)
        dots = np.zeros(self.height * self.width * 8, bool)
        dots[lines * (self.width * 2) + columns] = True
        bits = (dots.reshape(self.height, 4, self.width, 2) * _DOT_BITS[:, None, :]).sum(axis=(1, 3))
        return (lines >> 2) * self.width + (columns >> 1), bits.ravel().tolist()

    def _braille(self, xs: Floats, ys: Floats, colour: Colour) -> None:
        cells, bits = self._dots(xs, ys)
        for cell in set(cells.tolist()):
            self.put(cell % self.width, cell // self.width, chr(_BRAILLE + bits[cell]), colour)


def _outline(xs: Floats, ys: Floats, columns: int) -> Ints:
    """Return the positions of a line's points, thinned to the lowest and highest in each column of dots."""
    known = np.flatnonzero(~np.isnan(xs + ys))
    if len(known) <= columns * 2:
        return known
    column = (xs[known] * 2).astype(int)
    order = np.lexsort((ys[known], column))
    edges = np.flatnonzero(np.diff(column[order]))
    return np.asarray(known[np.unique(order[np.r_[0, edges, edges + 1, -1]])])
