"""The one line on standard error that says what a long command is doing, where that is a terminal.

Printing anything ends it: see `streams.py`.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from perfx.core.text import printable

_QUIET_SECONDS = 0.5
"""A command that ends sooner shows no line."""
_REDRAW_SECONDS = 0.2
_BAR_CELLS = 20
_ERASE = "\r\x1b[K"
_WRAPPING_OFF, _WRAPPING_ON = "\x1b[?7l", "\x1b[?7h"
_shown = ExitStack()
"""What ends the line that is being shown."""


def is_possible() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def show(text: Callable[[], str]) -> None:
    """Keep the line up to date with `text`, from another thread, until it is ended or replaced."""
    end()
    if not is_possible():
        return
    drawn = False

    def draw() -> None:
        nonlocal drawn
        if _is_in_foreground():
            drawn = True
            _write(f"{_ERASE}{_WRAPPING_OFF}{printable(text())}{_WRAPPING_ON}")

    def erase() -> None:
        if drawn:
            _write(_ERASE)

    _shown.callback(erase)
    _shown.enter_context(repeating(draw, after=_QUIET_SECONDS))


def show_with_time(text: Callable[[], str]) -> None:
    """Show the line for work of unknown length, with the seconds that it has taken so far."""
    start = time.monotonic()
    show(lambda: f"{text()}… {time.monotonic() - start:.1f} s")


def end() -> None:
    """Erase the line, if there is one."""
    _shown.close()


def bar(done: int, total: int) -> str:
    filled = _BAR_CELLS * done // max(1, total)
    return "━" * filled + "┄" * (_BAR_CELLS - filled)


@contextmanager
def repeating(action: Callable[[], None], *, after: float = _REDRAW_SECONDS) -> Iterator[None]:
    """Meanwhile, another thread calls the action a few times a second."""
    finished = threading.Event()

    def repeat() -> None:
        pause = after
        while not finished.wait(pause):
            action()
            pause = _REDRAW_SECONDS

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _is_in_foreground() -> bool:
    """A command in the background would draw over the shell's prompt."""
    try:
        return os.tcgetpgrp(2) == os.getpgrp()
    except OSError:  # It is not this process's controlling terminal, so no shell is sharing it out.
        return True


def _write(text: str) -> None:
    """This goes past `sys.stderr`, since whatever is written there ends the line."""
    with suppress(OSError):
        os.write(2, text.encode(sys.stderr.encoding, sys.stderr.errors or "replace"))
