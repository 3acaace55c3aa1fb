"""The table: a window on a sheet of any length, with a cell cursor."""

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from perfx.explorer.widgets.lines import explorer_of, strip_of
from perfx.explorer.widgets.painter import GUTTER, Painted, Painter, Painting
from perfx.explorer.workspace import Workspace

_EMPTY_STORE = "No experiments yet. Press N to start one, i to import a file, or : to add the samples."
_NO_POINTS = "This experiment has no points yet. Press I for its notes."
_NO_MATCH = "No point matches. Press / to change the filter, or escape to clear it."
_GAP, _NO_GAP = Segment("  "), Segment("")


class Grid(ScrollView, can_focus=True):
    ALLOW_SELECT = False
    _painting: Painting | None = None
    _painted_for: object = None
    _first_column = 1
    """The first column that is shown after the pinned one."""
    _cursor_line = 0
    _top = 0
    _base = Style()

    @property
    def page_size(self) -> int:
        return max(1, self.size.height - 1)

    @property
    def _workspace(self) -> Workspace | None:
        return explorer_of(self).workspace

    def follow(self) -> None:
        """Show the workspace as it is now, with the cursor in view."""
        workspace = self._workspace
        length, cursor = (len(workspace.sheet.rows), workspace.cursor) if workspace else (0, 0)
        page = self.page_size
        self._top = max(0, min(self._top, cursor, length - page), cursor - page + 1)
        self.virtual_size = Size(0, length + 1)
        if round(self.scroll_y) != self._top:
            self.scroll_to(y=self._top, animate=False, immediate=True, force=True)
        before, line = self._painting, cursor - self._top + 1
        if self._paint() is before and before:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in (0, self._cursor_line, line)))
        else:
            self.refresh()
        self._cursor_line = line

    def turn_page(self, distance: int) -> None:
        """Scroll by a page. Call it before `follow`, so that the cursor keeps its line on the screen."""
        self._top += distance

    def on_resize(self) -> None:
        self._first_column = 1  # Painting scrolls on again, but only as far as the cursor needs.
        self.follow()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """The wheel and the scroll bar carry the cursor along."""
        super().watch_scroll_y(old_value, new_value)
        if (workspace := self._workspace) and round(new_value) != self._top and self.is_mouse_driven:
            self._top = min(round(new_value), max(0, len(workspace.sheet.rows) - 1))
            workspace.cursor = max(self._top, min(workspace.cursor, self._top + self.page_size - 1))
            explorer_of(self).sync()

    @property
    def is_mouse_driven(self) -> bool:
        """Whether the user scrolled. A change of height moves the position too, and is left to `follow`."""
        return round(self.scroll_y) != self.max_scroll_y or self._top < self.max_scroll_y

    def _paint(self) -> Painting | None:
        workspace, colours, width = self._workspace, explorer_of(self).colours, self.size.width - 2
        if not workspace or width < 1:
            return None
        key = (workspace.sheet, workspace.selections, self._top, self.size, colours)
        slots = self._painting.slots if self._painting else []
        if key != self._painted_for or workspace.column not in [slot.number for slot in slots]:
            painter = Painter(workspace, colours, workspace.sheet.rows[self._top :][: self.page_size], width)
            column = max(1, workspace.column)
            # No screen holds more columns than a third of its width.
            self._first_column = max(min(self._first_column, column), column - width // 3)
            while self._first_column < workspace.column and not any(
                slot.number == column and slot.left + slot.width <= width
                for slot in painter.slots(self._first_column)
            ):
                self._first_column += 1
            while self._first_column > 1 and painter.fits_to_the_end(self._first_column - 1):
                self._first_column -= 1
            self._painting, self._painted_for = painter.paint(painter.slots(self._first_column)), key
        return self._painting

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style  # It is worked out from every ancestor, so not once for each line.
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        workspace, painting, width = self._workspace, self._paint(), self.size.width
        if not workspace or not painting:
            return strip_of(self, Text(f" {_EMPTY_STORE}" if y == 1 else ""), width)
        colours = explorer_of(self).colours
        at = next((n for n, slot in enumerate(painting.slots, 1) if slot.number == workspace.column), None)
        if y == 0:
            left = "‹" if self._first_column > 1 else " "
            right = "›" if painting.slots[-1].number < len(workspace.sheet.columns) - 1 else " "
            header = [Painted([Segment(f" {left} ", colours.accent)]), *painting.header[1:]]
            line = self._line(header, at, colours.heading + Style(underline=True), self._base).crop(
                0, width - 2
            )
            return Strip([*line, Segment(f"{right} ", self._base + colours.accent)], width)
        if y > len(painting.rows):
            advice = _NO_MATCH if len(workspace.table) else _NO_POINTS
            return strip_of(self, Text(f"   {advice}" if y == 2 and not painting.rows else ""), width)
        if self._top + y - 1 != workspace.cursor:
            base = self._base + colours.selected if painting.selected[y - 1] else self._base
            return self._line(painting.rows[y - 1], None, colours.cell, base)
        return self._line(painting.rows[y - 1], at, colours.cell, self._base + colours.row)

    def _line(self, cells: list[Painted], at: int | None, cursor: Style, base: Style) -> Strip:
        """Textual's work grows with the number of segments, so neighbours that look alike are joined."""
        texts: list[str] = [""]
        styles: list[Style | None] = [None]
        for number, cell in enumerate(cells):
            own = [Segment(part.text, cursor) for part in cell.text] if number == at else cell.text
            for text, style, _ in (*own, *cell.drawing, _GAP if number else _NO_GAP):
                # Only in the cursor does a space show its style.
                if style is styles[-1] or (
                    not text.strip() and style is not cursor and styles[-1] is not cursor
                ):
                    texts[-1] += text
                else:
                    texts.append(text)
                    styles.append(style)
        segments = [Segment(text, base + style) for text, style in zip(texts, styles, strict=True) if text]
        return Strip(Segment.adjust_line_length(segments, self.size.width, base), self.size.width)

    def on_click(self, event: events.Click) -> None:
        workspace, painting, offset = self._workspace, self._painting, event.get_content_offset(self)
        if not workspace or not painting or not offset or offset.y > len(painting.rows):
            return
        if explorer_of(self).table_pane.filter_bar:  # The keys that clicks stand for would be typed into it.
            return
        if offset.x >= GUTTER:
            workspace.column = [slot.number for slot in painting.slots if slot.left <= offset.x][-1]
        if offset.y:
            workspace.cursor = self._top + offset.y - 1
        explorer_of(self).sync()
        if not offset.y:
            self.app.simulate_key("s")
        elif offset.x < GUTTER or event.ctrl or event.shift:
            self.app.simulate_key("V" if event.shift else "space")
        elif event.chain == 2:
            self.app.simulate_key("enter")
