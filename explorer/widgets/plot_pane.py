"""The plot under the table. It follows the cursor and the filter, and is drawn off the screen's thread."""

import asyncio
import textwrap
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec import structs
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.worker import Worker

from perfx.core.columns import Ints
from perfx.core.errors import PerfxError
from perfx.core.experiment import PlotAxes
from perfx.core.text import printable_lines
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.lines import Lines, explorer_of, set_titles
from perfx.explorer.workspace import Workspace
from perfx.render.plots.registry import KINDS, make_figure
from perfx.render.plots.request import Request
from perfx.render.plots.suitable import suitable_kinds

if TYPE_CHECKING:
    from perfx.render.plots.terminal.canvas import Canvas

POINT = "point"
TABS = {name: kind.title for name, kind in KINDS.items() if kind.tab} | {POINT: "Point"}
_SETTLE_SECONDS = 0.04  # Longer than a held key's repeat, so that paging is not slowed by drawing.


class _Drawn(NamedTuple):
    lines: list[Text]
    canvas: "Canvas | None" = None
    stops: Ints | None = None


class PlotPane(Lines):
    def __init__(self, beside: "PlotPane | None" = None) -> None:
        """A pane `beside` another shows the view's second plot."""
        super().__init__(id="second-plot" if beside else "plot", classes="pane")
        self._beside = beside
        self._wanted: tuple[str, Request, Size, ThemeColours] | None = None
        self._drawing: Worker[None] | None = None
        self._tabs: list[tuple[int, str]] = []
        self._canvas: Canvas | None = None
        self._stops: Ints | None = None
        self.is_current = True

    @property
    def kind(self) -> str:
        """The kind that the user chose, or else the one that suits the experiment best."""
        workspace = explorer_of(self).workspace
        if not workspace:
            return next(iter(TABS))
        chosen = workspace.view.second_plot if self._beside else workspace.view.plot
        taken = self._beside.kind if self._beside else ""
        if chosen in TABS and chosen != taken:
            return chosen
        kinds = suitable_kinds(workspace.sheet)
        # The second pane keeps to the second best while the first steps through the kinds.
        preferred = kinds[1:2] if self._beside else []
        return next(kind for kind in (*preferred, *kinds, POINT, "variance") if kind != taken)

    @property
    def offered(self) -> list[str]:
        """The tabs: the kinds that apply, and the one that is shown."""
        workspace = explorer_of(self).workspace
        applying = {*(suitable_kinds(workspace.sheet) if workspace else ()), POINT}
        if self._beside:
            applying.discard(self._beside.kind)
        return [kind for kind in TABS if kind in applying or kind == self.kind]

    def show_kind(self, kind: str) -> None:
        if self._beside:
            _restyle(explorer_of(self).opened, second_plot=kind)
        else:
            explorer_of(self).opened.show_plot(kind)

    def step(self, by: int) -> None:
        kinds = self.offered
        self.show_kind(kinds[(kinds.index(self.kind) + by) % len(kinds)])

    @property
    def axes(self) -> PlotAxes:
        return explorer_of(self).opened.view.axes.get(self.kind, PlotAxes())

    def choose(self, **choices: Any) -> None:
        """Change some of the fields of `PlotAxes` for the kind that is shown. The view keeps them."""
        workspace = explorer_of(self).opened
        axes = workspace.view.axes | {self.kind: structs.replace(self.axes, **choices)}
        _restyle(workspace, axes={kind: own for kind, own in axes.items() if own != PlotAxes()})

    def request(self) -> Request:
        workspace, room = explorer_of(self).opened, max(1, self.size.height - 2)
        return Request(workspace.sheet, workspace.cursor, room=room, **structs.asdict(self.axes))

    async def walk(self, by: int) -> None:
        """Move the cursor to the next of the plot's own points, such as those of its frontier."""
        self.follow()
        while not self.is_current:
            await asyncio.sleep(_SETTLE_SECONDS / 4)
        if self._stops is None or not len(self._stops):
            raise PerfxError("This plot has no points to step through.")
        places = np.flatnonzero(self._stops == self.request().row)
        place = places[0] + by if len(places) else min(0, by)
        _go_to(explorer_of(self).opened, int(self._stops[place % len(self._stops)]))

    def on_resize(self) -> None:
        self.follow()

    def follow(self) -> None:
        app = explorer_of(self)
        self._show_tabs()
        wanted = (self.kind, self.request(), self.size, app.colours) if app.workspace and self.size else None
        if wanted == self._wanted:
            return
        other_kind = not (wanted and self._wanted and wanted[0] == self._wanted[0])
        self._wanted, self.is_current = wanted, False
        # One drawing at a time catches up with the cursor, but another kind does not wait for a slow one.
        if other_kind or not self._drawing or self._drawing.is_finished:
            at_once = other_kind and not self._beside
            self._drawing = self.run_worker(partial(self._catch_up, at_once=at_once), exclusive=True)

    async def _catch_up(self, *, at_once: bool) -> None:
        app = explorer_of(self)
        while not self.is_current:
            wanted, drawn = self._wanted, _Drawn([])
            await asyncio.sleep(0 if at_once else _SETTLE_SECONDS)
            # The second plot comes last, so that it takes neither time nor memory from the rest.
            if self._beside and not all(pane.is_current for pane in (app.plot, app.finding, app.inspector)):
                continue
            if wanted and wanted is self._wanted:
                # The size is the one that was asked for: by now the pane may be hidden, and have none.
                kind, request, size, colours = wanted
                drawn = await asyncio.to_thread(_draw, kind, request, *size, colours, app.store.path)
            if wanted is self._wanted:
                self.show(drawn.lines)
                self._canvas, self._stops = drawn.canvas, drawn.stops
                self.is_current = True
            at_once = False

    def _show_tabs(self) -> None:
        names, room = self.offered, self.size.width - 6
        while len(names) > 1 and len(" │ ".join(TABS[name] for name in names)) > room:
            names.pop(0 if names.index(self.kind) * 2 >= len(names) else -1)
        parts = [
            Content.styled(TABS[name], "bold $text-accent underline" if name == self.kind else "")
            for name in names
        ]
        set_titles(self, Content(" │ ").join(parts), "" if self._beside else "p next plot · z zoom")
        self._tabs, left = [], 2
        for name in names:
            self._tabs.append((left, name))
            left += len(TABS[name]) + 3

    def on_click(self, event: events.Click) -> None:
        app = explorer_of(self)
        clicked = [name for left, name in self._tabs if left <= event.x]
        if app.workspace and event.y == 0 and clicked:
            self.show_kind(clicked[-1])
            app.sync()
        elif event.chain == 2:
            app.simulate_key("z")
        elif self._canvas and self.is_current and (at := event.get_content_offset(self)) is not None:
            row = self._canvas.row_near(*at)
            if row is not None:
                _go_to(app.opened, row)
                app.sync()


