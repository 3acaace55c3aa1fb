"""The progress bar of an import."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from perfx.core.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.3


@contextmanager
def reading_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Show nothing for a quick import, or where standard error is not a terminal."""
    shown_from = time.monotonic() + _QUIET_SECONDS
    with ExitStack() as stack:
        started_bar = cache(lambda: stack.enter_context(_new_bar()))

        def show(what: str, done: int, total: int) -> None:
            if time.monotonic() >= shown_from and sys.stderr.isatty():
                bar = started_bar()
                text = printable(what) if total else f"{printable(what)}: {done / 1e6:.0f} MB"
                bar.update(bar.task_ids[0], description=text, completed=done / total if total else 0)

        yield show


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    text = TextColumn("{task.description}", markup=False)
    bar = Progress(BarColumn(20), text, console=Console(stderr=True), transient=True)
    bar.add_task("", total=1)
    return bar
