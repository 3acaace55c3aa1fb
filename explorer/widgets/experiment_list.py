"""The store's experiments, at the side."""

from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual.geometry import Size

from perfx.core.text import fit
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.explorer.widgets.menu import Item, Menu
from perfx.storage.store import Listing

_TITLE = "Experiments"
_MOST_NAME = 18
_MARGINS = 4  # The borders, the cursor's mark and a space at the end.


class ExperimentList(Menu, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="experiments", classes="pane")
        self._filled_for: object = None
        self._measured: object = None
        self._full_size = Size()

    @property
    def full_size(self) -> Size:
        """The size that shows every experiment. Only a very long name is cut."""
        listing = explorer_of(self).listing
        if listing is not self._measured:
            widths = [min(cell_len(entry.name), _MOST_NAME) + len(_count(entry)) for entry in listing]
            self._full_size = Size(max([len(_TITLE) + 2, *widths]) + _MARGINS, max(1, len(listing)) + 2)
            self._measured = listing
        return self._full_size

    def allow_focus(self) -> bool:
        return bool(self.size)

    def follow(self) -> None:
        app = explorer_of(self)
        current = app.watcher.opening or (app.workspace.name if app.workspace else "")
        if (app.listing, current, app.colours) != self._filled_for:
            self._filled_for = (app.listing, current, app.colours)
            set_titles(self, _TITLE)
            self.fill([Item(entry.name, partial(self._line, entry)) for entry in app.listing], current)

    def _line(self, entry: Listing) -> Text:
        name = fit(entry.name, self.size.width - 2 - len(_count(entry)))
        return Text.assemble(name, (_count(entry), explorer_of(self).colours.faint))

    def on_menu_clicked(self) -> None:
        if self.value:
            self.app.run_worker(explorer_of(self).watcher.open(self.value))

    def on_mouse_scroll_down(self) -> None:
        self.call_later(self.on_menu_clicked)

    on_mouse_scroll_up = on_mouse_scroll_down


def _count(entry: Listing) -> str:
    return f" {entry.points:,}"
