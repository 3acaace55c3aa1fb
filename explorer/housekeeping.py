"""Keeping the explorer's memory small, and its pauses for collecting garbage short."""

import ctypes
import gc
import sys
import time
from contextlib import suppress
from weakref import WeakSet

from perfx.explorer.workspace import Workspace
from perfx.tables.frame import Frame
from perfx.tables.table import Table

_M_ARENA_MAX = -8
_MANY_RUNS = 100_000
_PAUSE_SECONDS = 1
_MOST_DELAY_SECONDS = 4


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, which keeps the room of the arrays that a plot has freed."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has one heap, and no such function.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def start_collecting() -> None:
    """Collect garbage in small amounts, so that no key waits long for it. The modules are never garbage."""
    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()


class LargeFrames:
    """Frees the large tables and groupings that are no longer shown.

    Each is part of a cycle. Python counts objects and not bytes, so it would let gigabytes of them pile up.
    Finding them stops the screen for about 0.1 s, so that waits a few seconds for the user to pause.
    """

    def __init__(self) -> None:
        self._seen: WeakSet[Frame] = WeakSet()
        self._last_input = 0.0
        self._unused_since: float | None = None

    def note_input(self) -> None:
        self._last_input = time.monotonic()

    def note(self, workspace: Workspace | None) -> None:
        if workspace and len(workspace.table.runs) > _MANY_RUNS:
            self._seen.update((workspace.table, workspace.sheet.frame))

    def free_all_but(self, workspace: Workspace | None) -> None:
        shown = {workspace.table, workspace.sheet.frame} if workspace else set()
        unused = {type(frame) for frame in self._seen if frame not in shown}
        if not unused:
            return
        now = time.monotonic()
        self._unused_since = self._unused_since or now
        if now - self._last_input < _PAUSE_SECONDS and now - self._unused_since < _MOST_DELAY_SECONDS:
            return
        if Table in unused:  # The first table was frozen with the modules.
            gc.unfreeze()
        gc.collect()
        self._seen.intersection_update(shown)
        self._unused_since = None
