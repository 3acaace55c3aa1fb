"""Editing text of several lines, such as a starter recipe."""

from collections.abc import Callable, Iterable

from textual.widget import Widget
from textual.widgets import Label, TextArea

from perfx.core.errors import PerfxError
from perfx.core.text import printable_lines
from perfx.core.trouble import explaining_trouble
from perfx.explorer.screens.dialog import Dialog


class Editor(Dialog[bool]):
    """If `save` raises `PerfxError`, the editor shows why and stays."""

    DEFAULT_CSS = "Editor Label { width: 100%; }"

    def __init__(self, title: str, advice: str, text: str, save: Callable[[str], None], verb: str) -> None:
        super().__init__(title, [("ctrl+s", verb)], "page")
        self.area, self.save = TextArea(printable_lines(text), compact=True), save
        self.advice = Label(printable_lines(advice), classes="advice", markup=False)
        self.problem = Label(classes="problem", markup=False)

    def body(self) -> Iterable[Widget]:
        return (self.advice, self.area, self.problem)

    def pressed(self, key: str) -> bool:
        if key == "ctrl+s":
            self.area.call_later(self._save)  # After the letters that it still has to take.
        return key == "ctrl+s"

    def _save(self) -> None:
        try:
            with explaining_trouble():
                self.save(self.area.text)
        except PerfxError as error:
            self.problem.update(printable_lines(str(error)))
        else:
            self.finish(True)
