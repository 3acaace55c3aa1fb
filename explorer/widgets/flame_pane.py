"""A flame graph, drawn in cells."""

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from perfx.core.text import fit
from perfx.explorer.flame_colours import FlameColours
from perfx.explorer.flame_view import FlameView
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.render.flame.graph import ALL, SHADES, SIGNS, Row
from perfx.render.flame.names import fit_name

_TALLEST_ROW = 4
_LEAST_LABELLED = 4
_ROWS_AROUND_CURSOR = 3
_EDGE, _NARROW = "▏", "░"


class FlamePane(Widget, can_focus=True):
    """Where the stacks are shallow, a row takes more lines, and its frames show their weights too."""

    ALLOW_SELECT = False

    class Moved(Message):
        """Sent when the mouse has moved the cursor."""

    def __init__(self, view: FlameView, title: str) -> None:
        super().__init__(classes="pane")
        self.view, self._title = view, title
        self._rows: list[Row] = []
        self._first, self._row_height = 0, 1

    def on_mount(self) -> None:
        self._colours = FlameColours(self.app.get_css_variables())

    def follow(self) -> None:
        view, (width, height) = self.view, self.size
        if not width or not height:
            return
        view.resize(width)
        depth, margin = view.depth, min(_ROWS_AROUND_CURSOR, (height - 1) // 2)
        first = max(min(self._first, depth - margin), depth + margin - height + 1, 0)
        rows = view.rows(first + height + 1)
        self._first = max(0, min(first, len(rows) - height))
        self._rows = rows[self._first : self._first + height]
        self._row_height = max(1, min(_TALLEST_ROW, height // len(rows)))
        hints = []
        if self._first:
            hints.append(f"↑ {self._first} more")
        if len(rows) > self._first + height:
            hints.append("↓ more")
        if any(_has_narrow_calls(row) for row in self._rows):
            hints.append(f"{_NARROW} narrow calls")
        if view.graph.compares:
            hints.append("▲ slower ▼ faster")
            hints.append(f"widths: {'candidate' if view.graph.side else 'baseline'}")
        zoomed = f"Zoomed to {view.graph.share(view.graph.totals[view.top])} · " if view.is_zoomed else ""
        set_titles(self, zoomed + self._title, " · ".join(hints))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        number, line = divmod(y, self._row_height)
        width = self.size.width
        if number >= len(self._rows):
            return Strip.blank(width, self.rich_style)
        row, faint = self._rows[number], explorer_of(self).colours.faint
        ground = [" "] * width
        if not self._is_gap(line):
            for start, end in row.called:
                ground[start:end] = _NARROW * (end - start)
        segments, column = [], 0
        for node, start, end in zip(row.nodes.tolist(), row.starts.tolist(), row.ends.tolist(), strict=True):
            segments.append(Segment("".join(ground[column:start]), faint))
            segments += self._frame(node, end - start, line, self._style(node, self._first + number))
            column = end
        segments.append(Segment("".join(ground[column:]), faint))
        return Strip(segments).apply_style(self.rich_style)

    def _frame(self, node: int, width: int, line: int, style: Style) -> list[Segment]:
        """Its first cell has the edge, or a mark, so that nothing rests on colour alone."""
        view = self.view
        if self._is_gap(line):
            return [Segment("▀" * width, Style(color=style.bgcolor))]
        edge = Segment(_EDGE, style + self._colours.gap)
        if line:
            return [edge, Segment(fit(self._figures(node, line, width - 1), width - 1), style)]
        sign = SIGNS.get(view.graph.tone(node), "")
        if node == view.cursor:
            edge = Segment("▸", style)
        elif view.is_found(node):
            edge = Segment("•", style)
        elif sign and width == 1:
            return [Segment(sign, style)]
        if width < _LEAST_LABELLED:
            return [edge, Segment(fit(sign, width - 1), style)]
        return [edge, Segment(sign + fit_name(view.graph.name(node), width - 1 - len(sign)), style)]

    def _is_gap(self, line: int) -> bool:
        """The last line of a tall row is half empty, which parts it from the next."""
        return self._row_height > 2 and line == self._row_height - 1

    def _figures(self, node: int, line: int, room: int) -> str:
        """As much as fits whole: a number that is cut would mislead."""
        graph = self.view.graph
        amount = graph.amount(graph.totals[node])
        texts = [f"{amount} · {graph.share(graph.totals[node])}", amount]
        if line > 1 and graph.compares:
            other = graph.profiles[0 if graph.side else 1]
            amount = graph.amount(other.whole if node == ALL else other.totals[node])
            texts = [f"{'was' if graph.side else 'now'} {amount}"]
        elif line > 1:
            own = 0 if node == ALL else graph.profile.own[node]
            texts = [f"self {graph.amount(own)}"] if own else []
        return next((text for text in texts if len(text) <= room), "")

    def _style(self, node: int, depth: int) -> Style:
        """A changed frame keeps its colour under the cursor. Shades alternate, so that rows stand apart."""
        view, colours = self.view, self._colours
        tone = view.graph.tone(node)
        if tone in SIGNS:
            return colours.tones[tone][0] + Style(underline=node == view.cursor and self._row_height == 1)
        if node == view.cursor:
            return colours.cursor
        if view.is_found(node):
            return colours.found
        shade = view.graph.shade(node) // 2 + depth % 2 * SHADES // 2
        return colours.tones["neutral" if view.query else tone][shade]

    def on_click(self, event: events.Click) -> None:
        """A click moves the cursor, and a click on the cursor zooms."""
        offset = event.get_content_offset(self)
        if not offset or offset.y // self._row_height >= len(self._rows):
            return
        row = self._rows[offset.y // self._row_height]
        if (clicked := (row.starts <= offset.x) & (offset.x < row.ends)).any():
            node = int(row.nodes[clicked.argmax()])
            if node == self.view.cursor:
                self.view.zoom_in()
            self.view.cursor = node
            self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self.view.down()
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.view.up()
        self.post_message(self.Moved())


def _has_narrow_calls(row: Row) -> bool:
    return sum(end - start for start, end in row.called) > int((row.ends - row.starts).sum())
