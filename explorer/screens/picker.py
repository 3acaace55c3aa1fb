"""Choosing one thing from a list by typing part of it."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rich.text import Text
from textual.widget import Widget

from perfx.core.text import fit, printable
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.line_input import LineInput
from perfx.explorer.widgets.lines import explorer_of
from perfx.explorer.widgets.menu import STEPS, Item, Menu


class Choice(NamedTuple):
    value: Any
    label: str
    detail: str = ""


def has_words(text: str, query: str) -> bool:
    return all(word in text.lower() for word in query.lower().split())


class Picker(Dialog[Any]):
    def __init__(
        self,
        title: str,
        choices: Sequence[Choice],
        start: Any = None,
        *,
        other: str = "",
        placeholder: str = "",
    ) -> None:
        """With `other`, whatever is typed can be the answer too, and is offered under that description."""
        super().__init__(title, [("enter", "choose")], "tall")
        self.choices, self.start, self.other = choices, start, other
        self.input, self.menu = LineInput(placeholder=placeholder or "Type to search"), Menu()

    def body(self) -> Iterable[Widget]:
        return (self.input, self.menu)

    def matching(self, query: str) -> list[Choice]:
        found = [choice for choice in self.choices if has_words(f"{choice.label} {choice.detail}", query)]
        typed = query.lower()
        found.sort(
            key=lambda choice: (choice.label.lower() != typed, not choice.label.lower().startswith(typed))
        )
        exact = any(choice.label == query for choice in found)
        return [Choice(query, query, self.other), *found] if self.other and query and not exact else found

    def typed(self) -> None:
        query, faint = self.input.value.strip(), explorer_of(self).colours.faint
        found = self.matching(query)
        width = min(66, max((len(printable(choice.label)) for choice in found), default=0))

        def line(choice: Choice) -> Text:
            label = fit(printable(choice.label), width)
            return Text.assemble(label, (f"  {printable(choice.detail)}", faint))

        items = [Item(choice.value, partial(line, choice)) for choice in found]
        self.menu.fill(items, None if query else self.start)

    def pressed(self, key: str) -> bool:
        if key in STEPS:
            self.menu.move(STEPS[key])
        elif key == "enter" and self.menu.items:
            self.on_menu_clicked()
        return key in (*STEPS, "enter")

    def on_menu_clicked(self) -> None:
        self.finish(self.menu.value)


class FilePicker(Picker):
    """Lists the folder that the typed path is in. The answer is a path, as text."""

    def __init__(self, title: str, placeholder: str = "Type a path, or pick one") -> None:
        super().__init__(title, [], placeholder=placeholder)

    def matching(self, query: str) -> list[Choice]:
        head, slash, start = query.rpartition("/")
        try:
            entries = [
                (not path.is_dir(), path.name)
                for path in Path(head + slash or ".").expanduser().iterdir()
                if start.lower() in path.name.lower() and (start.startswith(".") or path.name[0] != ".")
            ]
        except (OSError, RuntimeError, ValueError):
            entries = []
        entries.sort(key=lambda entry: (entry[1] != start, not entry[1].startswith(start), entry))
        names = [name if is_file else f"{name}/" for is_file, name in entries]
        found = [Choice(head + slash + name, name) for name in (names if start else [*names, "../"])]
        if query and not start:
            found.append(Choice(f"{query}.", "this whole folder"))
        return found or [Choice(query, query)]

    def pressed(self, key: str) -> bool:
        if key == "tab" and self.menu.items:
            self._enter(self.menu.value)
            return True
        return super().pressed(key)

    def on_menu_clicked(self) -> None:
        path = self.menu.value
        if path.endswith("/"):
            self._enter(path)
        else:
            self.finish(os.path.expanduser(path.removesuffix("/.")))

    def _enter(self, path: str) -> None:
        self.input.put(path)
        self.typed()
