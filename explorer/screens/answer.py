"""The screen that shows an operation's answer."""

from collections.abc import Sequence

from perfx.explorer.screens.reader import Reader
from perfx.explorer.widgets.lines import explorer_of
from perfx.render.document import Answer, notes
from perfx.render.plots.figure import Colour
from perfx.render.plots.terminal.draw import styled
from perfx.render.terminal import terminal_lines


class AnswerReader(Reader):
    def __init__(self, content: Answer, keys: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(content.title, "", keys, wide=True)
        self.content = content

    def on_resize(self) -> None:
        self.call_after_refresh(self._lay_out)

    def _lay_out(self) -> None:
        colours = explorer_of(self).colours.plot
        remark_colour: Colour = "faint" if self.content.outcome == "ok" else "warning"
        blocks = [*self.content.blocks, *notes(self.content.messages, remark_colour)]
        lines = terminal_lines(blocks, max(30, self.page.size.width - 3))
        self.page.show([styled([line], colours) for line in lines], wrap=False)
