"""The store: experiments with their runs, recipes and files, in one SQLite file."""

import os
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from perfx.core.recipe import PackedRecipe
from perfx.core.uid import count_distinct
from perfx.core.version import Inputs
from perfx.storage.changing_runs import ChangingRuns
from perfx.storage.contents import Contents
from perfx.storage.database import Database
from perfx.storage.local_state import LocalState
from perfx.storage.undo_log import UndoLog


class Listing(NamedTuple):
    name: str
    points: int
    revision: int
    """Grows whenever the experiment changes or a run begins or ends."""
    id: int


def default_path() -> Path:
    if chosen := os.environ.get("PERFX_STORE"):
        return Path(chosen).expanduser()
    from platformdirs import user_data_path

    return user_data_path("perfx").expanduser() / "store.sqlite"


class Store(ChangingRuns, LocalState, UndoLog):
    """A store belongs to the thread that opened it. Another thread opens `Store(store.path)`."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or default_path()).absolute()
        super().__init__(Database(self.path))
        self.contents = Contents(self._database)
        try:
            self._database.prepare(self._from_version_1)
        except BaseException:
            self.close()
            raise

    def _from_version_1(self) -> None:
        from perfx.storage.migration import from_version_1

        with self._database.decoding("what an older perfx stored"):
            from_version_1(self, self._database)

    @property
    def read_only(self) -> bool:
        return self._database.read_only

    def shrink(self) -> None:
        self._database.shrink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def listing(self) -> list[Listing]:
        rows = self._query(
            "SELECT name, points, revision, id, EXISTS (SELECT 1 FROM live_runs WHERE experiment = e.id) "
            "FROM experiments e WHERE NOT deleted ORDER BY id"
        )
        with self.following({}):
            return [
                Listing(name, count_distinct(self.uids(name)) if live else points, revision, key)
                for name, points, revision, key, live in rows
            ]

    def delete(self, *names: str) -> None:
        """Remove them for good, with the recipes, files and attachments that no other experiment needs."""
        with self.transaction():
            for name in names:
                self._query("DELETE FROM experiments WHERE id = ?", self.id_of(name))
            with self.following({}):
                self._drop_unused_contents()

    def _drop_unused_contents(self) -> None:
        recipes = {key for (key,) in self._query("SELECT recipe FROM experiments")}
        inputs = {digest for (digest,) in self._query("SELECT digest FROM inputs")}
        for name in self.names(with_deleted=True):
            recipes.update(version.recipe for version in self.experiment(name).versions)
        self.contents.keep_only(recipes - {""}, inputs | self._attachments())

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

    def remove_recipe(self, name: str) -> None:
        with self.transaction():
            key = self._touch(name)
            self._query("UPDATE experiments SET recipe = '' WHERE id = ?", key)
            self._query("DELETE FROM origins WHERE experiment = ? AND version = ''", key)

    def inputs(self, name: str, version: str) -> Inputs:
        """What the version is known to read outside its recipe's files."""
        find = "SELECT digest FROM inputs WHERE experiment = ? AND version = ?"
        rows = self._query(find, self.id_of(name), version)
        with self._database.decoding(f"the inputs of {name}"):
            return msgspec.json.decode(self.contents.get(rows[0][0]), type=Inputs) if rows else {}

    def put_inputs(self, name: str, version: str, inputs: Inputs) -> None:
        with self.transaction():
            digest = self.contents.put(msgspec.json.encode(inputs, order="sorted"))
            self._query("REPLACE INTO inputs VALUES (?, ?, ?)", self.id_of(name), version, digest)
