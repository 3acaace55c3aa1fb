"""The steps that can be taken back, each with what it takes to do so. They never travel in a bundle."""

import math
import time
from typing import NamedTuple, TypeAlias

import msgspec

from perfx.core.experiment import Experiment
from perfx.storage.catalogue import Catalogue


class _Change(msgspec.Struct, tag=True, frozen=True):
    experiment: int


class Deletion(_Change, frozen=True):
    """An experiment was set aside."""

    name: str
    by_undo: bool = False
    """Whether an undo set it aside. A further undo passes over it, or the two would take turns for ever."""


class Replacement(_Change, frozen=True):
    """An experiment was set aside, and an import took its name."""

    name: str
    successor: int
    imported_runs: int


class Merge(_Change, frozen=True):
    sources: tuple[int, ...]
    runs: bytes
    """The ids of the runs that the experiment gained, as little-endian numbers."""
    earlier_runs: int
    before: Experiment | None
    """None if the merge made the experiment."""
    after: Experiment
    adopted_recipe: str


class Exclusion(_Change, frozen=True):
    runs: bytes
    """The ids of the runs that changed, as little-endian numbers."""
    excluded: bool


Change: TypeAlias = Deletion | Replacement | Merge | Exclusion


class Step(NamedTuple):
    """What one command changed."""

    number: int
    time: float
    changes: list[Change]


class UndoLog(Catalogue):
    """The part of `Store` that keeps the steps. `operations/undo.py` takes them back."""

    def steps(self, *, before: float = math.inf) -> list[Step]:
        """Those before this time, newest first, less the changes to experiments that are gone for good."""
        held = {key for (key,) in self._query("SELECT id FROM experiments")}
        steps = []
        select = "SELECT id, time, content FROM undo_steps WHERE time < ? ORDER BY id DESC"
        for number, when, content in self._query(select, before):
            with self._database.decoding("a step to undo"):
                changes = msgspec.json.decode(content, type=list[Change])
            steps.append(Step(number, when, [change for change in changes if change.experiment in held]))
        return steps

    def add_step(self, changes: list[Change]) -> int:
        with self.transaction():
            self._query("INSERT INTO undo_steps VALUES (NULL, ?, ?)", time.time(), _encoded(changes))
            return int(self._query("SELECT last_insert_rowid()")[0][0])

    def remove_step(self, number: int) -> None:
        self._query("DELETE FROM undo_steps WHERE id = ?", number)

    def prune_steps(self) -> None:
        """Forget what the steps say of experiments that are gone for good."""
        with self.transaction():
            for number, _, changes in self.steps():
                if changes:
                    self._query("UPDATE undo_steps SET content = ? WHERE id = ?", _encoded(changes), number)
                else:
                    self.remove_step(number)


def _encoded(changes: list[Change]) -> bytes:
    return msgspec.json.encode(changes)
