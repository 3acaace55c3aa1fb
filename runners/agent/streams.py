"""Opening the files that a command reads and writes as its standard streams."""

from __future__ import annotations

import os
import stat
import threading
from contextlib import suppress


def open_stream(path: str, flags: int, timeout: float) -> int:
    """Raises TimeoutError if it is a named pipe whose other end nobody opens in time."""
    flags |= os.O_NOCTTY
    if not os.path.exists(path) or not stat.S_ISFIFO(os.stat(path).st_mode):
        return os.open(path, flags, 0o666)
    outcome: list[int | OSError] = []

    def wait_for_other_end() -> None:
        try:
            outcome.append(os.open(path, flags, 0o666))
        except OSError as error:
            outcome.append(error)

    opener = threading.Thread(target=wait_for_other_end, daemon=True)
    opener.start()
    opener.join(timeout)
    if outcome:
        if isinstance(outcome[0], OSError):
            raise outcome[0]
        return outcome[0]
    with suppress(OSError):  # Being the other end for a moment lets the thread go.
        both_ends = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        opener.join(1)
        for file in (both_ends, *outcome):
            if isinstance(file, int):
                os.close(file)
    raise TimeoutError
