"""A list with a cursor that draws only its visible lines."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip

from perfx.explorer.widgets.lines import Lines, explorer_of, strip_of

STEPS: dict[str, int | str] = {"down": 1, "up": -1, "pagedown": "+page", "pageup": "-page"}
STEPS_WITH_LETTERS = STEPS | {"j": 1, "k": -1}
"""For a screen on which nothing is typed."""


class Item(NamedTuple):
    value: Any
    text: Text | Callable[[], Text]
    """In a long list it is a function, which is called only for the lines that show."""
    heading: bool = False


def rows_in(step: int | str, page: int) -> int:
    """How far a step goes: it is a number of rows, `+page` or `-page`."""
    if isinstance(step, int):
        return step
    return page if step == "+page" else -page


class Menu(Lines):
    class Clicked(Message):
        """Sent when an item is clicked, after the cursor has moved to it."""

    items: Sequence[Item] = ()
    index = 0
    _top = 0

    def fill(self, items: Sequence[Item], value: Any = None) -> None:
        """The cursor goes to the item with this value, or else to the first."""
        self.items = items
        self.index = next((n for n, item in enumerate(items) if item.value == value and not item.heading), 0)
        self.move(0)

    @property
    def value(self) -> Any:
        return self.items[self.index].value if self.items else None

    def move(self, step: int | str) -> None:
        distance = rows_in(step, self.size.height)
        choices = [n for n, item in enumerate(self.items) if not item.heading] or [0]
        here = next((place for place, n in enumerate(choices) if n >= self.index), len(choices) - 1)
        self.index = choices[max(0, min(here + distance, len(choices) - 1))]
        self.refresh()

    def render_line(self, y: int) -> Strip:
        height, colours = self.size.height, explorer_of(self).colours
        # A heading above the first item scrolls into view with it.
        highest = 0 if self.index == 1 and self.items[0].heading else self.index
        self._top = max(0, min(self._top, highest, len(self.items) - height), self.index - height + 1)
        if (number := self._top + y) >= len(self.items):
            return self.blank
        current = number == self.index
        text = self.items[number].text
        line = Text.assemble(("▸" if current else " ", colours.accent), text() if callable(text) else text)
        if current:
            line.truncate(self.size.width, overflow="ellipsis", pad=True)
            line.stylize(colours.row)
        return strip_of(self, line, self.size.width)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (number := self._top + offset.y) < len(self.items) and not self.items[number].heading:
            self.index = number
            self.refresh()
            self.post_message(self.Clicked())

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)
