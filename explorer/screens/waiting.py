"""The dialog that shows how far some long work has come, and lets the user give it up."""

import time
from collections.abc import Iterable

from rich.text import Text
from textual.widget import Widget

from perfx.core.text import printable
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.key_bar import FRAME_SECONDS, busy_text
from perfx.explorer.widgets.lines import Lines, explorer_of


class Waiting(Dialog[bool]):
    """Only escape ends it, so that a key that was meant for the next screen cancels nothing."""

    def __init__(self, title: str, doing: str) -> None:
        super().__init__(title, [], escape="cancel")
        self._line, self._doing, self._since = Lines(), doing, time.monotonic()
        self._line.styles.height = 1

    def progress(self, what: str, done: int, total: int) -> None:
        """Note how far the work has come. Any thread may call this."""
        self._doing = f"{what}: {done / total:.0%}" if total > 1 else what

    def body(self) -> Iterable[Widget]:
        yield self._line

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self.typed)

    def typed(self) -> None:
        sign = busy_text(time.monotonic() - self._since)
        self._line.show(
            [Text.assemble((sign, explorer_of(self).colours.accent), "  ", printable(self._doing))]
        )

    def pressed(self, key: str) -> bool:
        return True
