"""Ctrl-C ends every command with status 130, whatever the code that it interrupts makes of it."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STATUS = 130
_GRACE_SECONDS = 2
_pressed_at: float | None = None


def run_interruptibly(command: Callable[[], None]) -> None:
    """An extension's import turns KeyboardInterrupt into an ImportError, and click turns it into status 1."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # A shell starts a background command so.
        command()
        return
    signal.signal(signal.SIGINT, _handler(_raise_interrupt))
    try:
        command()
    except BaseException:
        if _pressed_at is None:
            raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if _pressed_at is not None:
        sys.exit(STATUS)


@contextmanager
def on_interruption(action: Callable[[], None]) -> Iterator[None]:
    """Meanwhile Ctrl-C calls the action, and raises nothing."""
    before = signal.signal(signal.SIGINT, _handler(action))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def is_overdue() -> bool:
    """Whether Ctrl-C was pressed so long ago that other threads should give up waiting."""
    return _pressed_at is not None and time.monotonic() - _pressed_at > _GRACE_SECONDS


def _handler(action: Callable[[], None]) -> Callable[..., None]:
    def handle(*_: object) -> None:
        global _pressed_at
        _pressed_at = _pressed_at or time.monotonic()
        action()

    return handle


def _raise_interrupt() -> None:
    raise KeyboardInterrupt
