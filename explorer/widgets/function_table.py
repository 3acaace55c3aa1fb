"""The functions of a profile, beside its flame graph. Only the visible lines are drawn."""

from collections.abc import Sequence
from operator import attrgetter

from rich.style import Style
from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from perfx.analyses.profiles.functions import Function
from perfx.core.text import counted, fit
from perfx.core.units import display_scale
from perfx.explorer.flame_view import FlameView
from perfx.explorer.widgets.lines import explorer_of, set_titles, strip_of
from perfx.explorer.widgets.menu import rows_in
from perfx.render.flame.graph import SIGNS
from perfx.render.flame.names import fit_name

_MARKS = SIGNS | {"noise": "~", "unknown": "?", "inlined": "≡"}
_LEGEND = {"noise": "~ noise", "unknown": "? noise unknown", "inlined": "≡ inlined"}
_LEAST_NAME, _FIGURE_WIDTH = 20, 11


class FunctionTable(Widget, can_focus=True):
    ALLOW_SELECT = False

    class Moved(Message):
        """Sent when the mouse has moved the cursor."""

    def __init__(self, view: FlameView) -> None:
        super().__init__(classes="pane")
        self.view = view
        self._orders = ["change", "self", "total"] if view.graph.compares else ["self", "total"]
        self._sorted = self.listed = view.graph.functions
        self._index, self._top = 0, 0
        self._whole = max(profile.whole for profile in view.graph.profiles)
        self._is_current = True
        """Whether the row at `_index` is the function of the graph's cursor."""

    @property
    def function(self) -> Function | None:
        return self.listed[self._index] if self.listed else None

    def next_order(self) -> None:
        self._orders = [*self._orders[1:], self._orders[0]]
        self._sorted = self.view.graph.functions
        if self._orders[0] != "change":
            key = attrgetter("own" if self._orders[0] == "self" else "total")
            self._sorted = sorted(self._sorted, key=key, reverse=True)
        self.list_found()

    def list_found(self) -> None:
        self.listed, self._index = self._sorted, 0
        if self.view.query:
            found = self.view.found.tolist()
            self.listed = [function for function in self._sorted if found[function.number]]

    def move(self, step: int | str) -> None:
        distance = rows_in(step, max(1, self.size.height - 1))
        self._index = max(0, min(self._index + distance, len(self.listed) - 1))

    def follow(self) -> None:
        """The function under the graph's cursor is marked, but the table does not scroll to it."""
        graph = self.view.graph
        function = graph.function(self.view.cursor)
        height = max(1, self.size.height - 1)
        self._top = max(0, min(self._top, self._index, len(self.listed) - height), self._index - height + 1)
        visible = self.listed[self._top : self._top + height]
        self._is_current = function in visible
        if function and self._is_current:
            self._index = self._top + visible.index(function)
        title = counted(len(self.listed), "function")
        if self.view.query:
            title = f"{len(self.listed):,} found · in {graph.share(self.view.found_weight)} of the time"
        shown = {one.verdict for one in visible}
        set_titles(self, title, " · ".join(text for verdict, text in _LEGEND.items() if verdict in shown))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        colours, width, number = explorer_of(self).colours, self.size.width, self._top + y - 1
        columns = self._columns()
        room = width - 1 - _FIGURE_WIDTH * len(columns)
        if not y:
            line = Text(" " + fit("function", room), colours.heading)
            for column in columns:
                line.append(f"{'↓' if column == self._orders[0] else ''}{column}".rjust(_FIGURE_WIDTH))
            return strip_of(self, line, width)
        if number >= len(self.listed):
            return strip_of(self, Text(), width)
        function = self.listed[number]
        current = number == self._index and (self._is_current or self.has_focus)
        line = Text.assemble(("▸" if current else " ", colours.accent), fit_name(function.name, room))
        for column in columns:
            text, style = self._cell(function, column)
            line.append(text.rjust(_FIGURE_WIDTH), style)
        if current:
            line.stylize(colours.row)
        return strip_of(self, line, width)

    def _columns(self) -> Sequence[str]:
        """The sorting column always shows. Others give way to the names."""
        wanted = ["change", "self", "total"] if self.view.graph.compares else ["self", "share", "total"]
        needed = sorted(wanted, key=lambda column: (column != self._orders[0], column == "share"))
        kept = needed[: max(1, (self.size.width - _LEAST_NAME) // _FIGURE_WIDTH)]
        return [column for column in wanted if column in kept]

    def _cell(self, function: Function, column: str) -> tuple[str, Style]:
        graph, colours = self.view.graph, explorer_of(self).colours
        if column == "share":
            return graph.share(function.own), colours.faint
        if column == "change":
            styles = {"slower": colours.bad, "faster": colours.good}
            text = self._amount(function.change or 0, signed=True) + _MARKS.get(function.verdict, " ")
            return text, styles.get(function.verdict, colours.faint)
        weight = function.own if column == "self" else function.total
        return self._amount(weight), Style() if weight else colours.faint

    def _amount(self, weight: float, *, signed: bool = False) -> str:
        """One unit serves the whole table, so that its numbers can be compared at a glance."""
        whole, sign = self._whole, "+" if signed else ""
        size, unit = display_scale(whole, self.view.graph.profile.sampling.unit)
        if unit == "samples":
            return f"{round(weight, 2):{sign}z.7g}" if whole < 1e7 else f"{weight:{sign}.2e}"
        decimals = max(0, 4 - len(str(int(whole / size))))
        return f"{weight / size:{sign}z.{decimals}f} {unit}"

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y and self._top + offset.y <= len(self.listed):
            self._index = self._top + offset.y - 1
            self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self.move(1)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)
        self.post_message(self.Moved())
