"""Files that a point reads but that do not travel with its recipe."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import stat
import subprocess
import time
from itertools import islice
from typing import Iterable, Iterator

from perfx.core.ignored import ignored_in

MOST_HASHED_BYTES = 64 * 2**20
"""A larger file is known by its size and date."""
MOST_FOLDER_FILES = 5000
MOST_FOLDER_BYTES = 256 * 2**20
_FOLDER_SECONDS = 1.0
_GIT_SECONDS = 5.0
_DIGITS = 16
_CLOCK_TICK_SECONDS = 2.0
"""Two writes this close together may get one date, on the coarsest file systems."""

_BETWEEN = re.compile(r"""[\s'"=;|&<>(),:]+""")
_GLUED_OPTION = re.compile(r"^(?:-[IL]|@|-(?:isystem|iquote|idirafter|include|imacros|B|T|F)(?=[/~]))")
_NOT_STORED = ("/dev/", "/proc/", "/sys/")

_digests: dict[str, tuple[str, str]] = {}
"""For each path, the stamp that it had when it was last read, and its digest."""


def names_in(words: Iterable[str]) -> list[str]:
    """All that could be a path: whole words, and the parts of shell lines and options."""
    parts = (part for word in words for part in (word, *_BETWEEN.split(word)))
    return [name for name in dict.fromkeys(_GLUED_OPTION.sub("", part) for part in parts) if name]


def absolute_paths(words: Iterable[str]) -> list[str]:
    return [os.path.expanduser(name) for name in names_in(words) if name.startswith(("/", "~/"))]


def existing_folder(start: str, given: str) -> str:
    """The absolute path of a recipe's `directory`. It is empty if there is none, or the host lacks it."""
    folder = os.path.normpath(os.path.join(start, os.path.expanduser(given)))
    return folder if given and os.path.isdir(folder) else ""


def find_program(word: str, folder: str, search_path: str | None) -> str | None:
    """The path of the program that this word starts, in a command that runs in the folder."""
    return shutil.which(os.path.join(folder, word) if "/" in word else word, path=search_path)


def stamp(path: str) -> str:
    """A text that changes whenever the file is written. It is empty for anything but a regular file."""
    status = _file_status(path)
    return _stamp_of(status) if status else ""


def digest(path: str) -> str:
    """A digest of the file's content. It is empty for anything but a regular file."""
    status = _file_status(path)
    if not status:
        return ""
    known_stamp, known_digest = _digests.get(path, ("", ""))
    if known_stamp == _stamp_of(status):
        return known_digest
    settled = time.time() - status.st_ctime > _CLOCK_TICK_SECONDS
    found = hashlib.sha256(_content(path, status)).hexdigest()[:_DIGITS]
    if settled:
        _digests[path] = _stamp_of(status), found
    return found


def files_named(names: Iterable[str], folder: str, search_path: str | None) -> list[str]:
    """The absolute paths of the names that are a file, in `folder` if there is one, or else a program."""
    found = []
    for name in names:
        path = os.path.join(folder, _expanded(name))
        if not (os.path.isabs(path) and stamp(path)) and "/" not in name:
            path = shutil.which(name, path=search_path) or ""
        if os.path.isabs(path) and stamp(path):
            found.append(path if ".." in path else os.path.normpath(path))
    return found


def files_below(folder: str) -> tuple[list[str], bool]:
    """The folder's files, but for hidden and ignored ones, and whether these are all of them."""
    deadline = time.monotonic() + _FOLDER_SECONDS
    found: list[str] = []
    size = 0
    try:
        for path in _visible_paths(folder):
            if status := _file_status(path):
                size += status.st_size if status.st_size <= MOST_HASHED_BYTES else 0
                found.append(path)
            if len(found) > MOST_FOLDER_FILES or size > MOST_FOLDER_BYTES or time.monotonic() > deadline:
                return found[:-1], False
    except subprocess.TimeoutExpired:
        return found, False
    return found, True


def _visible_paths(folder: str, ignored: set[str] | None = None) -> Iterator[str]:
    """Every path below the folder, in order. A repository within it has its own say on what is ignored."""
    if ignored is None or os.path.exists(f"{folder}/.git"):
        ignored = {os.path.join(folder, name) for name in ignored_in(folder, _GIT_SECONDS)}
    try:
        with os.scandir(folder) as listing:
            entries = sorted(islice(listing, 20 * MOST_FOLDER_FILES), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if not entry.name.startswith(".") and entry.name != "__pycache__" and entry.path not in ignored:
            yield entry.path
            if entry.is_dir(follow_symlinks=False):
                yield from _visible_paths(entry.path, ignored)


def _expanded(name: str) -> str:
    return name if "\0" in name else os.path.expanduser(os.path.expandvars(name))


def _file_status(path: str) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) and not path.startswith(_NOT_STORED) else None


def _stamp_of(status: os.stat_result) -> str:
    """The change time is in it since `cp -p` and `touch` can put the modification time back."""
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _content(path: str, status: os.stat_result) -> bytes:
    """The file's size and date stand in for a content that is too large or may not be read."""
    if status.st_size <= MOST_HASHED_BYTES:
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                return file.read(status.st_size) or b""
        except OSError:
            pass
    return f"{status.st_size} {status.st_mtime_ns}".encode()
