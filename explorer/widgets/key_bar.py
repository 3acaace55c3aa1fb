"""A line of keys that can be clicked."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual import events
from textual.strip import Strip

from perfx.explorer.widgets.lines import Lines, explorer_of, strip_of

_SHORT = {"escape": "esc"}


class KeyBar(Lines):
    """Keys that don't fit are dropped from the end, but help always shows, last."""

    def __init__(self, keys: Sequence[tuple[str, str]] = (), id: str | None = None) -> None:
        super().__init__(id=id)
        self.keys, self.status = keys, ""

    def update(self, keys: Sequence[tuple[str, str]] | None = None, status: str | None = None) -> None:
        new = (self.keys if keys is None else keys, self.status if status is None else status)
        if new != (self.keys, self.status):
            self.keys, self.status = new
            self.refresh()

    @property
    def full_width(self) -> int:
        return sum(len(f" {_SHORT.get(key, key)} {label} ") for key, label in self.keys)

    def render_line(self, y: int) -> Strip:
        colours, room = explorer_of(self).colours, self.size.width
        fitting = []
        for key, label in self.keys:
            part = Text.assemble(" ", (_SHORT.get(key, key), colours.accent), f" {label} ")
            part.stylize(Style.from_meta({"key": key}))
            if part.cell_len <= room:
                fitting.append((key, part))
                room -= part.cell_len
        line = Text().join(part for _, part in sorted(fitting, key=lambda entry: entry[0] == "?"))
        if len(self.status) < room:
            line.append(self.status.rjust(room - 1), colours.faint)
        return strip_of(self, line, self.size.width)

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)
