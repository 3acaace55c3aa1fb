"""A program's output: kept within bounds, and read for numbers."""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import select
import threading
from typing import Any

from .messages import MetricSpec

_KEPT_BYTES = 4 * 2**20
_TAIL_CHARACTERS = 2000


class Capture:
    """A pipe that is always drained. Of what passes through it, the start and the end are kept."""

    def __init__(self) -> None:
        self._reader, self.writer = os.pipe()
        os.set_blocking(self._reader, False)
        self._lock = threading.Lock()
        self._kept = bytearray()
        self.hashed = False
        self._hash = hashlib.sha256()
        self._open = True
        self.digest = ""
        """If `hashed`, of everything that passed before the last `take`."""
        threading.Thread(target=self._drain, daemon=True).start()

    def take(self) -> str:
        with self._lock:
            for _ in range(2):  # A pipe holds no more, unless something in the background goes on writing.
                if not self._read():
                    break
            text = self._kept.decode(errors="replace")
            self._kept.clear()
            if self.hashed:
                self.digest, self._hash = self._hash.hexdigest(), hashlib.sha256()
        return text

    def close(self) -> None:
        """A server that a set-up step started may keep writing, so the pipe is drained until it ends."""
        os.close(self.writer)

    def _drain(self) -> None:
        poller = select.poll()
        poller.register(self._reader, select.POLLIN)
        while self._open:
            poller.poll()
            with self._lock:
                self._read()
        os.close(self._reader)

    def _read(self) -> bool:
        if not self._open:
            return False
        try:
            data = os.read(self._reader, 2**20)
        except BlockingIOError:
            return False
        self._open = bool(data)
        if self.hashed:
            self._hash.update(data)
        self._kept += data
        if len(self._kept) > 3 * _KEPT_BYTES:
            self._kept[_KEPT_BYTES:-_KEPT_BYTES] = b"\n"
        return self._open


def tail(text: str) -> str:
    return "\n".join(text[-_TAIL_CHARACTERS:].strip().splitlines()[-12:])


def read_metric(metric: MetricSpec, stdout: str, stderr: str) -> float:
    """The metric's value in its base unit. Raises LookupError with the reason."""
    if pattern := metric["pattern"]:
        found = re.findall(pattern, stdout, re.MULTILINE) or re.findall(pattern, stderr, re.MULTILINE)
        if not found:
            raise LookupError(f"the output has nothing like {pattern}")
        value = found[-1].rstrip(".")  # [0-9.]+ takes a full stop too.
    else:
        value = _from_json(metric["json"], stdout)
    try:
        if math.isfinite(number := float(value) * metric["times"] / metric["per"]):
            return float(number)
    except (TypeError, ValueError, OverflowError):
        pass
    raise LookupError(f"the output gives {str(value)[:40]!r}, which is no number")


def _from_json(path: str, text: str) -> Any:
    """Read the last JSON value that starts a line and has the path, so that log lines may surround it."""
    starts = [match.start() for match in re.finditer(r"^[\[{]", text, re.MULTILINE)]
    for start in reversed(starts[-1000:]):
        try:
            value = json.JSONDecoder().raw_decode(text, start)[0]
            for key in re.findall(r"[^.\[\]]+", path.lstrip("$")):
                value = value[int(key) if isinstance(value, list) else key]
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        return value
    raise LookupError(f"the output has no JSON with {path}")
