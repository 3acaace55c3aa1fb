"""An analysis, with its tables and plots."""

from collections.abc import Sequence

from perfx.explorer.screens.reader import Reader
from perfx.explorer.widgets.lines import explorer_of
from perfx.render.document import Answer
from perfx.render.plots.terminal.draw import styled


class AnswerReader(Reader):
    def __init__(self, content: Answer, keys: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(content.title, "", keys, wide=True)
        self.content = content

    def on_resize(self) -> None:
        self.call_after_refresh(self._set)

    def _set(self) -> None:
        colours = explorer_of(self).colours.plot
        lines = self.content.lines(max(30, self.page.size.width - 3))
        self.page.show([styled([line], colours) for line in lines], wrap=False)
