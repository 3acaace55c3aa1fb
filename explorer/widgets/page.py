"""Scrolling text of any length."""

import re
from collections.abc import Sequence

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from perfx.core.text import printable_lines
from perfx.explorer.widgets.lines import strip_of

_KEY = re.compile(r" +\S+  +")


def plain_lines(text: str) -> list[Text]:
    return [Text(line) for line in printable_lines(text).split("\n")]


class Page(ScrollView, can_focus=True):
    def __init__(self, lines: Sequence[Text] = (), *, wrap: bool = True) -> None:
        super().__init__()
        self.lines, self._wrap = lines, wrap
        self._shown: list[Text] = []

    def show(self, lines: Sequence[Text], *, wrap: bool = True) -> None:
        self.lines, self._wrap = lines, wrap
        self.on_resize()

    def on_resize(self) -> None:
        width = max(10, self.size.width - 1)
        self._shown = []
        for line in self.lines:
            if self._wrap and line.cell_len > width:
                self._shown += self._wrapped(line, width)
            else:
                self._shown.append(line)
        self.virtual_size = Size(max((line.cell_len for line in self._shown), default=0), len(self._shown))
        self.refresh()

    def _wrapped(self, line: Text, width: int) -> list[Text]:
        """Where a line starts with a key and a gap, the rest hangs beside it."""
        key = _KEY.match(line.plain)
        indent = key.end() if key and key.end() < width // 2 else 0
        head, rest = line.divide([indent])
        first, *more = rest.wrap(self.app.console, width - indent)
        return [Text.assemble(head, first), *(Text.assemble(" " * indent, part) for part in more)]

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line = self._shown[top + y] if top + y < len(self._shown) else Text()
        return strip_of(self, line, left + self.size.width).crop(left)
