"""The store: experiments and their runs, behind one read path that hides chunks and journal."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import msgspec
import numpy as np

from perfx.core.columns import Ids
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment, check_name
from perfx.core.recipe import Origin, PackedRecipe
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.uid import count_distinct, ids_from_text
from perfx.core.version import Inputs
from perfx.storage import chunks
from perfx.storage.contents import Contents
from perfx.storage.database import Database
from perfx.storage.journal import Journal

_T = TypeVar("_T")
_SMALL_CHUNK_BYTES = 2**20
_MOST_SMALL_CHUNKS = 8


class Listing(NamedTuple):
    name: str
    points: int
    revision: int
    """Grows whenever the experiment changes or a run begins or ends."""


def default_path() -> Path:
    if chosen := os.environ.get("PERFX_STORE"):
        return Path(chosen).expanduser()
    from platformdirs import user_data_path

    return user_data_path("perfx") / "store.sqlite"


class Store:
    """Belongs to the thread that opened it. Another thread opens `Store(store.path)`."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or default_path()).absolute()
        self._database = Database(self.path)
        self._query = self._database.query
        self._followed: Mapping[str, int] = {}
        self.journal = Journal(self._database, self._touch)
        self.contents = Contents(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def transaction(self, *, write: bool = True) -> AbstractContextManager[None]:
        return self._database.transaction(write=write)

    @contextmanager
    def following(self, ids: Mapping[str, int]) -> Iterator[Self]:
        """Within this, each of these names means the experiment with its id, whatever that is called now.

        A job follows its experiments, so that they can be renamed while it runs.
        """
        before, self._followed = self._followed, ids
        try:
            yield self
        finally:
            self._followed = before

    def id_of(self, name: str) -> int:
        """The number that an experiment keeps for life, and that no later one gets."""
        if name in self._followed:
            if self.name_of(self._followed[name]) is None:
                raise PerfxError(f"The experiment {name} was deleted while it was being measured.")
            return self._followed[name]
        rows = self._query("SELECT id FROM experiments WHERE name = ?", name)
        if not rows:
            hint = did_you_mean(name, self.names()) or "The store is empty: try `perfx samples`."
            raise PerfxError(f"No experiment is called {name}. {hint}")
        return int(rows[0][0])

    def name_of(self, key: int) -> str | None:
        """What the experiment with this id is called now. None if it was deleted."""
        rows = self._query("SELECT name FROM experiments WHERE id = ?", key)
        return str(rows[0][0]) if rows else None

    @property
    def is_new(self) -> bool:
        """Whether it has never held an experiment."""
        return not self._query("SELECT 1 FROM sqlite_sequence WHERE name = 'experiments'")

    def listing(self) -> list[Listing]:
        rows = self._query(
            "SELECT name, points, revision, EXISTS (SELECT 1 FROM live_runs WHERE experiment = e.id) "
            "FROM experiments e ORDER BY id"
        )
        with self.following({}):
            return [
                Listing(name, count_distinct(self.uids(name)) if live else points, revision)
                for name, points, revision, live in rows
            ]

    def revision(self, name: str) -> int:
        return int(self._query("SELECT revision FROM experiments WHERE id = ?", self.id_of(name))[0][0])

    def names(self) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM experiments ORDER BY id")]

    def __contains__(self, name: str) -> bool:
        return name in self._followed or bool(self._query("SELECT 1 FROM experiments WHERE name = ?", name))

    def experiment(self, name: str) -> Experiment:
        """Its description. A followed experiment keeps, in this, the name that it is followed by."""
        [(content,)] = self._query("SELECT content FROM descriptions WHERE experiment = ?", self.id_of(name))
        return msgspec.structs.replace(msgspec.json.decode(content, type=Experiment), name=name)

    def put_experiment(self, experiment: Experiment) -> None:
        """Create it, or replace its description. Read and put within one transaction."""
        check_name(experiment.name)
        with self.transaction():
            if experiment.name not in self:
                self._query("INSERT INTO experiments (name) VALUES (?)", experiment.name)
            content = msgspec.json.encode(experiment)
            self._query("REPLACE INTO descriptions VALUES (?, ?)", self._touch(experiment.name), content)

    def rename(self, name: str, new_name: str) -> None:
        """Only the name changes: everything else refers to the experiment by its id."""
        check_name(new_name)
        with self.transaction():
            key = self._touch(name)
            if new_name in self.names():
                raise PerfxError(f"There is already an experiment called {new_name}.")
            self._query("UPDATE experiments SET name = ? WHERE id = ?", new_name, key)

    def delete(self, name: str) -> None:
        """Remove it, with the recipes, files and attachments that no other experiment needs."""
        with self.transaction():
            self._query("DELETE FROM experiments WHERE id = ?", self.id_of(name))
            with self.following({}):
                self._drop_unused_contents()

    def _drop_unused_contents(self) -> None:
        recipes = {key for (key,) in self._query("SELECT recipe FROM experiments")}
        others = {digest for (digest,) in self._query("SELECT digest FROM inputs")}
        for name in self.names():
            recipes.update(version.recipe for version in self.experiment(name).versions)
            others |= RunTable.of(self.journal.read(self.id_of(name))).attachments()
        for (chunk,) in self._query("SELECT id FROM chunks"):
            others |= chunks.attachments(self._database.blob("chunks", "details", chunk))
        self.contents.keep_only(recipes - {""}, others)

    def recipe_key(self, name: str) -> str:
        """The key of the experiment's own recipe, or "" if it has none."""
        return str(self._query("SELECT recipe FROM experiments WHERE id = ?", self.id_of(name))[0][0])

    def recipe(self, name: str) -> PackedRecipe | None:
        """The experiment's own recipe: the one last run or attached, without any one-off `--set`."""
        key = self.recipe_key(name)
        return self.contents.recipe(key) if key else None

    def put_recipe(self, name: str, recipe: PackedRecipe) -> None:
        with self.transaction():
            self.contents.put_recipe(recipe)
            self._query("UPDATE experiments SET recipe = ? WHERE id = ?", recipe.key, self._touch(name))

    def inputs(self, name: str, version: str) -> Inputs:
        """What the version is known to read outside its recipe's files."""
        find = "SELECT digest FROM inputs WHERE experiment = ? AND version = ?"
        rows = self._query(find, self.id_of(name), version)
        return msgspec.json.decode(self.contents.get(rows[0][0]), type=Inputs) if rows else {}

    def put_inputs(self, name: str, version: str, inputs: Inputs) -> None:
        with self.transaction():
            digest = self.contents.put(msgspec.json.encode(inputs, order="sorted"))
            self._query("REPLACE INTO inputs VALUES (?, ?, ?)", self.id_of(name), version, digest)

    def origins(self, name: str) -> dict[str, Origin]:
        """Where on this machine each version was read from, by its id.

        The experiment's own recipe is under "". They never travel in a bundle.
        """
        rows = self._query("SELECT version, content FROM origins WHERE experiment = ?", self.id_of(name))
        return {version: msgspec.json.decode(content, type=Origin) for version, content in rows}

    def put_origin(self, name: str, version: str, origin: Origin) -> None:
        content = msgspec.json.encode(origin)
        self._query("REPLACE INTO origins VALUES (?, ?, ?)", self.id_of(name), version, content)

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
                if np.isin(np.frombuffer(content, "<u8"), uids).any():
                    tables.append(self._chunk(chunk, details=True))
        runs = RunTable.concat([table.take(np.flatnonzero(np.isin(table.uid, uids))) for table in tables])
        return runs.take(runs.in_time_order(np.arange(len(runs))))

    def uids(self, name: str) -> Ids:
        """The UID of each run."""
        with self.transaction(write=False):
            key = self.id_of(name)
            stored = self._query("SELECT uids FROM chunks WHERE experiment = ?", key)
            live = self._query("SELECT uid FROM live_runs WHERE experiment = ?", key)
        parts = [np.frombuffer(content, "<u8") for (content,) in stored]
        return np.concatenate([*parts, ids_from_text([uid for (uid,) in live])])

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

    def jobs(self, kind: type[_T]) -> list[_T]:
        """The jobs that wait to be collected, oldest first. Their tasks refer to experiments by id."""
        rows = self._query("SELECT content FROM jobs ORDER BY rowid")
        return [msgspec.json.decode(content, type=kind) for (content,) in rows]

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
        return msgspec.json.decode(rows[0][0], type=list[str]) if rows else []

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
        return msgspec.json.decode(rows[0][0], type=kind) if rows else None

    def put_setting(self, name: str, value: object) -> None:
        self._query("REPLACE INTO settings VALUES (?, ?)", name, msgspec.json.encode(value))

    def _touch(self, name: str) -> int:
        key = self.id_of(name)
        self._query("UPDATE experiments SET revision = revision + 1 WHERE id = ?", key)
        return key

    def _chunk(self, chunk: int, details: bool) -> RunTable:
        wanted = chunks.Chunk._fields if details else chunks.Chunk._fields[:-1]
        return chunks.decode(chunks.Chunk(*(self._database.blob("chunks", part, chunk) for part in wanted)))
