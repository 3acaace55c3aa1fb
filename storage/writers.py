"""Telling whether the process that began a run is still alive.

Each writer locks one byte of an empty file beside the store, and marks its runs with that byte's place. The
system drops the lock when the process ends. Unlike a host name and process id, that holds across renames,
reboots, containers, and hosts that share a network disk.
"""

import errno
import fcntl
import os
import stat
import threading
from pathlib import Path

from perfx.core.files import RUNNING_SUFFIX

# Closing a file would drop this process's lock, so each stays open. The keys are from `_key`.
_descriptors: dict[tuple[int, int, int], int] = {}
_marks: dict[tuple[int, int, int], str] = {}
_guard = threading.Lock()


def own_mark(store: Path) -> str:
    """What this process marks its runs with. It counts as alive from the first call on."""
    path = Path(f"{store}{RUNNING_SUFFIX}")
    with _guard:
        if not path.exists():
            path.touch()
            if path.stat().st_mode != store.stat().st_mode and path.stat().st_uid == os.geteuid():
                path.chmod(stat.S_IMODE(store.stat().st_mode))
        key = _key(path)
        while key not in _marks:
            place = int.from_bytes(os.urandom(4)) >> 1
            if _lock(_opened(path), fcntl.LOCK_EX, place):
                _marks[key] = str(place)
        return _marks[key]


def is_alive(store: Path, mark: str) -> bool:
    """Where the lock cannot be looked at, the writer is taken to be alive."""
    path = Path(f"{store}{RUNNING_SUFFIX}")
    with _guard:
        try:
            if not mark.isdecimal():
                return False
            if _marks.get(_key(path)) == mark or not _lock(_opened(path), fcntl.LOCK_SH, int(mark)):
                return True
            _lock(_opened(path), fcntl.LOCK_UN, int(mark))
        except OSError as error:
            return error.errno != errno.ENOENT
    return False


def _key(path: Path) -> tuple[int, int, int]:
    """A forked process has none of its parent's locks, and a file that is made anew has none either."""
    found = path.stat()
    return os.getpid(), found.st_dev, found.st_ino


def _opened(path: Path) -> int:
    key = _key(path)
    if key not in _descriptors:
        _descriptors[key] = os.open(path, os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY)
    return _descriptors[key]


def _lock(descriptor: int, kind: int, place: int) -> bool:
    """Returns False if another process holds that byte."""
    try:
        fcntl.lockf(descriptor, kind if kind == fcntl.LOCK_UN else kind | fcntl.LOCK_NB, 1, place)
    except (BlockingIOError, PermissionError):
        return False
    return True
