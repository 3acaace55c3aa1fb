"""Deleting experiments, excluding runs, and taking such steps back."""

from typing import Any

from perfx.operations.exclude import exclude
from perfx.operations.experiments import delete_experiments
from perfx.operations.undo import list_steps, undo
from perfx.storage.store import Store


class Undoing:
    _store: Store

    def delete(self, name: str, *, purge: bool = False) -> None:
        """Delete an experiment with all its runs, without asking. With `purge` it cannot be undone."""
        delete_experiments(self._store, [name], purge=purge)

    def purge(self) -> None:
        """Delete for good all that was deleted or replaced, and shrink the file."""
        delete_experiments(self._store, [], purge=True)

    def exclude(self, *targets: str, include: bool = False) -> list[dict[str, Any]]:
        """Leave points (`UID`) or runs (`UID@RUN`) out of every figure. Returns the runs that changed."""
        return list(exclude(self._store, targets, include=include).data)

    def undo(self, step: int | None = None) -> dict[str, Any]:
        """Take back the last deletion, replacement, merge or exclusion, or one of `undoable()`."""
        answer = undo(self._store, step)
        return dict(answer.data, messages=answer.messages)

    def undoable(self) -> list[dict[str, Any]]:
        """The steps that can be undone, newest first, as `perfx undo --list --json` prints them."""
        return list(list_steps(self._store).data)
