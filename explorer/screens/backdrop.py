"""The dimmed screen behind a dialog."""

from rich.segment import Segment
from rich.style import Style
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import Screen
from textual.strip import Strip


class Backdrop:
    """Textual works out the tint anew for each piece of text, which is most of the time to open a dialog."""

    def __init__(self, over: Screen[None]) -> None:
        self._over = over
        self._dimmed: dict[Style | None, Style | None] = {}

    def lines(self) -> list[Strip]:
        """The main screen as it is now."""
        main = self._over.app.screen_stack[0]
        return [
            Strip([Segment(text, self._dim(style)) for text, style, _ in line], line.cell_length)
            for line in main._compositor.render_strips(self._over.size)  # It has no public equivalent.
        ]

    def _dim(self, style: Style | None) -> Style | None:
        if style not in self._dimmed:
            tint = self._over.styles.background
            segments = list(BackgroundScreen.process_segments([Segment(" ", style)], tint))
            for line_filter in self._over.get_line_filters():  # Such as the one for NO_COLOR.
                segments = line_filter.apply(segments, tint)
            self._dimmed[style] = segments[0].style
        return self._dimmed[style]
