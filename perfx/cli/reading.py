"""The progress of an import, as one line of a terminal."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from perfx.core.text import printable
from perfx.readers.source import Progress

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def reading_progress() -> Iterator[Progress]:
    """Silent for quick imports, and where standard error is not a terminal."""
    due = first = time.monotonic() + 0.3

    def show(what: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due and sys.stderr.isatty():
            due = time.monotonic() + 0.1
            amount = f"{done / total:4.0%}" if total else f"{done / 1e6:.0f} MB"
            line = f"{amount} {printable(what)}"[: shutil.get_terminal_size().columns - 1]
            click.echo(_CLEAR_LINE + line, err=True, nl=False)

    try:
        yield show
    finally:
        if due != first:
            click.echo(_CLEAR_LINE, err=True, nl=False)
