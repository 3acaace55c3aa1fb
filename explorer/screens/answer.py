"""The screen that shows an operation's answer."""

from collections.abc import Sequence

from rich.cells import cell_len

from perfx.explorer.screens.reader import Reader
from perfx.explorer.widgets.lines import explorer_of
from perfx.render.document import Answer, Block, notes
from perfx.render.plots.figure import Colour
from perfx.render.plots.terminal.draw import styled
from perfx.render.terminal import terminal_lines

_LEAST_WIDTH = 40
_SIDES, _ENDS = 6, 4  # The columns and lines that the border, the padding, the scroll bar and the keys take.


class AnswerReader(Reader):
    """The box is as large as the answer needs. `lead` comes before the answer's own blocks."""

    def __init__(
        self, content: Answer, keys: Sequence[tuple[str, str]] = (), lead: Sequence[Block] = ()
    ) -> None:
        super().__init__(content.title, "", keys, wide=True)
        self.content, self._lead = content, lead

    def on_mount(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        colours, room = explorer_of(self).colours.plot, self.app.size
        remark_colour: Colour = "faint" if self.content.outcome == "ok" else "warning"
        blocks = [*self._lead, *self.content.blocks, *notes(self.content.messages, remark_colour)]
        lines = [styled([line], colours) for line in terminal_lines(blocks, max(30, room.width - _SIDES))]
        widths = [cell_len(line.plain.rstrip()) for line in lines]
        width = max(_LEAST_WIDTH, cell_len(self.heading), self.key_bar.full_width, *widths)
        for line in lines:
            line.truncate(width)
        self.page.show(lines, wrap=False)
        self.box.styles.width = min(room.width, width + _SIDES)
        self.box.styles.height = min(room.height, len(lines) + _ENDS)
