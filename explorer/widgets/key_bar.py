"""A line of keys that can be clicked."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.style import Style
from rich.text import Text
from textual import events
from textual.strip import Strip

from perfx.explorer.widgets.lines import Lines, explorer_of, strip_of

FRAME_SECONDS = 0.15
_SHORT = {"escape": "esc"}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def busy_text(seconds: float) -> str:
    """The sign of work that has taken this long."""
    return f"{_SPINNER[int(seconds / FRAME_SECONDS) % len(_SPINNER)]} {int(seconds)} s"


class KeyBar(Lines):
    """Keys that don't fit are dropped from the end, but help always shows, last."""

    def __init__(self, keys: Sequence[tuple[str, str]] = (), id: str | None = None) -> None:
        super().__init__(id=id)
        self.keys, self.status = keys, ""
        self._busy_since: list[float] = []
        """When each piece of work began that is still going on."""

    @property
    def is_busy(self) -> bool:
        return bool(self._busy_since)

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Around work that the user waits for. Once it takes a while, a sign stands at the right end."""
        since = time.monotonic()
        self._busy_since.append(since)
        timer = self.set_interval(FRAME_SECONDS, self.refresh)
        try:
            yield
        finally:
            timer.stop()
            self._busy_since.remove(since)
            if time.monotonic() - since >= FRAME_SECONDS:
                self.refresh()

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
        waited = time.monotonic() - self._busy_since[0] if self._busy_since else 0
        sign = f" working {busy_text(waited)}" if waited >= FRAME_SECONDS else ""
        room -= len(sign)
        fitting = []
        for key, label in self.keys:
            part = Text.assemble(" ", (_SHORT.get(key, key), colours.accent), f" {label} ")
            part.stylize(Style.from_meta({"key": key}))
            if part.cell_len <= room:
                fitting.append((key, part))
                room -= part.cell_len
        line = Text().join(part for _, part in sorted(fitting, key=lambda entry: entry[0] == "?"))
        if sign:
            line.append(" " * (room - 1) + sign, colours.accent)
        elif len(self.status) < room:
            line.append(self.status.rjust(room - 1), colours.faint)
        return strip_of(self, line, self.size.width)

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)
