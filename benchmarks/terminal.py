"""A program in a 200x50 pseudo-terminal, timed from a key press to the screen that answers it."""

import fcntl
import os
import re
import struct
import subprocess
import sys
import termios
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pyte

PERFX = [Path(sys.executable).with_name("perfx")]
COLUMNS, LINES = 200, 50
DOWN, RIGHT, LEFT, PAGE_DOWN, ESCAPE = "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[6~", "\x1b"
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=?][\d;]*\$?[upm]")


class Terminal:
    """Output is stamped as it arrives and interpreted later, so the emulator's slowness is not counted."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        sys.setswitchinterval(0.0002)
        self._master, child = os.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        self._screen = pyte.Screen(COLUMNS, LINES)
        self._stream = pyte.ByteStream(self._screen)
        self._output: deque[tuple[float, bytes]] = deque()
        variables = {"TERM": "linux", "COLORTERM": "truecolor", "LANG": "C.UTF-8", "NCURSES_NO_UTF8_ACS": "1"}
        self._since = self._last_heard = time.perf_counter()
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=child,
            stdout=child,
            stderr=child,
            env=os.environ | variables,
        )
        self.pid = self._process.pid
        os.close(child)
        threading.Thread(target=self._record, daemon=True).start()

    def _record(self) -> None:
        with suppress(OSError):
            while data := os.read(self._master, 2**16):
                self._last_heard = time.perf_counter()
                self._output.append((self._last_heard, data))

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._master)

    @property
    def text(self) -> str:
        rows = (self._screen.buffer[y] for y in range(LINES))
        return "\n".join("".join(row[x].data for x in range(COLUMNS)) for row in rows)

    def _next_frame(self) -> float:
        """Take in output that arrived together, and return when it ended."""
        stamp, data = self._output.popleft()
        while self._output and self._output[0][0] - stamp < 0.001:
            stamp, more = self._output.popleft()
            data += more
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data))
        return stamp

    def _wait_for_quiet(self, seconds: float, most: float) -> None:
        """Wait until the program has written nothing for some seconds."""
        deadline = time.perf_counter() + most
        while (left := min(self._last_heard + seconds, deadline) - time.perf_counter()) > 0:
            time.sleep(left)

    def type(self, *keys: str, pause: float = 0.12) -> None:
        """Untimed keys, slowly enough that no program drops one."""
        for key in keys:
            os.write(self._master, key.encode())
            time.sleep(pause)
        self._wait_for_quiet(0.2, most=0.6)
        while self._output:
            self._next_frame()

    def press(self, key: str) -> "Terminal":
        self.type()
        self._since = time.perf_counter()
        os.write(self._master, key.encode())
        return self

    def until(self, correct: str | Callable[[str], object], patience: float = 45) -> float:
        """Seconds from the last key, or the start, until the screen matches."""
        test = re.compile(correct).search if isinstance(correct, str) else correct
        while time.perf_counter() - self._since < patience:
            time.sleep(0.1)
            self._wait_for_quiet(0.1, most=0.6)  # The emulator takes no processor from a program at work.
            while self._output:
                stamp = self._next_frame()
                if test(self.text):
                    return stamp - self._since
        raise TimeoutError(f"Never saw {correct}:\n{self.text}")

    @property
    def peak_megabytes(self) -> float:
        return peak_megabytes(self.pid)


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
