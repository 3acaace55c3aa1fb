"""The runs of a store, behind one read path that hides chunks and journal."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, Literal

import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, Value
from perfx.core.points import is_in
from perfx.core.run_table import RunTable, attachments_in
from perfx.core.uid import ids_from_text
from perfx.storage import chunks
from perfx.storage.catalogue import Catalogue
from perfx.storage.database import Database
from perfx.storage.journal import Journal

IdField = Literal["uid", "id", "fingerprint"]
Stamp = list[tuple[int, int | None]]
"""The id of each chunk, and of the amendment to its details. Neither kind of id is ever used again."""


class StoredRuns(Catalogue):
    """The part of `Store` that reads runs."""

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
            stored = self._database.blob("chunks", "uids", chunk)
            with self._database.decoding("a list of points"), stored as uids:
                return np.frombuffer(uids.read(), "<u8")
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