def _restyle(workspace: Workspace, **fields: Any) -> None:
    """Change parts of the view that only plots read, which needs no new sheet of rows."""
    workspace.sheet = replace(workspace.sheet, view=structs.replace(workspace.view, **fields))


def _go_to(workspace: Workspace, row: int) -> None:
    """Put the cursor on a row of the table, or on the group that holds it."""
    if groups := workspace.groups:
        row = int(np.searchsorted(np.cumsum(groups.counts), np.argmax(groups.grouped == row), "right"))
    if (found := workspace.sheet.rows == row).any():
        workspace.cursor = int(found.argmax())


def _draw(kind: str, request: Request, width: int, height: int, colours: ThemeColours, store: Path) -> _Drawn:
    from perfx.explorer.point_summary import point_summary
    from perfx.render.plots.terminal.draw import canvas_of, styled

    try:
        if kind == POINT:
            return _Drawn(point_summary(store, request, height, colours))
        figure = make_figure(kind, request)
    except PerfxError as error:
        return _Drawn(
            [Text(), *(Text(f" {line}", colours.faint) for line in _wrapped(str(error), width - 2))]
        )
    canvas = canvas_of(figure, width, height)
    return _Drawn([styled([line], colours.plot) for line in canvas.lines()], canvas, figure.stops)


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable_lines(text), max(10, width))
