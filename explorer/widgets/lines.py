"""The base of most panes: ready-made lines, which cost no layout to change."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from perfx.core.text import printable

if TYPE_CHECKING:
    from perfx.explorer.app import Explorer


def explorer_of(widget: Widget) -> "Explorer":
    return cast("Explorer", widget.app)


def strip_of(widget: Widget, line: Text, width: int) -> Strip:
    """The line in the widget's colours, padded to the width or cut with an ellipsis."""
    line = Text().append_text(line)  # A copy, with the style of the whole as a span.
    line.truncate(width, overflow="ellipsis", pad=True)
    return Strip(line.render(widget.app.console)).apply_style(widget.rich_style)


class Lines(Widget):
    ALLOW_SELECT = False
    lines: Sequence[Text] = ()
    blank: Strip

    def show(self, lines: Sequence[Text]) -> None:
        # Two texts are equal even if their styles as a whole differ.
        if [(line, line.style) for line in lines] != [(line, line.style) for line in self.lines]:
            self.lines = lines
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        # The style is worked out from every ancestor, so not once for each empty line.
        self.blank = Strip.blank(self.size.width, self.rich_style)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return strip_of(self, self.lines[y], self.size.width) if y < len(self.lines) else self.blank


def set_titles(widget: Widget, title: str | Content, subtitle: str = "") -> None:
    """Set titles as text, never as markup. A change repaints the pane, so an equal title is left alone."""
    for name, text in (("border_title", title), ("border_subtitle", subtitle)):
        content = text if isinstance(text, Content) else Content(printable(text))
        if (getattr(widget, name) or "") != content.markup:
            setattr(widget, name, content or None)
