"""What a store keeps that never travels in a bundle: jobs, searches, receipts, consents and settings."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec

from perfx.core.recipe import Origin
from perfx.storage.catalogue import Catalogue

_T = TypeVar("_T")


class LocalState(Catalogue):
    """The part of `Store` that belongs to this user and machine."""

    def _decoded(self, content: bytes, kind: type[_T]) -> _T:
        with self._database.decoding("a job or setting"):
            return msgspec.json.decode(content, type=kind)

    def origins(self, name: str) -> dict[str, Origin]:
        """Where on this machine each version was read from, by its id.

        The experiment's own recipe is under "". They never travel in a bundle.
        """
        rows = self._query("SELECT version, content FROM origins WHERE experiment = ?", self.id_of(name))
        return {version: self._decoded(content, Origin) for version, content in rows}

    def put_origin(self, name: str, version: str, origin: Origin) -> None:
        content = msgspec.json.encode(origin)
        self._query("REPLACE INTO origins VALUES (?, ?, ?)", self.id_of(name), version, content)

    def jobs(self, kind: type[_T]) -> list[_T]:
        """The jobs that wait to be collected, oldest first. Their tasks refer to experiments by id."""
        rows = self._query("SELECT content FROM jobs ORDER BY rowid")
        return [self._decoded(content, kind) for (content,) in rows]

    def put_job(self, key: str, job: object) -> None:
        upsert = "INSERT INTO jobs VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET content = excluded.content"
        self._query(upsert, key, msgspec.json.encode(job))

    def remove_job(self, key: str) -> None:
        self._query("DELETE FROM jobs WHERE id = ?", key)

    @property
    def has_jobs(self) -> bool:
        return bool(self._query("SELECT 1 FROM jobs LIMIT 1"))

    def search_trace(self, name: str) -> list[str]:
        """The UIDs that the experiment's unfinished search has tried."""
        rows = self._query("SELECT trace FROM searches WHERE experiment = ?", self.id_of(name))
        return self._decoded(rows[0][0], list[str]) if rows else []

    def put_search_trace(self, name: str, uids: Sequence[str]) -> None:
        self._query("REPLACE INTO searches VALUES (?, ?)", self.id_of(name), msgspec.json.encode(uids))

    def receipt(self, digest: str) -> str | None:
        """The experiment that the file with this digest was imported into."""
        rows = self._query("SELECT experiment FROM receipts WHERE digest = ?", digest)
        return self.name_of(rows[0][0]) if rows else None

    def put_receipt(self, digest: str, name: str) -> None:
        self._query("REPLACE INTO receipts VALUES (?, ?)", digest, self.id_of(name))

    def has_consent(self, digest: str) -> bool:
        """Whether this store's user has agreed to run what the digest stands for. It is never exported."""
        return bool(self._query("SELECT 1 FROM consents WHERE digest = ?", digest))

    def give_consent(self, digests: Iterable[str]) -> None:
        with self.transaction():
            self._database.each("INSERT OR IGNORE INTO consents VALUES (?)", ((d,) for d in digests))

    def setting(self, name: str, kind: type[_T]) -> _T | None:
        """Local state that never travels in a bundle."""
        rows = self._query("SELECT content FROM settings WHERE name = ?", name)
        return self._decoded(rows[0][0], kind) if rows else None

    def put_setting(self, name: str, value: object) -> None:
        self._query("REPLACE INTO settings VALUES (?, ?)", name, msgspec.json.encode(value))

    def remove_setting(self, name: str) -> None:
        self._query("DELETE FROM settings WHERE name = ?", name)
