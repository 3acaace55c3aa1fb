"""Standard streams that may be closed, full, or on a terminal that is not UTF-8."""

import codecs
import io
import os
import select
import stat
import sys
from typing import Any, TextIO

from perfx.cli import status_line
from perfx.core.errors import PerfxError

_LOOKALIKES = {
    "─━┄–—−": "-",
    "│┃": "|",
    "█▇▆▅▄▃▂▁▏▎▍▌▋▊▉": "#",
    "…·": ".",
    "×": "x",
    "µ": "u",
    "±≈": "~",
    "→": ">",
}


class _Output(io.FileIO):
    """After one failure it takes nothing more, so that Python's last flush does not fail again."""

    failed = False

    def write(self, data: Any, /) -> int:
        while not self.failed:
            try:
                return os.write(self.fileno(), data)
            except BlockingIOError:  # Another program has made the descriptor non-blocking.
                select.select([], [self], [])
            except OSError as error:
                self.failed = True
                if self.fileno() == 1:  # A message that cannot be shown is no reason to stop.
                    raise PerfxError(f"Cannot write to standard output: {error.strerror}.") from error
        return len(data)


class _Seen(io.BufferedWriter):
    """A stream that may reach the terminal, if only through a pager. The status line makes way for it."""

    def write(self, data: Any, /) -> int:
        status_line.end()
        return super().write(data)

    def flush(self) -> None:
        status_line.end()
        super().flush()


def prepare_streams() -> None:
    """A failure to write standard output becomes a `PerfxError`, and any text can be written."""
    for descriptor in range(3):
        try:
            os.fstat(descriptor)
        except OSError:
            # The next file to be opened would get this number. Writing to this one fails, as it should.
            os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
    codecs.register_error("lookalike", _lookalike)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = _text_stream(1, sys.stdout), _text_stream(2, sys.stderr)


def _text_stream(descriptor: int, given: TextIO | None) -> TextIO:
    """A file or pipe always gets UTF-8, since a replaced character there would be lost data."""
    raw = _Output(descriptor, "w", closefd=False)
    encoding = given.encoding if given and raw.isatty() else "utf-8"
    buffer = io.BufferedWriter(raw) if stat.S_ISREG(os.fstat(descriptor).st_mode) else _Seen(raw)
    return io.TextIOWrapper(buffer, encoding, "lookalike", line_buffering=True)


def _lookalike(error: UnicodeError) -> tuple[str, int]:
    """One character for one, so that columns stay in line."""
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    return next((plain for signs, plain in _LOOKALIKES.items() if sign in signs), "?"), error.start + 1
