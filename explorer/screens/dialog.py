"""The base of all dialogs: a titled box, its keys, and one answer."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget

from perfx.explorer.actions import key_name
from perfx.explorer.screens.backdrop import Backdrop
from perfx.explorer.widgets.key_bar import KeyBar
from perfx.explorer.widgets.line_input import LineInput
from perfx.explorer.widgets.lines import explorer_of, set_titles

if TYPE_CHECKING:
    from perfx.explorer.app import Explorer
    from perfx.explorer.workspace import Workspace

_T = TypeVar("_T")


class Dialog(ModalScreen[None], Generic[_T]):
    """Show it with `await app.ask(dialog)`. Escape answers None."""

    def __init__(
        self, title: str, keys: Sequence[tuple[str, str]], classes: str | None = None, *, escape: str = "back"
    ) -> None:
        super().__init__(classes=classes)
        self.answer: asyncio.Future[_T | None] = asyncio.get_running_loop().create_future()
        self.box, self.key_bar = Vertical(id="dialog"), KeyBar([*keys, ("escape", escape)])
        self.heading, self._backdrop = title, Backdrop(self)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.box.region.contains_region(crop):
            return [Strip.blank(crop.width)] * crop.height
        return [line.crop(crop.x, crop.right) for line in self._backdrop.lines()[crop.y : crop.bottom]]

    async def prepare(self, app: "Explorer") -> None:
        """Do any slow work that has to come before the dialog shows."""

    async def follow(self, workspace: "Workspace") -> None:
        """Called when the open experiment has changed in the store while the dialog shows."""

    def body(self) -> Iterable[Widget]:
        return ()

    def pressed(self, key: str) -> bool:
        """Act on a key, and return whether it was this dialog's. Any other goes to the focused widget."""
        return False

    def typed(self) -> None:
        """Called when the dialog opens, and whenever its input changes."""

    def compose(self) -> ComposeResult:
        set_titles(self.box, self.heading)
        with self.box:
            yield from self.body()
            yield self.key_bar

    def on_mount(self) -> None:
        self.set_focus(next(iter(self.focus_chain), None))
        self.typed()

    def finish(self, answer: _T | None) -> None:
        if not self.answer.done():
            explorer_of(self).unsettle()
            self.answer.set_result(answer)

    async def handle(self, event: events.Key | events.Paste) -> bool:
        key = key_name(event) if isinstance(event, events.Key) else ""
        if key in ("escape", "ctrl+c", "ctrl+q"):
            self.finish(None)
        elif not self.pressed(key):
            if not isinstance(self.focused, LineInput) or not await self.focused.edit(event):
                return False
            self.typed()
        return True
