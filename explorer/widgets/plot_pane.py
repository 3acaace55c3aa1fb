"""The plot under the table. It follows the cursor and the filter, and is drawn off the screen's thread."""

import asyncio
import textwrap
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text
from textual import events
from textual.content import Content
from textual.worker import Worker

from perfx.core.errors import PerfxError
from perfx.core.text import printable_lines
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.lines import Lines, explorer_of, set_titles
from perfx.render.plots.registry import KINDS, make_figure
from perfx.render.plots.request import Request
from perfx.render.plots.suitable import suitable_kinds

POINT = "point"
TABS = {name: kind.title for name, kind in KINDS.items() if kind.tab} | {POINT: "Point"}
_SETTLE_SECONDS = 0.04  # Longer than a held key's repeat, so that paging is not slowed by drawing.


class PlotPane(Lines):
    def __init__(self, beside: "PlotPane | None" = None) -> None:
        """A pane `beside` another shows the view's second plot."""
        super().__init__(id="second-plot" if beside else "plot", classes="pane plot")
        self._beside = beside
        self.axes: dict[tuple[int, str], dict[str, Any]] = beside.axes if beside else {}
        """The user's choices, by the experiment's id and the kind of plot."""
        self._wanted: tuple[str, Request, object] | None = None
        self._drawing: Worker[None] | None = None
        self._tabs: list[tuple[int, str]] = []
        self._second = ""
        self.is_current = True

    @property
    def kind(self) -> str:
        """The kind that the user chose, or else the one that suits the experiment best."""
        workspace = explorer_of(self).workspace
        if not workspace:
            return next(iter(TABS))
        chosen = self._second if self._beside else workspace.view.plot
        taken = self._beside.kind if self._beside else ""
        if chosen in TABS and chosen != taken:
            return chosen
        return next(kind for kind in (*suitable_kinds(workspace.sheet), POINT, "variance") if kind != taken)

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
            self._second = kind
        else:
            explorer_of(self).opened.show_plot(kind)

    def step(self, by: int) -> None:
        kinds = self.offered
        self.show_kind(kinds[(kinds.index(self.kind) + by) % len(kinds)])

    @property
    def choices(self) -> dict[str, Any]:
        return self.axes.setdefault((explorer_of(self).opened.experiment_id, self.kind), {})

    def request(self) -> Request:
        workspace = explorer_of(self).opened
        return Request(workspace.sheet, workspace.cursor, room=max(1, self.size.height - 2), **self.choices)

    def on_resize(self) -> None:
        self.follow()

    def follow(self) -> None:
        app = explorer_of(self)
        self._show_tabs()
        wanted = (
            (self.kind, self.request(), (self.size, app.colours)) if app.workspace and self.size else None
        )
        if wanted == self._wanted:
            return
        other_kind = not (wanted and self._wanted and wanted[0] == self._wanted[0])
        self._wanted, self.is_current = wanted, False
        # One drawing at a time catches up with the cursor, but another kind does not wait for a slow one.
        if other_kind or not self._drawing or self._drawing.is_finished:
            self._drawing = self.run_worker(partial(self._catch_up, at_once=other_kind), exclusive=True)

    async def _catch_up(self, *, at_once: bool) -> None:
        app = explorer_of(self)
        while not self.is_current:
            wanted, lines = self._wanted, []
            await asyncio.sleep(0 if at_once else _SETTLE_SECONDS)
            if wanted and wanted is self._wanted:
                lines = await asyncio.to_thread(_draw, *wanted[:2], *self.size, app.colours, app.store.path)
            if wanted is self._wanted:
                self.show(lines)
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


def _draw(
    kind: str, request: Request, width: int, height: int, colours: ThemeColours, store: Path
) -> list[Text]:
    from perfx.explorer.point_summary import point_summary
    from perfx.render.plots.terminal.draw import draw

    try:
        if kind == POINT:
            return point_summary(store, request, height, colours)
        lines = draw(make_figure(kind, request), width, height)
    except PerfxError as error:
        return [Text(), *(Text(f" {line}", colours.faint) for line in _wrapped(str(error), width - 2))]
    return [Text.assemble(*((text, colours.plot[colour]) for text, colour in line)) for line in lines]


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable_lines(text), max(10, width))
