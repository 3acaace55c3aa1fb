"""The store's experiments, at the side."""

from rich.text import Text

from perfx.core.text import fit
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.explorer.widgets.menu import Item, Menu
from perfx.storage.store import Listing

_ROOM = 20


class ExperimentList(Menu, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="experiments", classes="pane")
        self._filled_for: object = None

    def follow(self, listing: list[Listing], current: str) -> None:
        colours = explorer_of(self).colours
        if (listing, current, colours) != self._filled_for:
            self._filled_for = (listing, current, colours)
            set_titles(self, "Experiments")
            counts = [f" {entry.points:,}" for entry in listing]
            items = [
                Item(entry.name, Text.assemble(fit(entry.name, _ROOM - len(count)), (count, colours.faint)))
                for entry, count in zip(listing, counts, strict=True)
            ]
            self.fill(items, current)

    def on_menu_clicked(self) -> None:
        if self.value:
            self.app.run_worker(explorer_of(self).watcher.open(self.value))

    def on_mouse_scroll_down(self) -> None:
        self.call_later(self.on_menu_clicked)

    on_mouse_scroll_up = on_mouse_scroll_down
