"""Picking and ordering the table's columns, among hundreds if need be."""

from collections.abc import Iterable

from rich.text import Text
from textual.widget import Widget

from perfx.core.text import fit, printable
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.screens.picker import has_words
from perfx.explorer.widgets.line_input import LineInput
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.explorer.widgets.menu import STEPS, Item, Menu
from perfx.tables.cells import cells
from perfx.tables.layout import default_layout
from perfx.tables.table import Table

_GROUPS = {
    "parameter": "Parameters",
    "metric": "Metrics",
    "environment": "Environment",
    "counter": "Counters",
}
_KEYS = [("enter", "apply"), ("space", "tick"), ("<", "earlier"), (">", "later"), ("tab", "empty too")]
_MOVES = {"<": -1, ">": 1, "shift+up": -1, "shift+down": 1}


class DimensionPicker(Dialog[tuple[str, ...]]):
    """Columns stand in the order in which they were ticked, which their numbers show."""

    def __init__(self, table: Table, chosen: list[str]) -> None:
        super().__init__("Dimensions", [*_KEYS, ("ctrl+n", "none")], "tall")
        self.table, self.chosen = table, [name for name in chosen if name != "uid"]
        self.input, self.menu = LineInput(placeholder="Type to search"), Menu()
        self._with_blank = False
        self._blank = set(default_layout(table).blank) - set(chosen)
        self._about: dict[str, str] = {}

    def body(self) -> Iterable[Widget]:
        return (self.input, self.menu)

    def typed(self, cursor: str | None = None) -> None:
        colours, query, table = explorer_of(self).colours, self.input.value, self.table
        spread = [f"{table.main_metric}_spread"] if table.has_spread(table.main_metric) else []
        names = [name for name in dict.fromkeys([*table.dimensions, *spread, *self.chosen]) if name != "uid"]
        found = [name for name in names if has_words(f"{name} {table.dimension(name).label}", query)]
        # A search that only empty columns match is a request for them.
        filled = [name for name in found if name not in self._blank]
        shown = filled if filled and not self._with_blank else found
        width = min(44, max(map(len, shown), default=0))
        items = []
        for role, heading in _GROUPS.items():
            group = [name for name in shown if table.dimension(name).role == role]
            if group:
                items.append(Item(None, Text(heading, colours.heading), heading=True))
            for name in group:
                tick = f"[{self.chosen.index(name) + 1:>2}]" if name in self.chosen else "[  ]"
                parts = (
                    (tick, colours.accent if name in self.chosen else colours.faint),
                    f" {fit(printable(name), width)}  ",
                )
                items.append(Item(name, Text.assemble(*parts, (self._describe(name), colours.faint))))
        self.menu.fill(items, cursor or next((name for name in shown if name.lower() == query.lower()), None))
        hidden = len(found) - len(shown)
        set_titles(
            self.box,
            f"Dimensions · {len(self.chosen)} shown",
            f"{hidden} empty or all zero" if hidden else "",
        )

    def _describe(self, name: str) -> str:
        if name not in self._about:
            table, layout = self.table, default_layout(self.table)
            example = str(cells(table, name, table.default_order[:1])[0]) if len(table) else ""
            if name in layout.blank:
                example = "empty or all zero"
            elif name in layout.folded:
                example = f"always {example}"
            self._about[name] = " · ".join(filter(None, (printable(table.dimension(name).label), example)))
        return self._about[name]

    def on_menu_clicked(self) -> None:
        self.pressed("space")

    def pressed(self, key: str) -> bool:
        name = self.menu.value
        if key == "enter":
            self.finish(("uid", *self.chosen))
        elif key in STEPS:
            self.menu.move(STEPS[key])
        elif key in ("space", "tab", "ctrl+n", *_MOVES):
            self._rearrange(key, name)
            self.input.select_all()  # The next letter starts a new search.
            self.typed(name)
        else:
            return False
        return True

    def _rearrange(self, key: str, name: str | None) -> None:
        if key == "tab":
            self._with_blank = not self._with_blank
        elif key == "ctrl+n":
            self.chosen = []
        elif name in self.chosen:
            place = self.chosen.index(name)
            self.chosen.remove(name)
            if key in _MOVES:
                self.chosen.insert(max(0, place + _MOVES[key]), name)
        elif name and key == "space":
            self.chosen.append(name)
