"""What an import would store, with each column's role and unit open to correction."""

from collections.abc import Iterable, Mapping

from rich.text import Text
from textual.widget import Widget
from textual.widgets import Label

from perfx.core.text import counted, fit, printable, printable_lines
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.lines import explorer_of
from perfx.explorer.widgets.menu import STEPS_WITH_LETTERS, Item, Menu
from perfx.operations.import_process import Outline

_KEYS = [
    ("enter", "import"),
    ("r", "role"),
    ("u", "unit"),
    ("b", "better"),
    ("t", "time"),
    ("n", "name"),
    ("p", "pattern"),
]
_MOST_MESSAGES = 4


class ImportPreview(Dialog[tuple[str, str]]):
    """Its answer is the key that was pressed, and the column that it was pressed on."""

    DEFAULT_CSS = "ImportPreview Label { width: 100%; }"

    def __init__(self, outline: Outline, roles: Mapping[str, str], cursor: str, *, exists: bool) -> None:
        """`roles` are the user's corrections so far."""
        title = f"Import {outline.name} · {outline.format} · {counted(outline.runs, 'run')}"
        super().__init__(title, [*_KEYS, *([("m", "merge")] if exists else [])], "tall")
        self.columns, self.cursor = outline.columns, cursor
        self.set_aside = {name: role for name, role in roles.items() if role in ("ignore", "version")}
        """The columns whose role makes them no dimension. They are listed so that it can be changed."""
        self.notes = []
        if exists:
            self.notes.append(f"{outline.name} exists, so this adds to it. Press n for another name.")
        if outline.other_experiments:
            self.notes.append(f"{outline.other_experiments} more experiments come with it.")
        if outline.versions:
            self.notes.append(f"It holds {counted(outline.versions, 'version')}.")
        self.notes += [*outline.readings[:1], *outline.messages[:_MOST_MESSAGES]]
        self.menu = Menu()

    def body(self) -> Iterable[Widget]:
        yield self.menu
        if self.notes:
            yield Label(printable_lines("\n".join(self.notes)), classes="advice", markup=False)

    def typed(self) -> None:
        colours = explorer_of(self).colours
        width = min(30, max(map(len, ["column", *(column.name for column in self.columns), *self.set_aside])))

        def line(name: str, role: str, unit: str, better: str, values: str) -> str:
            return f"{fit(printable(name), width)}  {role:12}{fit(printable(unit), 9)}{better:7}{values}"

        items = [
            Item(None, Text(line("column", "role", "unit", "better", "first values"), colours.heading), True)
        ]
        for name, role, unit, better, values in self.columns:
            shown_unit = unit or ("none" if role == "metric" else "")
            items.append(Item(name, Text(line(name, role, shown_unit, better, ", ".join(values)))))
        for name, correction in self.set_aside.items():
            items.append(Item(name, Text(line(name, correction, "", "", ""), colours.faint)))
        self.menu.fill(items, self.cursor)

    def pressed(self, key: str) -> bool:
        if step := STEPS_WITH_LETTERS.get(key):
            self.menu.move(step)
        elif key in ("m", *dict(_KEYS)):
            self.finish((key, self.menu.value or ""))
        return True
