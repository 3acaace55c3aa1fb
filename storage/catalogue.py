"""The experiments of a store: their ids, names and descriptions."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Self

import msgspec

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment, check_name
from perfx.storage.database import Database


class Catalogue:
    """The part of `Store` that all its other parts build on."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._query = database.query
        self._followed: Mapping[str, int] = {}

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

    def _touch(self, name: str) -> int:
        key = self.id_of(name)
        self._query("UPDATE experiments SET revision = revision + 1 WHERE id = ?", key)
        return key
