"""The progress of an import."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from perfx.cli import status_line


@contextmanager
def reading_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Give an import's `Progress`, which the status line then follows."""
    text = "Reading"

    def note(what: str, done: int, total: int) -> None:
        nonlocal text
        if total > 1:
            text = f"{status_line.bar(done, total)} {what}"
        elif done:
            text = f"{what}: {done / 1e6:.0f} MB"
        else:
            text = what

    status_line.show_with_time(lambda: text)
    try:
        yield note
    finally:
        status_line.end()
