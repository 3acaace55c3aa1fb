"""Asking for one or more lines of text."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Label

from perfx.core.errors import PerfxError
from perfx.core.text import printable, printable_lines
from perfx.core.trouble import explaining_trouble
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.line_input import LineInput

_T = TypeVar("_T")


class Form(Dialog[_T]):
    """`accept` turns the texts into the answer. If it raises `PerfxError`, the form shows why and stays."""

    DEFAULT_CSS = "Form VerticalScroll { height: auto; max-height: 60vh; } Form Label { width: 100%; }"

    def __init__(
        self, title: str, fields: Mapping[str, str], accept: Callable[[dict[str, str]], _T], advice: str = ""
    ) -> None:
        super().__init__(title, [("enter", "accept"), *([("tab", "next field")] if len(fields) > 1 else [])])
        self.inputs = {name: LineInput(value) for name, value in fields.items()}
        self.accept, self.advice = accept, advice
        self.problem = Label(classes="problem", markup=False)

    def body(self) -> Iterable[Widget]:
        if self.advice:
            yield Label(printable_lines(self.advice), classes="advice", markup=False)
        widgets: list[Widget] = []
        for name, field in self.inputs.items():
            if name:
                widgets.append(Label(printable(name), markup=False))
            widgets.append(field)
        yield VerticalScroll(*widgets, can_focus=False)
        yield self.problem

    def on_mount(self) -> None:
        for field in self.inputs.values():
            field.select_all()

    def pressed(self, key: str) -> bool:
        if key == "enter":
            try:
                with explaining_trouble():
                    self.finish(
                        self.accept({name: field.value.strip() for name, field in self.inputs.items()})
                    )
            except PerfxError as error:
                self.problem.update(printable_lines(str(error)))
        elif key in ("tab", "down"):
            self.focus_next()
        elif key in ("shift+tab", "up"):
            self.focus_previous()
        return key in ("enter", "tab", "down", "shift+tab", "up")


def prompt(title: str, accept: Callable[[str], _T], value: str = "", advice: str = "") -> Form[_T]:
    return Form(title, {"": value}, lambda texts: accept(texts[""]), advice)
