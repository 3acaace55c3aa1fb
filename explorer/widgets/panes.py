"""The container of the main screen's panes, which places them as `arrangement.py` says."""

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from perfx.explorer.arrangement import Needs, arrange
from perfx.explorer.widgets.lines import explorer_of


class _Arranged(Layout):
    name = "arranged"

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        assert isinstance(parent, Panes)
        regions = parent.placed = parent.regions(size)
        return [
            WidgetPlacement(regions[child.id], NULL_OFFSET, NULL_SPACING, child)
            for child in children
            if child.id in regions
        ]


class Panes(Widget):
    """A pane that has no place has no size, and so does no work."""

    _arranged = _Arranged()
    placed: dict[str, Region] | None = None

    @property
    def layout(self) -> Layout:
        return self._arranged

    def regions(self, room: Size | None = None) -> dict[str, Region]:
        """Where the panes belong now, by their ids."""
        app, screen = explorer_of(self), self.screen
        needs = Needs(
            app.size,
            app.table_pane.full_height,
            app.experiments.full_size,
            zoomed=screen.has_class("zoomed"),
            card=screen.has_class("carded"),
        )
        return arrange(room or self.size, app.memory.panes, needs)

    def on_resize(self) -> None:
        self.follow()

    def follow(self) -> None:
        """Lay the panes out again, if any would move."""
        if self.size and self.regions() != self.placed:
            # Textual forgets a container's arrangement only when a child asks for a layout.
            explorer_of(self).table_pane.refresh(layout=True)
