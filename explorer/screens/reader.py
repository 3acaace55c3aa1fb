"""Text to read, perhaps with a decision to make."""

from collections.abc import Callable, Iterable, Sequence

from rich.text import Text
from textual.widget import Widget

from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.page import Page, plain_lines


class Reader(Dialog[str]):
    """The answer is one of `keys`. Enter is never one, so that a key typed ahead agrees to nothing."""

    def __init__(
        self,
        title: str,
        text: str | Sequence[Text],
        keys: Sequence[tuple[str, str]] = (),
        *,
        wide: bool = False,
    ) -> None:
        super().__init__(title, keys, "page" if wide else "tall")
        self.page = Page(plain_lines(text) if isinstance(text, str) else text, wrap=not wide)
        self.keys = dict(keys)
        if not wide and (height := sum(line.cell_len // 70 + 1 for line in self.page.lines)) < 16:
            self.remove_class("tall")
            self.page.styles.height = height

    def body(self) -> Iterable[Widget]:
        yield self.page

    def pressed(self, key: str) -> bool:
        if key in self.keys:
            self.finish(key)
        elif key in ("q", "n", "?"):
            self.finish(None)
        elif key in ("j", "k"):
            self.page.scroll_relative(y=1 if key == "j" else -1, animate=False)
        else:
            return False
        return True


class LiveReader(Reader):
    """Text that is read again while it shows."""

    def __init__(self, title: str, read: Callable[[], str]) -> None:
        super().__init__(title, read(), wide=True)
        self.read = read

    def on_mount(self) -> None:
        self.set_interval(0.15, lambda: self.page.show(plain_lines(self.read())))
