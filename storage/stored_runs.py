"""The runs of a store, behind one read path that hides chunks and journal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, Literal

import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, Value
from perfx.core.points import is_in, matching
from perfx.core.records import STATUSES, Run
from perfx.core.run_table import RunTable, attachments_in
from perfx.core.uid import count_distinct, ids_from_text
from perfx.storage import chunks
from perfx.storage.catalogue import Catalogue
from perfx.storage.database import Database
from perfx.storage.journal import Journal

_SMALL_CHUNK_BYTES = 2**20
_MOST_SMALL_CHUNKS = 8
IdField = Literal["uid", "id", "fingerprint"]
Stamp = list[tuple[int, int | None]]
"""The id of each chunk, and of the amendment to its details. Neither kind of id is ever used again."""


class StoredRuns(Catalogue):
    """The part of `Store` that reads and writes runs."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.journal = Journal(database, self._touch)

    def runs(self, name: str, *, details: bool = False) -> RunTable:
        """Every run, finished or not. Their `details` are empty unless asked for."""
        with self.transaction(write=False):
            tables = [self._chunk(chunk, details=details) for chunk in self._chunks_of(name)]
            return RunTable.concat([*tables, self._live(name)])

    def runs_of(self, name: str, uids: Ids) -> RunTable:
        """The runs of some points, with details, oldest first."""
        runs = self.runs_with(name, "uid", uids)
        return runs.take(runs.in_time_order(np.arange(len(runs))))

    def runs_with(self, name: str, field: IdField, wanted: Ids) -> RunTable:
        """The runs that have one of these values, with details, in the order of `runs`.

        Of the other runs, little but that field is read.
        """
        with self.transaction(write=False):
            found = self._chunks_with(name, field, wanted)
            tables = [self._chunk(chunk, rows, details=True) for chunk, rows in found]
            live = self._live(name)
        return RunTable.concat([*tables, live.take(np.flatnonzero(is_in(getattr(live, field), wanted)))])

    def runs_like(self, name: str, others: RunTable) -> RunTable:
        """At least the runs that have the UID or the parameter values of one of these, as `runs` has them."""
        tables = []
        with self.transaction(write=False):
            for chunk in self._chunks_of(name):
                with self._reading(chunk) as reader:
                    alike = is_in(reader.field("uid"), others.uid) | _has_values_among(reader, others)
                    if alike.any():
                        tables.append(reader.runs(np.flatnonzero(alike), details=False))
            return RunTable.concat([*tables, self._live(name)])

    def runs_stamp(self, name: str) -> Stamp | None:
        """Two readings with equal stamps have the same runs, apart from which of them are excluded.

        There is none while the journal holds runs, since those change with each sample.
        """
        with self.transaction(write=False):
            if self._query("SELECT 1 FROM live_runs WHERE experiment = ? LIMIT 1", self.id_of(name)):
                return None
            source = "chunks c LEFT JOIN amendments a ON chunk = c.id AND field = 'details'"
            select = f"SELECT c.id, a.id FROM {source} WHERE experiment = ? ORDER BY c.id"
            return self._query(select, self.id_of(name))

    def exclusions(self, name: str) -> Mask:
        """Whether each run is excluded, in the order of `runs`."""
        return np.concatenate(self._parts_of_field(name, "excluded"))

    def environments(self, name: str) -> Coded:
        """The environment of each run, in the order of `runs`."""
        return Coded.concat(self._parts_of_field(name, "environment"))

    def starts(self, name: str) -> Floats:
        """When each run started, in the order of `runs`."""
        return np.concatenate(self._parts_of_field(name, "started"))

    def parameter_values(self, name: str) -> dict[str, list[Value]]:
        """The values that the runs have for each parameter. A value can come more than once."""
        with self.transaction(write=False):
            parts = []
            for chunk in self._chunks_of(name):
                with self._reading(chunk) as reader:
                    parts.append(reader.parameter_values())
            parts.append({key: column.levels for key, column in self._live(name).parameters.items()})
        keys = dict.fromkeys(key for part in parts for key in part)
        return {key: [value for part in parts for value in part.get(key, ())] for key in keys}

    def distinct_details(self, name: str) -> list[Value]:
        """The `details_key` of every run, each once."""
        with self.transaction(write=False):
            parts = [*map(self._details_in, self._chunks_of(name)), self._live(name).details.levels]
        return list(dict.fromkeys(key for part in parts for key in part))

    def _parts_of_field(self, name: str, field: str) -> list[Any]:
        with self.transaction(write=False):
            parts = [self._field(chunk, field) for chunk in self._chunks_of(name)]
            return [*parts, getattr(self._live(name), field)]

    def uids(self, name: str) -> Ids:
        """The UID of each run."""
        return np.concatenate([ids_from_text([]), *(uids for _, uids in self.uids_in_parts(name))])

    def uids_in_parts(self, name: str | None = None) -> Iterator[tuple[str, Ids]]:
        """The UID of each run of an experiment, or else of the store, with the experiment's name."""
        condition, value = ("deleted = ?", 0) if name is None else ("e.id = ?", self.id_of(name))
        source = f"r JOIN experiments e ON experiment = e.id WHERE {condition}"
        with self.transaction(write=False):
            for owner, chunk in self._query(f"SELECT name, r.id FROM chunks {source} ORDER BY e.id", value):
                yield owner, self._field(chunk, "uid")
            select = f"SELECT name, group_concat(uid, '') FROM live_runs {source} GROUP BY e.id"
            for owner, digits in self._query(select, value):
                yield owner, ids_from_text([digits])

    def run_count(self, name: str) -> int:
        """It decodes nothing, so that a damaged experiment can still be deleted."""
        finished = "SELECT total(length(uids) / 8) FROM chunks WHERE experiment = ?1"
        live = "SELECT count(*) FROM live_runs WHERE experiment = ?1"
        return int(self._query(f"SELECT ({finished}) + ({live})", self.id_of(name))[0][0])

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

    def _attachments(self) -> set[str]:
        """The digests of the files that are attached to any run in the store."""
        digests: set[str] = set()
        for (key,) in self._query("SELECT DISTINCT experiment FROM live_runs"):
            digests |= RunTable.of(self.journal.read(key)).attachments()
        for (chunk,) in self._query("SELECT id FROM chunks"):
            digests |= attachments_in(self._details_in(chunk))
        return digests

    def _live(self, name: str) -> RunTable:
        return RunTable.of(self.journal.read(self.id_of(name)))

    def _chunks_of(self, name: str) -> list[int]:
        rows = self._query("SELECT id FROM chunks WHERE experiment = ? ORDER BY id", self.id_of(name))
        return [chunk for (chunk,) in rows]

    def _chunks_with(self, name: str, field: IdField, wanted: Ids) -> list[tuple[int, Ints]]:
        """Each chunk that has runs with one of these values, and the positions of those runs in it."""
        found = ((c, np.flatnonzero(is_in(self._field(c, field), wanted))) for c in self._chunks_of(name))
        return [(chunk, rows) for chunk, rows in found if len(rows)]

    def _field(self, chunk: int, field: str) -> Any:
        if field == "uid":
            with (
                self._database.decoding("a list of points"),
                self._database.blob("chunks", "uids", chunk) as b,
            ):
                return np.frombuffer(b.read(), "<u8")
        with self._reading(chunk) as reader:
            return reader.field(field)

    def _details_in(self, chunk: int) -> list[Value]:
        with self._reading(chunk) as reader:
            return reader.distinct_details()

    def _chunk(self, chunk: int, rows: Ints | None = None, *, details: bool) -> RunTable:
        with self._reading(chunk) as reader:
            return reader.runs(rows, details=details)

    @contextmanager
    def _reading(self, chunk: int) -> Iterator[chunks.Reader]:
        owner = "SELECT name FROM experiments e JOIN chunks c ON experiment = e.id WHERE c.id = ?"
        [(name,)] = self._query(owner, chunk)
        amendments = dict(self._query("SELECT field, content FROM amendments WHERE chunk = ?", chunk))
        with self._database.decoding(f"some runs of {name}"), ExitStack() as blobs:
            # A part stays open, since SQLite then remembers its pages and need not walk them for each slice.
            part = cache(lambda column: blobs.enter_context(self._database.blob("chunks", column, chunk)))
            yield chunks.Reader(part, amendments)


def _has_values_among(reader: chunks.Reader, others: RunTable) -> Mask:
    """For each of the chunk's runs, whether each of its parameters has a value that one of the others has."""
    passing = np.ones(len(reader), bool)
    for name in dict.fromkeys([*others.parameters, *reader.parameter_values()]):
        if passing.any():
            passing &= reader.parameter(name).where(set(others.parameter(name).levels).__contains__)
    return passing
