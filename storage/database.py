"""The SQLite file: opening it, its schema and its transactions."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from perfx.core.errors import PerfxError
from perfx.core.files import STORE_APPLICATION_ID, note_store

_BUSY_SECONDS = 60

# One script per format version. A released script never changes; a later one adds to it.
_SCRIPTS = [
    """
    CREATE TABLE experiments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        points INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE descriptions (
        experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE, content BLOB NOT NULL);
    CREATE TABLE recipes (
        experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE, content BLOB NOT NULL);
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
        uids BLOB NOT NULL, header BLOB NOT NULL, arrays BLOB NOT NULL, details BLOB NOT NULL);
    CREATE INDEX chunks_by_experiment ON chunks (experiment);
    CREATE TABLE live_runs (
        id TEXT PRIMARY KEY, experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE,
        uid TEXT NOT NULL, status TEXT NOT NULL, owner TEXT NOT NULL, content BLOB NOT NULL);
    CREATE INDEX live_runs_by_experiment ON live_runs (experiment);
    CREATE TABLE live_samples (
        run TEXT NOT NULL REFERENCES live_runs ON DELETE CASCADE, position INTEGER NOT NULL,
        content BLOB NOT NULL, PRIMARY KEY (run, position)) WITHOUT ROWID;
    CREATE TABLE consents (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE settings (name TEXT PRIMARY KEY, content BLOB NOT NULL) WITHOUT ROWID
    """,
    """
    ALTER TABLE experiments ADD COLUMN recipe TEXT NOT NULL DEFAULT '';
    CREATE TABLE pieces (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, content BLOB NOT NULL);
    CREATE TABLE contents (digest TEXT PRIMARY KEY, pieces BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE inputs (
        experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE, version TEXT NOT NULL,
        digest TEXT NOT NULL, PRIMARY KEY (experiment, version)) WITHOUT ROWID;
    CREATE TABLE origins (
        experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE, version TEXT NOT NULL,
        content BLOB NOT NULL, PRIMARY KEY (experiment, version)) WITHOUT ROWID;
    CREATE TABLE jobs (id TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE searches (
        experiment INTEGER PRIMARY KEY REFERENCES experiments ON DELETE CASCADE, trace BLOB NOT NULL);
    CREATE TABLE receipts (
        digest TEXT PRIMARY KEY, experiment INTEGER NOT NULL REFERENCES experiments ON DELETE CASCADE)
    """,
]


class Database:
    """One connection, for one thread. Call `prepare` first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        note_store(path)
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, values).fetchall()

    def each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)

    def blob(self, table: str, column: str, row: int) -> bytes:
        """A large value, read without the copy that a query makes."""
        with self._explained(), self._connection.blobopen(table, column, row, readonly=True) as blob:
            return blob.read()

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, or one consistent reading. An inner transaction is part of the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.query("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.query("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            raise PerfxError(f"Cannot use the store {self.path}: {error}.") from error

    def _version(self) -> int:
        with self.transaction(write=False):
            [(version,)] = self.query("PRAGMA user_version")
            foreign = self.query("PRAGMA application_id") != [(STORE_APPLICATION_ID,)]
            if foreign and self.query("SELECT 1 FROM sqlite_master LIMIT 1"):
                raise PerfxError(f"{self.path} is another program's database. Choose another --store.")
        if version > len(_SCRIPTS):
            raise PerfxError(f"The store {self.path} was written by a newer perfx. Upgrade to open it.")
        return int(version)

    def prepare(self, from_version_1: Callable[[], None]) -> None:
        """Make the tables of a new store, or upgrade an old one, all or nothing.

        `from_version_1` moves the rows of such a store, while it has both its old tables and the new ones.
        """
        self.query("PRAGMA foreign_keys = ON")
        # In WAL mode this survives a killed process; only a power cut can lose the last commits.
        self.query("PRAGMA synchronous = NORMAL")
        if self._version() == len(_SCRIPTS):
            return
        self.query("PRAGMA page_size = 16384")
        self._enter_wal_mode()
        with self.transaction():
            version = self._version()
            if version == len(_SCRIPTS):  # Another process was first.
                return
            with self._copy_kept(version):
                for script in _SCRIPTS[version:]:
                    for statement in script.split(";"):
                        self.query(statement)
                if version == 1:
                    from_version_1()
                self.query("DROP TABLE recipes")
                self.query(f"PRAGMA application_id = {STORE_APPLICATION_ID}")
                self.query(f"PRAGMA user_version = {len(_SCRIPTS)}")

    @contextmanager
    def _copy_kept(self, version: int) -> Iterator[None]:
        """Copy the store beside itself. If the upgrade fails the store is unchanged, so the copy goes."""
        if version == 0:
            yield
            return
        stem = f"{self.path.name}.version-{version}"
        names = (stem if number == 1 else f"{stem}.{number}" for number in count(1))
        copy = next(path for path in map(self.path.with_name, names) if not path.exists())
        draft = self.path.with_name(f"{stem}.part")
        try:
            self._copy_to(draft)
            draft.rename(copy)
            yield
        except BaseException:
            draft.unlink(missing_ok=True)
            copy.unlink(missing_ok=True)
            raise

    def _copy_to(self, path: Path) -> None:
        """It is read through a second connection, since this one holds the lock that keeps writers out."""
        with self._explained():
            path.write_bytes(b"")
            shutil.copymode(self.path, path)
            with closing(sqlite3.connect(self.path)) as source, closing(sqlite3.connect(path)) as target:
                source.backup(target)

    def _enter_wal_mode(self) -> None:
        """SQLite skips its busy timeout for this step, which two processes may take at once."""
        deadline = time.monotonic() + _BUSY_SECONDS
        with self._explained():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)
