"""Connecting to the store's file in the way that its place allows: local, on a network, or read-only."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from perfx.core import interruption
from perfx.core.files import STORE_APPLICATION_ID

BUSY_SECONDS = 60
PAGE_SIZE = "PRAGMA page_size = 16384"
# WAL needs memory that all its users share (sqlite.org/wal.html), so it is only for kinds known to be local.
_LOCAL_KINDS = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs", "ecryptfs"),
    *("tmpfs", "ramfs", "overlay", "apfs", "hfs", "ufs"),
}


def create_private(path: Path) -> None:
    """Make an empty file that only its owner can read, unless there is a file already."""
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def can_write(path: Path) -> bool:
    """SQLite needs the folder too, for its journal."""
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


@cache
def is_local(path: Path) -> bool:
    """Whether this path, which has no links in it, is on a file system that no other machine mounts."""
    import psutil

    kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    nearest = next((str(place) for place in (path, *path.parents) if str(place) in kinds), "")
    return kinds.get(nearest) in _LOCAL_KINDS


def connect(path: Path, parameters: str = "mode=rw", timeout: float = 0.2) -> sqlite3.Connection:
    """SQLite itself waits only briefly for a lock, since Ctrl-C cannot stop it. `execute` waits on."""
    return sqlite3.connect(f"{path.as_uri()}?{parameters}", timeout, isolation_level=None, uri=True)


def execute(connection: sqlite3.Connection, sql: str, values: Sequence[object] = ()) -> list[Any]:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            return connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            passing = error.sqlite_errorcode in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
            if not passing or time.monotonic() > deadline or interruption.is_overdue():
                raise
            time.sleep(0.005)


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Connect without making any file beside the store."""
    if not Path(f"{path}-wal").exists():
        with path.open("rb") as file:
            in_wal_mode = file.read(20)[18:] == b"\2\2"
        # To read in WAL mode SQLite would make a -wal and a -shm file. With no -wal, all is in the store.
        return connect(path, "immutable=1" if in_wal_mode else "mode=ro")
    if not Path(f"{path}-shm").exists():
        # Nobody has it open, so the index of the -wal file can be in memory, and no lock is needed.
        connection = connect(path, "mode=ro&vfs=unix-none")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection
    return connect(path, "mode=ro")


def enter_wal_mode(path: Path, seconds: float) -> bool:
    """For a new store. Returns False if others hold it for all of these seconds."""

    def enter(connection: sqlite3.Connection) -> None:
        connection.execute(PAGE_SIZE)
        connection.execute("PRAGMA journal_mode = WAL")

    return _once_free(path, enter, seconds)


def leave_wal_mode(path: Path, seconds: float) -> bool:
    """Any other file than a store in WAL mode stays as it is. Returns as `enter_wal_mode` does."""

    def leave(connection: sqlite3.Connection) -> None:
        # With this lock, SQLite reads a -wal file without shared memory.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        if connection.execute("PRAGMA application_id").fetchall() == [(STORE_APPLICATION_ID,)]:
            connection.execute("PRAGMA journal_mode = DELETE")

    return _once_free(path, leave, seconds)


def _once_free(path: Path, change: Callable[[sqlite3.Connection], None], seconds: float) -> bool:
    """SQLite skips its busy timeout for a change of journal, which two processes may try at once."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            with closing(connect(path, timeout=0)) as connection:
                change(connection)
            return True
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.01)
    return False
