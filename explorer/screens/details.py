"""One point: its runs, and of each the samples, the environment and the features."""

from collections.abc import Iterable
from typing import Any

from rich.style import Style
from rich.text import Text
from textual import events
from textual.widget import Widget
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from perfx.core.records import Run
from perfx.core.text import printable
from perfx.explorer.screens import detail_pages as pages
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.lines import Lines, explorer_of, set_titles
from perfx.explorer.widgets.menu import Item, Menu
from perfx.explorer.widgets.page import Page
from perfx.explorer.workspace import Workspace
from perfx.render import point_details as point
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.history import Entry, entries_of
from perfx.tables.loading import point_runs

_TABS = ("Results", "Samples", "Environment", "Tree", "Flat", "JSON")
_KEYS = [("tab", "next page"), ("[", "older run"), ("]", "newer"), ("r", "rerun"), ("y", "copy command")]
_MARGINS = 6  # The border, the padding and the scroll bar.


class PointScreen(Dialog[str]):
    """The screen ends with `r` or `R` to ask for a rerun."""

    DEFAULT_CSS = "PointScreen #head { height: 1; } PointScreen #tabs { height: 2; margin-top: 1; }"

    def __init__(self, workspace: Workspace, runs: list[Run], shown: str) -> None:
        super().__init__(f"{workspace.name}:{runs[0].uid}", _KEYS, "page")
        self.experiment_id, self.uid, self.shown = workspace.experiment_id, runs[0].uid, shown
        self.table, self.entries = workspace.table, entries_of(workspace.table, runs)
        self.head, self.tabs = Lines(id="head"), Lines(id="tabs")
        self.runs, self.page = Menu(id="runs"), Page()
        self.feature_tree: Tree[None] = Tree("")
        self.feature_tree.show_root = False
        self.tab = _TABS[0]

    def body(self) -> Iterable[Widget]:
        return (self.head, self.runs, self.tabs, self.page, self.feature_tree)

    @property
    def command(self) -> str:
        return point.reproduce_command(self.table.experiment.name, self.uid)

    def typed(self) -> None:
        self._list_runs()
        self._show()

    async def follow(self, workspace: Workspace) -> None:
        """List the point's runs as they are now. The cursor stays on its run, and the page where it is."""
        if workspace.experiment_id != self.experiment_id:
            return

        def read(store: Store) -> list[Entry]:
            runs = point_runs(store, Address(workspace.name, self.uid))
            return entries_of(workspace.table, runs) if runs else []

        entries = await explorer_of(self).with_store(read, hold_keys=True)
        if not entries or not self.runs.items or self.answer.done():
            return
        before, self.shown = self.entries[self.runs.index], self.runs.value
        self.table, self.entries = workspace.table, entries
        set_titles(self.box, f"{workspace.name}:{self.uid}")
        self._list_runs()
        if self.entries[self.runs.index] != before:
            self._show(from_top=False)

    def _list_runs(self) -> None:
        colours = explorer_of(self).colours
        self.head.show(
            [Text.assemble(("Reproduce: ", colours.faint), (printable(self.command), colours.accent))]
        )
        lines = pages.run_lines(self.table, self.entries, colours)
        items = [Item(entry.run.id, line) for entry, line in zip(self.entries, lines, strict=True)]
        self.runs.styles.height = len(items)
        self.runs.fill(items, self.shown)

    def _show(self, *, from_top: bool = True) -> None:
        colours, entry = explorer_of(self).colours, self.entries[self.runs.index]
        styles = [
            (colours.cell if tab == self.tab else Style()) + Style.from_meta({"tab": tab}) for tab in _TABS
        ]
        self.tabs.show(
            [Text(" ").join(Text(f" {tab} ", style) for tab, style in zip(_TABS, styles, strict=True))]
        )
        as_tree = self.tab == "Tree"
        self.feature_tree.display, self.page.display = as_tree, not as_tree
        self.set_focus(self.feature_tree if as_tree else self.page)
        if as_tree:
            self.feature_tree.clear()
            _grow(self.feature_tree.root, point.features(entry.run), depth=0)
        else:
            self.page.show(self._lines(entry), wrap=self.tab != "Samples")
            if from_top:
                self.page.scroll_home(animate=False)

    def _lines(self, entry: Entry) -> list[Text]:
        run, width, colours = entry.run, self.app.size.width - _MARGINS, explorer_of(self).colours
        if self.tab == "Results":
            return pages.results_page(self.table, entry, width, colours)
        if self.tab == "Samples":
            return pages.samples_page(self.table, run, colours)
        if self.tab == "JSON":
            return pages.json_page(run, colours)
        facts = run.environment if self.tab == "Environment" else point.features(run)
        return pages.facts_page(facts, width, colours)

    def on_resize(self) -> None:
        if self.runs.items and self.tab != "Tree":
            self._show()

    def on_menu_clicked(self) -> None:
        self._show()

    def on_click(self, event: events.Click) -> None:
        if tab := event.style.meta.get("tab"):
            self.tab = tab
            self._show()

    def pressed(self, key: str) -> bool:
        turns = {"tab": 1, "l": 1, "shift+tab": -1, "h": -1}
        if key in turns:
            self.tab = _TABS[(_TABS.index(self.tab) + turns[key]) % len(_TABS)]
            self._show()
        elif key in ("[", "]"):
            self.runs.move(1 if key == "]" else -1)
            self._show()
        elif key in ("j", "k"):
            self.app.simulate_key("down" if key == "j" else "up")
        elif key in ("y", "Y"):
            explorer_of(self).copy(self.command)
        elif key in ("r", "R", "q"):
            self.finish(None if key == "q" else key)
        else:
            return False
        return True


def _grow(node: TreeNode[None], value: Any, depth: int) -> None:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list) and item:
            _grow(node.add(Text(printable(str(key)), "bold"), expand=depth == 0), item, depth + 1)
        else:
            node.add_leaf(Text.assemble((printable(f"{key}: "), "dim"), printable(str(item))))
