"""An answer as the lines of a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from perfx.core.text import printable_lines
from perfx.render.document import Answer, Block, Grid, Paragraph, Picture, Preformatted, Results, Section
from perfx.render.plots.figure import Chart, Colour, Figure
from perfx.render.styled import Piece, Styled, hanging, pieces_of, styled_printable, wrapped
from perfx.render.text_table import grid_lines, text_table

Line = list[Piece]

_LINES_AT_ONCE = 1024
_CHART_HEIGHT = 16
_WIDEST_TEXT = 110
_WIDEST_FIGURE = 130
_TEXT_CODES: dict[Colour, str] = {
    "faint": "2",
    "strong": "1",
    "heading": "1;36",
    "good": "32",
    "warning": "33",
    "bad": "31",
}
"""The plots' `ANSI_COLOURS` as escape codes, so that an answer without a plot need not import them."""


def terminal_text(answer: Answer, width: int | None = None, *, coloured: bool = False) -> str:
    """Lay out the title and the blocks. Without a `width`, as for a pipe, nothing is wrapped or cut."""
    return "".join(terminal_parts(answer, width, coloured=coloured)).removesuffix("\n")


def terminal_parts(answer: Answer, width: int | None = None, *, coloured: bool = False) -> Iterator[str]:
    """Yield that text in parts, each of which ends a line."""
    title: list[Block] = [Paragraph(answer.title, "heading")] if answer.title else []
    lines = terminal_lines([*title, *answer.blocks], width, coloured=coloured)
    if not coloured:
        return ("".join([text for text, _ in line]) + "\n" for line in lines)
    texts = ("".join([_ansi(*piece) for piece in line]) + "\n" for line in lines)
    return iter(lambda: "".join(islice(texts, _LINES_AT_ONCE)), "")


def terminal_lines(blocks: Sequence[Block], width: int | None, *, coloured: bool = True) -> Iterator[Line]:
    """An empty line separates the blocks, except for paragraphs of one colour."""
    before: Block | None = None
    for block in blocks:
        for place, line in enumerate(_block_lines(block, width, coloured)):
            if place == 0 and before is not None and not _run_on(before, block):
                yield []
            yield line
            before = block


def _run_on(before: Block, block: Block) -> bool:
    return isinstance(before, Paragraph) and isinstance(block, Paragraph) and before.colour == block.colour


def _prose(text: str, colour: Colour, width: int | None) -> list[Line]:
    text = styled_printable(text)
    lines = wrapped(text, min(width, _WIDEST_TEXT) if width else len(text) + 1)
    return [[(part, colour if own == "plain" else own) for part, own in pieces_of(line)] for line in lines]


def _kept_lines(text: str) -> list[str]:
    return [styled_printable(text)] if isinstance(text, Styled) else printable_lines(text).split("\n")


def _block_lines(block: Block, width: int | None, coloured: bool) -> Iterable[Line]:
    match block:
        case Paragraph(text, colour):
            return _prose(text, colour, width)
        case Preformatted(texts, wraps):
            kept = [line for text in texts for line in _kept_lines(text)]
            if wraps and width:
                kept = [part for line in kept for part in hanging(line, width)]
            return list(map(pieces_of, kept))
        case Grid(columns):
            return grid_lines(block, width, coloured=coloured) if columns else []
        case Results(sheet):
            return text_table(sheet, width, coloured=coloured)
        case Picture(_, description):
            return _prose(description, "faint", width)
        case Section(heading, blocks):
            return [*_prose(heading, "heading", width), *terminal_lines(blocks, width, coloured=coloured)]
        case Figure(panels):
            from perfx.render.plots.terminal.draw import draw

            height = _CHART_HEIGHT if any(isinstance(panel, Chart) for panel in panels) else 0
            return draw(block, min(width or _WIDEST_TEXT, _WIDEST_FIGURE), height)


def _ansi(text: str, colour: Colour) -> str:
    return text if colour == "plain" or not text else f"{_opening(colour)}{text}\x1b[0m"


@cache
def _opening(colour: Colour) -> str:
    """Return the escape sequence that turns a colour on."""
    if colour in _TEXT_CODES:
        return f"\x1b[{_TEXT_CODES[colour]}m"
    from rich.style import Style

    from perfx.render.plots.terminal.draw import ANSI_COLOURS

    return Style.parse(str(ANSI_COLOURS[colour])).render("|").partition("|")[0]
