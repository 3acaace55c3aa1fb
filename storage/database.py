"""The SQLite file: opening it, upgrading it and its transactions."""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from perfx.core.errors import PerfxError
from perfx.core.files import STORE_APPLICATION_ID, note_store
from perfx.core.text import numbered
from perfx.storage import connecting
from perfx.storage.schema import SCRIPTS

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_PATIENCE_SECONDS = 10
"""How long to wait for others where they may never let go."""
_upgraded_copies: "dict[tuple[Path, int], TemporaryDirectory[str]]" = {}
"""For each old store that is read-only, by path and time of change, a folder that lasts until exit."""


class Database:
    """One connection, for one thread. Call `prepare` first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = Path(os.path.realpath(path))
        note_store(path)
        with self.explained():
            if not self.file.exists():
                self.file.parent.mkdir(0o700, parents=True, exist_ok=True)
                connecting.create_private(self.file)
            if not self.file.is_file():
                raise PerfxError(f"Cannot use the store {path}: it is not a regular file.")
            self.read_only = not connecting.can_write(self.file)
            connect = connecting.connect_read_only if self.read_only else connecting.connect
            self._connection = connect(self.file)

    def close(self) -> None:
        """What this connection wrote first moves from the -wal file into the store, for a plain copy."""
        # It may be closed already, or the disk may be full. Nothing is lost.
        with suppress(sqlite3.ProgrammingError, PerfxError):
            if self._connection.total_changes:
                self._checkpoint("FULL")
        self._connection.close()

    def shrink(self) -> None:
        """Give back the room of what was removed. Call it outside any transaction."""
        self.query("VACUUM")
        self._checkpoint("TRUNCATE")

    def _checkpoint(self, mode: str) -> None:
        """It waits for those who still read an older state."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.query(f"PRAGMA wal_checkpoint({mode})")[0][0] and time.monotonic() < deadline:
            time.sleep(0.01)

    def query(self, sql: str, *values: object) -> list[Any]:
        with self.explained():
            return connecting.execute(self._connection, sql, values)

    def each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self.explained():
            self._connection.executemany(sql, rows)

    @contextmanager
    def blob(self, table: str, column: str, row: int) -> Iterator[sqlite3.Blob]:
        """A large value, of which a slice is read alone, and without the copy that a query makes."""
        with self.explained(), self._connection.blobopen(table, column, row, readonly=True) as blob:
            yield blob

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, or one consistent reading. An inner transaction is part of the outer one."""
        if self._connection.in_transaction:
            yield
            return
        if write:
            self.check_writable()
        self.query("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.query("COMMIT")
        finally:
            self._connection.rollback()

    def check_writable(self) -> None:
        if self.read_only:
            raise PerfxError(
                f"The store {self.path} is read-only, or its folder is. "
                "To change it, copy it to a folder of your own and name the copy with --store."
            )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn an error of SQLite or of the system into a message."""
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_CONSTRAINT:
                raise
            if code == sqlite3.SQLITE_READONLY:
                self.check_writable()
            if code == sqlite3.SQLITE_CORRUPT:
                raise self._damaged("the file") from error
            raise PerfxError(f"Cannot use the store {self.path}: {error}.") from error

    @contextmanager
    def decoding(self, what: str) -> Iterator[None]:
        """Around the decoding of stored bytes, which can fail only if they are damaged."""
        try:
            yield
        except (msgspec.DecodeError, zlib.error, ValueError, LookupError, TypeError) as error:
            raise self._damaged(what) from error

    def _damaged(self, what: str) -> PerfxError:
        return PerfxError(
            f"The store {self.path} is damaged: {what} cannot be read. "
            "Go back to a copy of it, or export what still opens into a new store."
        )

    def prepare(self, from_version_1: Callable[[], None]) -> None:
        """Make the tables of a new store, or upgrade an old one, all or nothing.

        `from_version_1` moves the rows of such a store, while it has both its old tables and the new ones.
        """
        if self.read_only:
            if self._version() < len(SCRIPTS):
                self._read_upgraded_copy(from_version_1)
            return
        local = connecting.is_local(self.file)
        if not local:
            self._suit_journal(connecting.leave_wal_mode, _PATIENCE_SECONDS)
        self.query(connecting.PAGE_SIZE)
        version = self._version()
        # Only a new store enters WAL mode: a disk that is local here may be another host's network disk.
        if local and version == 0:
            self._suit_journal(connecting.enter_wal_mode, connecting.BUSY_SECONDS)
            version = self._version()
        # In WAL mode NORMAL survives a killed process; only a power cut can lose the last commits.
        in_wal_mode = self.query("PRAGMA journal_mode") == [("wal",)]
        self.query(f"PRAGMA synchronous = {'NORMAL' if in_wal_mode else 'FULL'}")
        self.query("PRAGMA foreign_keys = ON")
        if version < len(SCRIPTS):
            with self.transaction():
                version = self._version()  # Another process may have been first.
                if version < len(SCRIPTS):
                    with self._copy_kept(version):
                        self._upgrade(version, from_version_1)

    def _version(self) -> int:
        with self.transaction(write=False):
            [(version,)] = self.query("PRAGMA user_version")
            foreign = self.query("PRAGMA application_id") != [(STORE_APPLICATION_ID,)]
            if foreign and self.query("SELECT 1 FROM sqlite_master LIMIT 1"):
                raise PerfxError(f"{self.path} is another program's database. Choose another --store.")
        if version > len(SCRIPTS):
            raise PerfxError(f"The store {self.path} was written by a newer perfx. Upgrade to open it.")
        return int(version)

    def _suit_journal(self, change: Callable[[Path, float], bool], seconds: float) -> None:
        with self.explained():
            if not change(self.file, seconds):
                raise PerfxError(
                    f"Another program holds the store {self.path}. Wait for it to end, or close any other "
                    "perfx, on this host and on others, and try again."
                )

    def _upgrade(self, version: int, from_version_1: Callable[[], None]) -> None:
        for script in SCRIPTS[version:]:
            for statement in script.split(";"):
                self.query(statement)
        if version == 1:
            from_version_1()
        self.query("DROP TABLE IF EXISTS recipes")
        self.query(f"PRAGMA application_id = {STORE_APPLICATION_ID}")
        self.query(f"PRAGMA user_version = {len(SCRIPTS)}")

    def _read_upgraded_copy(self, from_version_1: Callable[[], None]) -> None:
        """An old store that cannot be upgraded in place is copied and upgraded, once in each process."""
        from tempfile import TemporaryDirectory

        with self.explained():
            key = (self.file, self.file.stat().st_mtime_ns)
            if key not in _upgraded_copies:
                folder = TemporaryDirectory(prefix="perfx-")
                original, self._connection = self._connection, connecting.connect(Path(folder.name, "s"), "")
                with closing(original):
                    original.backup(self._connection)
                self.query("PRAGMA journal_mode = DELETE")
                self.query("PRAGMA foreign_keys = ON")
                self.query("BEGIN")
                self._upgrade(self._version(), from_version_1)
                self.query("COMMIT")
                _upgraded_copies.setdefault(key, folder)
            self._connection.close()
            self._connection = connecting.connect(Path(_upgraded_copies[key].name, "s"), "immutable=1")

    @contextmanager
    def _copy_kept(self, version: int) -> Iterator[None]:
        """Copy the store beside itself. If the upgrade fails the store is unchanged, so the copy goes."""
        if version == 0:
            yield
            return
        stem = f"{self.path.name}.version-{version}"
        copy = next(path for path in map(self.path.with_name, numbered(stem, ".")) if not path.exists())
        draft = self.path.with_name(f"{stem}.part")
        try:
            with self.explained():
                self._copy_to(draft)
                draft.rename(copy)
            yield
        except BaseException:
            with suppress(OSError):
                draft.unlink(missing_ok=True)
                copy.unlink(missing_ok=True)
            raise

    def _copy_to(self, path: Path) -> None:
        """It is read through a second connection, since this one holds the lock that keeps writers out."""
        path.unlink(missing_ok=True)
        connecting.create_private(path)
        with closing(connecting.connect(self.file)) as source, closing(connecting.connect(path)) as target:
            source.backup(target)
