"""An answer as the lines of a terminal."""

import textwrap
from collections.abc import Sequence

from perfx.core.text import printable, printable_lines
from perfx.render.document import Answer, Block, Grid, Paragraph, Preformatted, Results, Section
from perfx.render.plots.figure import Chart, Colour, Figure
from perfx.render.plots.terminal.lines import Line
from perfx.render.text_table import grid_rows, text_table

_CHART_HEIGHT = 16
_WIDEST_TEXT = 110
_WIDEST_FIGURE = 130


def terminal_text(answer: Answer, width: int | None = None, *, coloured: bool = False) -> str:
    """Lay out the title and the blocks. Without a `width`, as for a pipe, nothing is wrapped or cut."""
    lines = terminal_lines(answer.blocks, width)
    if answer.title:
        gap: list[Line] = [[]] if lines else []
        lines = [[(printable(answer.title), "plain")], *gap, *lines]
    return "\n".join("".join(_ansi(*piece) if coloured else piece[0] for piece in line) for line in lines)


def terminal_lines(blocks: Sequence[Block], width: int | None) -> list[Line]:
    """An empty line separates the blocks, except for paragraphs of one colour."""
    lines: list[Line] = []
    before: Block | None = None
    for block in blocks:
        if own := _block_lines(block, width):
            if before is not None and not _run_on(before, block):
                lines.append([])
            lines += own
            before = block
    return lines


def _run_on(before: Block, block: Block) -> bool:
    return isinstance(before, Paragraph) and isinstance(block, Paragraph) and before.colour == block.colour


def _block_lines(block: Block, width: int | None) -> list[Line]:
    match block:
        case Paragraph(text, colour):
            room = min(width, _WIDEST_TEXT) if width else len(printable(text)) + 1
            return [[(line, colour)] for line in textwrap.wrap(printable(text), room, break_on_hyphens=False)]
        case Preformatted(texts):
            return [[(line, "plain")] for text in texts for line in printable_lines(text).split("\n")]
        case Grid(columns):
            if not columns:
                return []
            headings, *rows = grid_rows(block, width)
            lines: list[Line] = [[(line, "faint")] for line in headings if line]
            return lines + [[(line, "plain")] for row in rows for line in row]
        case Results(sheet):
            # Columns that the user chose are all shown, however wide they are.
            text = text_table(sheet, None if sheet.view.columns else width)
            return [[(line, "plain")] for line in text.split("\n")]
        case Section(heading, blocks):
            return [[(printable(heading), "plain")], *terminal_lines(blocks, width)]
        case Figure(panels):
            from perfx.render.plots.terminal.draw import draw

            height = _CHART_HEIGHT if any(isinstance(panel, Chart) for panel in panels) else 0
            return draw(block, min(width or _WIDEST_TEXT, _WIDEST_FIGURE), height)


def _ansi(text: str, colour: Colour) -> str:
    if colour == "plain":
        return text
    from rich.style import Style

    from perfx.render.plots.terminal.draw import ANSI_COLOURS

    return Style.parse(str(ANSI_COLOURS[colour])).render(text)
