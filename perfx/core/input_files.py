"""Opening a file that the user named, which may turn out to be a named pipe or a device."""

import os
import select
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from perfx.core.errors import PerfxError

_WRITER_PATIENCE_MILLISECONDS = 2000


@contextmanager
def open_input(path: Path) -> Iterator[BufferedReader]:
    """A pipe is read if something writes to it, as with a shell's `<(command)`. A device is refused."""
    kind = path.stat().st_mode
    if not (stat.S_ISREG(kind) or stat.S_ISFIFO(kind) or stat.S_ISDIR(kind)):
        raise PerfxError(f"{path} is a device or socket, not a file.")
    if not stat.S_ISFIFO(kind):
        with path.open("rb") as file:
            yield file
        return
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        poller = select.poll()
        poller.register(file, select.POLLIN)
        poller.poll(_WRITER_PATIENCE_MILLISECONDS)
        os.set_blocking(file.fileno(), True)
        if not file.peek(1):  # It waits for a slow writer, and returns at once if there is none.
            raise PerfxError(f"{path} is a pipe that nothing writes to.")
        yield file
