"""What an import would store, with each column's role and unit open to correction."""

from collections.abc import Iterable, Mapping

import numpy as np
from rich.text import Text
from textual.widget import Widget
from textual.widgets import Label

from perfx.core.text import counted, fit, printable, printable_lines
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.lines import explorer_of
from perfx.explorer.widgets.menu import STEPS, Item, Menu
from perfx.operations.import_results import Imported, shown_role
from perfx.tables.cells import cells
from perfx.tables.rows import Rows
from perfx.tables.table import Table

_KEYS = [
    ("enter", "import"),
    ("r", "role"),
    ("u", "unit"),
    ("b", "better"),
    ("t", "time"),
    ("n", "name"),
    ("p", "pattern"),
]
_EXAMPLES = 3
_MOST_MESSAGES = 4


class ImportPreview(Dialog[tuple[str, str]]):
    """Its answer is the key that was pressed, and the column that it was pressed on."""

    DEFAULT_CSS = "ImportPreview Label { width: 100%; }"

    def __init__(
        self, imports: list[Imported], roles: Mapping[str, str], cursor: str, *, exists: bool
    ) -> None:
        """`roles` are the user's corrections so far."""
        first = imports[0]
        experiment, runs = first.dataset.experiment, first.dataset.runs
        title = f"Import {experiment.name} · {first.format} · {counted(len(runs), 'run')}"
        super().__init__(title, [*_KEYS, *([("m", "merge")] if exists else [])], "tall")
        examples = runs.take(np.arange(min(_EXAMPLES, len(runs)))).identified(experiment.first_name)
        self.table, self.cursor = Table(experiment, Rows(examples)), cursor
        self.set_aside = {name: role for name, role in roles.items() if role in ("ignore", "version")}
        """The columns whose role makes them no dimension. They are listed so that it can be changed."""
        self.notes = []
        if exists:
            self.notes.append(f"{experiment.name} exists, so this adds to it. Press n for another name.")
        if len(imports) > 1:
            self.notes.append(f"{len(imports) - 1} more experiments come with it.")
        if experiment.versions:
            self.notes.append(f"It holds {counted(len(experiment.versions), 'version')}.")
        self.notes += [*first.readings[:1], *first.messages[:_MOST_MESSAGES]]
        self.menu = Menu()

    def body(self) -> Iterable[Widget]:
        yield self.menu
        if self.notes:
            yield Label(printable_lines("\n".join(self.notes)), classes="advice", markup=False)

    def typed(self) -> None:
        colours, table = explorer_of(self).colours, self.table
        facts = {name for environment in table.rows.environments for name in environment}
        own = {dimension.name for dimension in table.experiment.dimensions}
        width = min(30, max(map(len, [*table.dimensions, *self.set_aside])))

        def line(name: str, role: str, unit: str, better: str, values: str) -> str:
            return f"{fit(printable(name), width)}  {role:12}{fit(printable(unit), 9)}{better:7}{values}"

        items = [
            Item(None, Text(line("column", "role", "unit", "better", "first values"), colours.heading), True)
        ]
        for name, d in table.dimensions.items():
            if name in own | facts:
                values = ", ".join(map(str, cells(table, name, np.arange(len(table)))))
                unit = d.unit or ("none" if d.role == "metric" else "")
                items.append(Item(name, Text(line(name, shown_role(d), unit, d.better or "", values))))
        for name, role in self.set_aside.items():
            items.append(Item(name, Text(line(name, role, "", "", ""), colours.faint)))
        self.menu.fill(items, self.cursor)

    def pressed(self, key: str) -> bool:
        if step := STEPS.get({"j": "down", "k": "up"}.get(key, key)):
            self.menu.move(step)
        elif key in ("m", *dict(_KEYS)):
            self.finish((key, self.menu.value or ""))
        return True
