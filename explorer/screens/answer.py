"""The screen that shows an operation's answer."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from perfx.explorer.screens.reader import Reader
from perfx.explorer.widgets.lines import explorer_of
from perfx.render.document import Answer, Block, Grid, Paragraph, Section, notes
from perfx.render.plots.figure import Colour
from perfx.render.plots.terminal.draw import styled
from perfx.render.terminal import terminal_lines

if TYPE_CHECKING:
    from perfx.explorer.app import Explorer

_LEAST_WIDTH = 40
MOST_ROWS, _LAST_ROWS = 1200, 50
_SIDES, _ENDS = 6, 4  # The columns and lines that the border, the padding, the scroll bar and the keys take.


class AnswerReader(Reader):
    """The box is as large as the answer needs. `lead` comes before the answer's own blocks."""

    def __init__(
        self, content: Answer, keys: Sequence[tuple[str, str]] = (), lead: Sequence[Block] = ()
    ) -> None:
        super().__init__(content.title, "", keys, wide=True)
        self.content, self._lead = content, lead
        self._room = self._width = 0
        self._lines: list[Text] = []

    async def prepare(self, app: "Explorer") -> None:
        with app.key_bar.busy():
            await asyncio.to_thread(self._lay_out, app)

    def on_mount(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        app = explorer_of(self)
        self._lay_out(app)
        if self.page.lines is not self._lines:
            self.page.show(self._lines, wrap=False)
        self.box.styles.width = min(app.size.width, self._width + _SIDES)
        self.box.styles.height = min(app.size.height, len(self._lines) + _ENDS)

    def _lay_out(self, app: "Explorer") -> None:
        room = max(30, app.size.width - _SIDES)
        if room == self._room:
            return
        remark_colour: Colour = "faint" if self.content.outcome == "ok" else "warning"
        blocks = [*self._lead, *self.content.blocks, *notes(self.content.messages, remark_colour)]
        lines = [styled([line], app.colours.plot) for line in terminal_lines([*_abridged(blocks)], room)]
        widths = [cell_len(line.plain.rstrip()) for line in lines]
        width = max(_LEAST_WIDTH, cell_len(self.heading), self.key_bar.full_width, *widths)
        for line in lines:
            line.truncate(width)
        self._room, self._lines, self._width = room, lines, width


def _abridged(blocks: Sequence[Block]) -> Iterator[Block]:
    """Leave out the middle of a table that nobody would scroll through. Its last rows may sum it up."""
    for block in blocks:
        if isinstance(block, Section):
            yield block._replace(blocks=[*_abridged(block.blocks)])
        elif isinstance(block, Grid) and block.columns and len(block.columns[0].cells) > MOST_ROWS:
            count, first = len(block.columns[0].cells), MOST_ROWS - _LAST_ROWS
            yield Paragraph(
                f"These are the first {first:,} and the last {_LAST_ROWS} of {count:,} rows. "
                "The command prints them all.",
                "warning",
            )
            rows = [*range(first), None, *range(count - _LAST_ROWS, count)]
            yield Grid(
                [
                    column._replace(cells=["…" if row is None else column.cells[row] for row in rows])
                    for column in block.columns
                ]
            )
        else:
            yield block
