"""The experiments of a store: their ids, names and descriptions."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Self

import msgspec

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment, check_name
from perfx.core.text import numbered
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

        A job follows its experiments, so that they can be renamed, or set aside, while it runs.
        """
        before, self._followed = self._followed, ids
        try:
            yield self
        finally:
            self._followed = before

    def id_of(self, name: str) -> int:
        """The number that an experiment keeps for life, and that no later one gets."""
        if name in self._followed:
            if self.name_of(self._followed[name], with_deleted=True) is None:
                raise PerfxError(f"The experiment {name} was deleted for good while it was being measured.")
            return self._followed[name]
        rows = self._query("SELECT id FROM experiments WHERE name = ?", name)
        if not rows:
            hint = did_you_mean(name, self.names()) or "The store is empty: try `perfx samples`."
            raise PerfxError(f"No experiment is called {name}. {hint}")
        return int(rows[0][0])

    def name_of(self, key: int, *, with_deleted: bool = False) -> str | None:
        """What the experiment with this id is called now. None if it was deleted.

        `with_deleted` also finds one that is set aside, so that results that are on their way can reach it.
        """
        rows = self._query("SELECT name FROM experiments WHERE id = ? AND deleted <= ?", key, with_deleted)
        return str(rows[0][0]) if rows else None

    @property
    def is_new(self) -> bool:
        """Whether it has never held an experiment."""
        return not self._query("SELECT 1 FROM sqlite_sequence WHERE name = 'experiments'")

    def revision(self, name: str) -> int:
        return int(self._query("SELECT revision FROM experiments WHERE id = ?", self.id_of(name))[0][0])

    def names(self, *, with_deleted: bool = False) -> list[str]:
        rows = self._query("SELECT name FROM experiments WHERE deleted <= ? ORDER BY id", with_deleted)
        return [name for (name,) in rows]

    def free_name(self, name: str, remark: str) -> str:
        """A name that no experiment has, such as `old (deleted)` or `old (deleted 2)`."""
        taken = set(self.names(with_deleted=True))
        remarks = numbered(remark, " ")
        return next(free for text in remarks if (free := f"{name[:170]} ({text})") not in taken)

    def __contains__(self, name: str) -> bool:
        return name in self._followed or bool(self._query("SELECT 1 FROM experiments WHERE name = ?", name))

    def experiment(self, name: str) -> Experiment:
        """Its description. A followed experiment keeps, in this, the name that it is followed by."""
        rows = self._query("SELECT content FROM descriptions WHERE experiment = ?", self.id_of(name))
        with self._database.decoding(f"the description of {name}"):
            return msgspec.structs.replace(msgspec.json.decode(rows[0][0], type=Experiment), name=name)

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
            if self.name_of(key) is None:
                raise PerfxError(f"{name} lies deleted: `perfx undo` or `perfx delete --purge` can take it.")
            if new_name in self.names(with_deleted=True):
                raise PerfxError(f"There is already an experiment called {new_name}.")
            self._query("UPDATE experiments SET name = ? WHERE id = ?", new_name, key)

    def set_aside(self, name: str) -> int:
        """Hide the experiment and free its name. It stays whole, under another name. Returns its id."""
        with self.transaction():
            key = self.id_of(name)
            self.rename(name, self.free_name(name, "deleted"))
            self._query("UPDATE experiments SET deleted = 1 WHERE id = ?", key)
        return key

    def bring_back(self, key: int, name: str) -> None:
        """Show an experiment that was set aside, under a name that must be free."""
        update = "UPDATE experiments SET name = ?, deleted = 0, revision = revision + 1 WHERE id = ?"
        self._query(update, name, key)

    def _touch(self, name: str) -> int:
        key = self.id_of(name)
        self._query("UPDATE experiments SET revision = revision + 1 WHERE id = ?", key)
        return key
