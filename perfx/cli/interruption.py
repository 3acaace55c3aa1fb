"""Ctrl-C ends every command with status 130, whatever the code that it interrupts makes of it."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STATUS = 130
_pressed = False


def run_interruptibly(command: Callable[[], None]) -> None:
    """An extension's import turns KeyboardInterrupt into an ImportError, and click turns it into status 1."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # A shell starts a background command so.
        command()
        return
    signal.signal(signal.SIGINT, _handler(_raise_interrupt))
    try:
        command()
    except BaseException:
        if not _pressed:
            raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if _pressed:
        sys.exit(STATUS)


@contextmanager
def on_interruption(action: Callable[[], None]) -> Iterator[None]:
    """Meanwhile Ctrl-C calls the action, and raises nothing."""
    before = signal.signal(signal.SIGINT, _handler(action))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _handler(action: Callable[[], None]) -> Callable[..., None]:
    def handle(*_: object) -> None:
        global _pressed
        _pressed = True
        action()

    return handle


def _raise_interrupt() -> None:
    raise KeyboardInterrupt
