"""The files that one execution writes, so that they can be compared as its output is."""

from __future__ import annotations

import hashlib
import os
import time
from typing import Mapping, Sequence

from .outside import absolute_paths, stamp
from .trees import CLOCK_TICK_SECONDS, listing


class Writes:
    """Made just before the execution. It watches its folder, and the absolute paths among its words."""

    def __init__(self, folder: str, words: Sequence[str]) -> None:
        self._folder, self._listing = folder, listing(folder)
        self._stamps = {path: stamp(path) for path in absolute_paths(words)}
        time.sleep(CLOCK_TICK_SECONDS)

    def digests(self) -> dict[str, str]:
        """Of each regular file that has been written since, by its path."""
        paths = [path for path, state in listing(self._folder).items() if self._listing.get(path) != state]
        paths += [path for path, before in self._stamps.items() if stamp(path) != before]
        places = {path: os.path.join(self._folder, path) for path in sorted(paths)}
        return {_text(path): _digest(place) for path, place in places.items() if stamp(place)}


def first_difference(expected: Mapping[str, str], written: Mapping[str, str]) -> str:
    """A sentence on the first expected file that is missing or differs, or "" if none is."""
    for path, digest in expected.items():
        if path not in written:
            return f"It did not write {path}, as the baseline did."
        if written[path] != digest:
            return f"Its file {path} differs from the baseline's."
    return ""


def _text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _digest(path: str) -> str:
    content = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(2**20):
                content.update(block)
    except OSError:
        return ""
    return content.hexdigest()[:16]
