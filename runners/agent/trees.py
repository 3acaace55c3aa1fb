"""Copying a folder, and telling what has been written in it since."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import time
from typing import Container, Dict, Tuple

Listing = Dict[str, Tuple[int, ...]]
"""For each relative path: its mode, size, and dates of writing and change. A folder has only its mode."""

CLOCK_TICK_SECONDS = 0.01
"""A write in the same tick of the file system's clock as the last would leave a file's date as it is."""


def listing(folder: str, entered: Container[str] | None = None) -> Listing:
    """List all that is below the folder. If `entered` is given, other subfolders are not looked into."""
    found: Listing = {}
    pending = [""]
    while pending:
        prefix = pending.pop()
        try:
            with os.scandir(f"{folder}/{prefix}") as entries:
                for entry in entries:
                    path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
                    if not stat.S_ISDIR(status.st_mode):
                        found[path] = status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                        continue
                    found[path] = (status.st_mode,)
                    if entered is None or path in entered:
                        pending.append(f"{path}/")
        except (FileNotFoundError, PermissionError):
            continue  # What cannot be listed is missing from the listing, and so counts as changed.
    return found


def tree_stamp(folder: str) -> str:
    """A text that changes whenever anything below the folder is added, removed or written."""
    return hashlib.sha256(ascii(sorted(listing(folder).items())).encode()).hexdigest()


def copy_tree(source: str, target: str) -> Listing:
    """Copy a folder with its dates, and return the copy's listing, which any later write will change."""
    shutil.copytree(source, target, symlinks=True, copy_function=_copy_file)
    copied = listing(target)
    newest = max((numbers[2] for numbers in copied.values() if len(numbers) > 1), default=0)
    tick = CLOCK_TICK_SECONDS if newest % 10**9 else 1.0  # Some file systems count whole seconds.
    time.sleep(min(tick, max(0.0, newest / 1e9 + tick - time.time())))
    return copied


def _copy_file(source: str, target: str) -> None:
    if os.path.isfile(source):
        shutil.copy2(source, target)
    else:
        os.link(source, target)  # A pipe or a socket has no content to copy.
