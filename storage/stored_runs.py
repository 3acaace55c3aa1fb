"""The runs of a store, behind one read path that hides chunks and journal."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from perfx.core.columns import Ids
from perfx.core.records import STATUSES, Run
from perfx.core.run_table import RunTable
from perfx.core.uid import count_distinct, ids_from_text
from perfx.storage import chunks
from perfx.storage.catalogue import Catalogue
from perfx.storage.database import Database
from perfx.storage.journal import Journal

_SMALL_CHUNK_BYTES = 2**20
_MOST_SMALL_CHUNKS = 8


class StoredRuns(Catalogue):
    """The part of `Store` that reads and writes runs."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.journal = Journal(database, self._touch)

    def runs(self, name: str, *, details: bool = False) -> RunTable:
        """Every run, finished or not. Their `details` are empty unless asked for."""
        with self.transaction(write=False):
            key = self.id_of(name)
            stored = self._query("SELECT id FROM chunks WHERE experiment = ? ORDER BY id", key)
            tables = [self._chunk(chunk, details) for (chunk,) in stored]
            return RunTable.concat([*tables, RunTable.of(self.journal.read(key))])

    def runs_of(self, name: str, uids: Ids) -> RunTable:
        """The runs of some points, with details, oldest first."""
        with self.transaction(write=False):
            key = self.id_of(name)
            tables = [RunTable.of(self.journal.read(key))]
            for chunk, content in self._query("SELECT id, uids FROM chunks WHERE experiment = ?", key):
                if np.isin(self._uids_in(content), uids).any():
                    tables.append(self._chunk(chunk, details=True))
        runs = RunTable.concat([table.take(np.flatnonzero(np.isin(table.uid, uids))) for table in tables])
        return runs.take(runs.in_time_order(np.arange(len(runs))))

    def uids(self, name: str) -> Ids:
        """The UID of each run."""
        with self.transaction(write=False):
            key = self.id_of(name)
            stored = self._query("SELECT uids FROM chunks WHERE experiment = ?", key)
            live = self._query("SELECT uid FROM live_runs WHERE experiment = ?", key)
        parts = [self._uids_in(content) for (content,) in stored]
        return np.concatenate([*parts, ids_from_text([uid for (uid,) in live])])

    def run_count(self, name: str) -> int:
        """It decodes nothing, so that a damaged experiment can still be deleted."""
        finished = "SELECT total(length(uids) / 8) FROM chunks WHERE experiment = ?1"
        live = "SELECT count(*) FROM live_runs WHERE experiment = ?1"
        return int(self._query(f"SELECT ({finished}) + ({live})", self.id_of(name))[0][0])

    def _uids_in(self, content: bytes) -> Ids:
        with self._database.decoding("a list of points"):
            return np.frombuffer(content, "<u8")

    def append(self, name: str, runs: RunTable) -> None:
        """Add finished runs whose ids are new to the experiment."""
        with self.transaction():
            key = self._touch(name)
            self._database.each(
                "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", ((key, *c) for c in chunks.encode(runs))
            )
            self._query(
                "UPDATE experiments SET points = ? WHERE id = ?", count_distinct(self.uids(name)), key
            )

    def supersede(self, name: str, runs: RunTable) -> None:
        """Put these runs in place of the finished runs that have their ids."""
        with self.transaction():
            self._remove_finished(name, runs.id)
            self.append(name, runs)

    def reopen(self, name: str, runs: Sequence[Run]) -> None:
        """Move interrupted runs back into the journal, as given, so that they can gain samples."""
        with self.transaction():
            self._remove_finished(name, ids_from_text([run.id for run in runs]))
            self.journal.put_runs(name, runs)
            self.journal.add_samples((run.id, *entry) for run in runs for entry in enumerate(run.samples))

    def _remove_finished(self, name: str, ids: Ids) -> None:
        self.compact(name)
        for (chunk,) in self._query("SELECT id FROM chunks WHERE experiment = ?", self.id_of(name)):
            held = self._chunk(chunk, details=True)
            if (outdated := np.isin(held.id, ids)).any():
                self._query("DELETE FROM chunks WHERE id = ?", chunk)
                self.append(name, held.take(np.flatnonzero(~outdated)))

    def compact(self, name: str) -> None:
        """Move finished runs from the journal into a chunk, and join small chunks."""
        with self.transaction():
            key = self.id_of(name)
            finished = [run for run in self.journal.read(key) if run.status != "running"]
            if not finished:
                return
            self.journal.remove(finished)
            small = self._query(
                "SELECT id FROM chunks WHERE experiment = ? AND length(arrays) + length(details) < ?",
                key,
                _SMALL_CHUNK_BYTES,
            )
            joined = small if len(small) >= _MOST_SMALL_CHUNKS else []
            tables = [self._chunk(chunk, details=True) for (chunk,) in joined]
            self._database.each("DELETE FROM chunks WHERE id = ?", joined)
            self.append(name, RunTable.concat([*tables, RunTable.of(finished)]))

    def replace_runs(self, name: str, runs: RunTable) -> None:
        """Make these the experiment's only runs. Any that was running is now lost."""
        status = np.where(runs.status == STATUSES.index("running"), STATUSES.index("lost"), runs.status)
        with self.transaction():
            self._query("DELETE FROM chunks WHERE experiment = ?", self.id_of(name))
            self._query("DELETE FROM live_runs WHERE experiment = ?", self.id_of(name))
            self.append(name, replace(runs, status=status.astype(np.uint8)))

    def change_runs(self, name: str, change: Callable[[RunTable], RunTable]) -> None:
        """Apply a change to the experiment's finished runs, which keep their order."""
        with self.transaction():
            self.compact(name)
            key = self.id_of(name)
            stored = self._query("SELECT id FROM chunks WHERE experiment = ? ORDER BY id", key)
            changed = change(RunTable.concat([self._chunk(chunk, details=True) for (chunk,) in stored]))
            self._query("DELETE FROM chunks WHERE experiment = ?", key)
            self.append(name, changed)

    def set_excluded(self, name: str, ids: Ids, excluded: bool) -> None:
        """Mark the finished runs with these ids."""
        self.change_runs(
            name,
            lambda runs: replace(runs, excluded=np.where(np.isin(runs.id, ids), excluded, runs.excluded)),
        )

    def _attachments(self) -> set[str]:
        """The digests of the files that are attached to any run in the store."""
        digests: set[str] = set()
        for (key,) in self._query("SELECT DISTINCT experiment FROM live_runs"):
            digests |= RunTable.of(self.journal.read(key)).attachments()
        for (chunk,) in self._query("SELECT id FROM chunks"):
            with self._database.decoding("the details of some runs"):
                digests |= chunks.attachments(self._database.blob("chunks", "details", chunk))
        return digests

    def _chunk(self, chunk: int, details: bool) -> RunTable:
        wanted = chunks.Chunk._fields if details else chunks.Chunk._fields[:-1]
        parts = [self._database.blob("chunks", part, chunk) for part in wanted]
        owner = "SELECT name FROM experiments e JOIN chunks c ON experiment = e.id WHERE c.id = ?"
        [(name,)] = self._query(owner, chunk)
        with self._database.decoding(f"some runs of {name}"):
            return chunks.decode(chunks.Chunk(*parts))
