"""An analysis laid out for reading, and set for a terminal or a page."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from rich.cells import cell_len

from perfx.core.text import printable
from perfx.render import report_page as html
from perfx.render.plots.figure import Chart, Colour, Figure
from perfx.render.plots.svg import to_svg
from perfx.render.plots.terminal.draw import draw
from perfx.render.plots.terminal.lines import Line
from perfx.render.printed import PrintedColumn

_CHART_HEIGHT = 16
_WIDEST_TEXT = 110
_NARROWEST_COLUMN = 16


class Paragraph(NamedTuple):
    """A paragraph. `faint` is for notes, and `warning` for what the reader must not miss."""

    text: str
    colour: Colour = "plain"


class Grid(NamedTuple):
    columns: list[PrintedColumn]

    @classmethod
    def of(
        cls, headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: Iterable[str] = ()
    ) -> "Grid":
        """A column with no text is left out."""
        columns = zip(headings, zip(*rows, strict=True), strict=False)
        right = set(numeric)
        return cls([PrintedColumn(name, list(cells), name in right) for name, cells in columns if any(cells)])


Block: TypeAlias = Paragraph | Grid | Figure


@dataclass(frozen=True)
class Answer:
    title: str
    blocks: list[Block]
    data: dict[str, Any]
    """As `--json` prints it."""
    messages: Sequence[str] = ()
    """Remarks that are no part of the result. The command line sends them to standard error."""
    outcome: Literal["ok", "failed", "interrupted"] = "ok"
    """`failed` where the work failed or a gate tripped."""

    def lines(self, width: int) -> list[Line]:
        """Text wraps at `width`. A grid may be wider."""
        lines: list[Line] = []
        before: Block | None = None
        for block in self.blocks:
            if before and not (
                isinstance(block, Paragraph)
                and isinstance(before, Paragraph)
                and block.colour == before.colour
            ):
                lines.append([])
            lines += _set(block, width)
            before = block
        return lines

    def html(self) -> str:
        return html.note(self.title) + "".join(map(_html, self.blocks))


def notes(texts: Iterable[str], colour: Colour = "faint") -> list[Block]:
    return [Paragraph(text, colour) for text in texts if text]


def _set(block: Block, width: int) -> list[Line]:
    if isinstance(block, Paragraph):
        wrapped = textwrap.wrap(printable(block.text), min(width, _WIDEST_TEXT), break_on_hyphens=False)
        return [[(line, block.colour)] for line in wrapped]
    if isinstance(block, Figure):
        charts = any(isinstance(panel, Chart) for panel in block.panels)
        return draw(block, min(width, _WIDEST_TEXT + 20), _CHART_HEIGHT if charts else 0)
    return _grid_lines(block, width) if block.columns else []


def _grid_lines(grid: Grid, width: int) -> list[Line]:
    """A last column of text wraps, if that leaves it room enough."""
    lines: list[Line] = []
    for place, (*first, last) in enumerate(zip(*map(_padded, grid.columns), strict=True)):
        start, last = "".join(f"{cell}  " for cell in first), last.rstrip()
        room = width - cell_len(start)
        wraps = cell_len(last) > room >= _NARROWEST_COLUMN and not grid.columns[-1].numeric
        for part in textwrap.wrap(last, room, break_on_hyphens=False) if wraps else [last]:
            lines.append([((start + part).rstrip(), "plain" if place else "faint")])
            start = " " * cell_len(start)
    return lines


def _padded(column: PrintedColumn) -> list[str]:
    texts = [printable(text) for text in (column.heading, *column.cells)]
    width = max(map(cell_len, texts))
    gaps = (" " * (width - cell_len(text)) for text in texts)
    return [gap + text if column.numeric else text + gap for gap, text in zip(gaps, texts, strict=True)]


def _html(block: Block) -> str:
    if isinstance(block, Paragraph):
        return (html.note if block.colour == "faint" else html.paragraph)(block.text)
    return html.figure(to_svg(block)) if isinstance(block, Figure) else html.grid(block.columns)
