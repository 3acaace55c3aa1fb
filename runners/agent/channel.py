"""The agent's two ends of the line, and its watch on the client."""

from __future__ import annotations

import json
import os
import queue
import select
import threading
import time
from typing import Any, Callable, Iterator, cast

from perfx.core.credentials import Credentials

from .messages import Event, Request

MARK = b"\x01perfx "
"""Starts every event, so that banners and a profile's chatter cannot pass for one."""

BEAT_SECONDS = 1.0
SILENCE_SECONDS = 10.0
"""Either side gives the other up after hearing nothing for this long."""

_GATHER_SECONDS = 0.025


class Outbox:
    """Events wait here briefly, since waking the client after each very short sample would slow the next."""

    def __init__(self, descriptor: int) -> None:
        self._file = os.fdopen(descriptor, "wb")
        self._events: list[Event] = []
        self._lock = threading.Lock()
        self._sent = time.monotonic()
        self.credentials = Credentials(os.environ.items())
        """No message leaves with one of these, since the client cannot know this host's environment."""

    def put(self, event: Event) -> None:
        self._events.append(self._hidden(event))
        if time.monotonic() - self._sent > _GATHER_SECONDS:
            self.flush()

    def send(self, event: Event) -> None:
        self._events.append(self._hidden(event))
        self.flush()

    def _hidden(self, event: Event) -> Event:
        fields: dict[str, Any] = dict(event)
        hide = self.credentials.hide_in_output
        for name in fields.keys() & {"message", "cleanup_failure"}:
            fields[name] = hide(fields[name])
        if printed := fields.get("printed"):  # Short values stay, since they may be a result's digits.
            hidden = {name: self.credentials.hide(printed[name]) for name in ("stdout", "stderr")}
            files = {path: self.credentials.hide(text) for path, text in printed["files"].items()}
            fields["printed"] = {**hidden, "files": files}
        if "unknown" in fields:
            fields["unknown"] = {metric: hide(reason) for metric, reason in fields["unknown"].items()}
        return cast(Event, fields)

    def tick(self) -> None:
        waited = time.monotonic() - self._sent
        if waited > (2 * _GATHER_SECONDS if self._events else BEAT_SECONDS):
            self.flush()

    def flush(self) -> None:
        """A line is a list of events. An empty one is a heartbeat."""
        with self._lock:
            events = self._events[:]
            del self._events[: len(events)]
            self._file.write(MARK + json.dumps(events, ensure_ascii=False).encode(errors="replace") + b"\n")
            self._file.flush()
            self._sent = time.monotonic()


def requests(descriptor: int, guardian: int, leave: Callable[[], None]) -> Iterator[Request]:
    """Calls `leave`, from another thread, once the client hangs up or falls silent, or the guardian dies."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        parts: list[bytes] = []
        silent = 0.0
        try:
            # Silence is counted in short waits, so that a stop of the whole machine does not count.
            while silent < SILENCE_SECONDS:
                ready = select.select([descriptor, guardian], [], [], BEAT_SECONDS)[0]
                silent = 0 if ready else silent + BEAT_SECONDS
                if not ready:
                    continue
                if guardian in ready or not (data := os.read(descriptor, 2**20)):
                    return
                *ends, rest = data.split(b"\n")
                for end in ends:
                    lines.put(b"".join([*parts, end]))
                    parts.clear()
                parts.append(rest)
        finally:
            leave()

    threading.Thread(target=listen, daemon=True).start()
    return (json.loads(line) for line in iter(lines.get, None) if line)
