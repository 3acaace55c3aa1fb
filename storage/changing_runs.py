"""Adding runs to an experiment's chunks, and changing those that they hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from perfx.core.columns import Coded, Ids, Mask
from perfx.core.points import matching
from perfx.core.records import STATUSES, Run
from perfx.core.run_table import RunTable
from perfx.core.uid import count_distinct, ids_from_text
from perfx.storage import chunks
from perfx.storage.stored_runs import StoredRuns

_SMALL_CHUNK_BYTES = 2**20
_MOST_SMALL_CHUNKS = 8


class ChangingRuns(StoredRuns):
    """The part of `Store` that writes finished runs."""

    def append(self, name: str, runs: RunTable) -> None:
        """Add finished runs whose ids are new to the experiment.

        Small chunks are joined on the way, or a history would have one for each commit.
        """
        with self.transaction():
            small = self._query(
                "SELECT id FROM chunks WHERE experiment = ? AND length(arrays) + length(details) < ?",
                self.id_of(name),
                _SMALL_CHUNK_BYTES,
            )
            joined = small if len(small) >= _MOST_SMALL_CHUNKS else []
            tables = [self._chunk(chunk, details=True) for (chunk,) in joined]
            self._database.each("DELETE FROM chunks WHERE id = ?", joined)
            self._insert(name, RunTable.concat([*tables, runs]))

    def _insert(self, name: str, runs: RunTable) -> None:
        key = self._touch(name)
        self._database.each(
            "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", ((key, *c) for c in chunks.encode(runs))
        )
        self._query("UPDATE experiments SET points = ? WHERE id = ?", count_distinct(self.uids(name)), key)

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
        for chunk, outdated in self._chunks_with(name, "id", ids):
            held = self._chunk(chunk, details=True)
            self._query("DELETE FROM chunks WHERE id = ?", chunk)
            self._insert(name, held.take(np.delete(np.arange(len(held)), outdated)))

    def compact(self, name: str) -> None:
        """Move finished runs from the journal into a chunk."""
        with self.transaction():
            finished = [run for run in self.journal.read(self.id_of(name)) if run.status != "running"]
            if finished:
                self.journal.remove(finished)
                self.append(name, RunTable.of(finished))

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
            changed = change(RunTable.concat([self._chunk(c, details=True) for c in self._chunks_of(name)]))
            self._query("DELETE FROM chunks WHERE experiment = ?", self.id_of(name))
            self.append(name, changed)

    def set_excluded(self, name: str, ids: Ids, excluded: bool) -> None:
        """Mark the finished runs with these ids."""
        with self.transaction():
            self.compact(name)
            self._touch(name)
            for chunk, rows in self._chunks_with(name, "id", ids):
                marks = self._field(chunk, "excluded").copy()
                marks[rows] = excluded
                self._amend(chunk, "excluded", marks)

    def set_details(self, name: str, runs: RunTable) -> None:
        """Give the finished runs that have the ids of these runs their details."""
        with self.transaction():
            self.compact(name)
            self._touch(name)
            for chunk in self._chunks_of(name):
                ours, theirs = matching(self._field(chunk, "id"), runs.id)
                if len(ours):
                    held = self._field(chunk, "details")
                    sources = np.arange(len(held))
                    sources[ours] = len(held) + theirs
                    self._amend(chunk, "details", Coded.concat([held, runs.details])[sources].pruned())

    def _amend(self, chunk: int, field: chunks.AmendedField, column: Mask | Coded) -> None:
        content = chunks.encode_amendment(field, column)
        self._query("REPLACE INTO amendments VALUES (NULL, ?, ?, ?)", chunk, field, content)
