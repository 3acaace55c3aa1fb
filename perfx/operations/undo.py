"""`undo`: taking back a deletion, a replacement, a merge or an exclusion."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.text import counted, suggested
from perfx.operations.unmerging import take_back_merge
from perfx.render.document import Answer, Grid
from perfx.storage.store import Store
from perfx.storage.undo_log import Change, Deletion, Exclusion, Merge, Replacement, Step

KEPT_DAYS = 30
HOW_TO_UNDO = f"`perfx undo` takes that back, for {KEPT_DAYS} days."


def note_step(store: Store, changes: list[Change]) -> None:
    """Call it in the transaction that made the changes. What was set aside too long ago then goes."""
    if changes:
        store.add_step(changes)
    expired = store.steps(before=_oldest_kept())
    for step in expired:
        store.remove_step(step.number)
    if gone := [name for name, _ in set_aside_by(store, expired)]:
        store.delete(*gone)
        store.prune_steps()


def set_aside_by(store: Store, steps: Iterable[Step]) -> list[tuple[str, str]]:
    """The experiments that these steps set aside: the name that each has now, and the one that it had."""
    return [
        (_name(store, change.experiment), change.name)
        for step in steps
        for change in step.changes
        if isinstance(change, Deletion | Replacement)
    ]


@contextmanager
def replacing(store: Store, names: Iterable[str]) -> Iterator[list[str]]:
    """A transaction that sets these experiments aside, for the caller to import new ones of their names.

    It gives the messages that say what was set aside.
    """
    with store.transaction():
        held = [name for name in names if name in store]
        messages = [f"Set aside the earlier {name}, with {_holdings(store, name)}." for name in held]
        keys = [store.set_aside(name) for name in held]
        yield [*messages, HOW_TO_UNDO] if held else []
        if held:
            changes: list[Change] = [
                Replacement(key, name, store.id_of(name), store.run_count(name))
                for key, name in zip(keys, held, strict=True)
            ]
            note_step(store, changes)


def _holdings(store: Store, name: str) -> str:
    runs = counted(store.run_count(name), "run")
    return f"its {runs} and its recipe" if store.recipe_key(name) else f"its {runs}"


def list_steps(store: Store) -> Answer:
    """What can be undone, newest first."""
    with store.transaction(write=False):
        steps = [(step, _described(store, step)) for step in _undoable(store)]
    rows = [(str(s.number), f"{datetime.fromtimestamp(s.time):%Y-%m-%d %H:%M}", what) for s, what in steps]
    return Answer(
        blocks=[Grid.of(["step", "when", "what"], rows, numeric=["step"])] if rows else [],
        data=[
            {"step": s.number, "time": s.time, "what": what, "by_undo": _is_by_undo(s)} for s, what in steps
        ],
        messages=[] if rows else ["There is nothing to undo."],
    )


def undo(store: Store, number: int | None = None) -> Answer:
    """Take back the last step, or the one with this number, all or nothing."""
    with store.transaction():
        step = _chosen(_undoable(store), number)
        what = _described(store, step)
        messages = [line for change in step.changes for line in _take_back(store, change)]
        store.remove_step(step.number)
        names = [name for change in step.changes if (name := store.name_of(change.experiment))]
    return Answer(data={"step": step.number, "what": what, "experiments": names}, messages=messages)


def _oldest_kept() -> float:
    return time.time() - KEPT_DAYS * 86400


def _undoable(store: Store) -> list[Step]:
    return [step for step in store.steps() if step.changes and step.time >= _oldest_kept()]


def _is_by_undo(step: Step) -> bool:
    return any(isinstance(change, Deletion) and change.by_undo for change in step.changes)


def _chosen(steps: list[Step], number: int | None) -> Step:
    for step in steps:
        if step.number == number or (number is None and not _is_by_undo(step)):
            return step
    if number is not None:
        raise PerfxError(f"There is no step {number} to undo. `perfx undo --list` shows the steps.")
    more = " `perfx undo --list` shows what earlier undos set aside." if steps else ""
    raise PerfxError(
        f"No deletion, replacement, merge or exclusion of the last {KEPT_DAYS} days is left.{more}"
    )


def _name(store: Store, key: int) -> str:
    return store.name_of(key, with_deleted=True) or "an experiment that is gone"


def _described(store: Store, step: Step) -> str:
    return "; ".join(_change_described(store, change) for change in step.changes)


def _change_described(store: Store, change: Change) -> str:
    name = _name(store, change.experiment)
    if isinstance(change, Merge):
        return f"merged {', '.join(_name(store, key) for key in change.sources)} into {name}"
    if isinstance(change, Exclusion):
        return f"{'excluded' if change.excluded else 'included'} {_runs_in(change)} of {name}"
    if isinstance(change, Replacement):
        verb = "replaced"
    else:
        verb = "an undo set aside" if change.by_undo else "deleted"
    return f"{verb} {change.name} ({counted(store.run_count(name), 'run')})"


def _runs_in(change: Exclusion) -> str:
    return counted(len(np.frombuffer(change.runs, "<u8")), "run")


def _take_back(store: Store, change: Change) -> list[str]:
    name = _name(store, change.experiment)
    if isinstance(change, Exclusion):
        store.set_excluded(name, np.frombuffer(change.runs, "<u8"), not change.excluded)
        return [f"{'Included' if change.excluded else 'Excluded'} {_runs_in(change)} of {name} again."]
    if isinstance(change, Merge):
        return take_back_merge(store, change)
    notes = _make_way(store, change) if isinstance(change, Replacement) else []
    if change.name in store:
        rename = suggested("rename", change.name, f"{change.name[:190]}-new")
        raise PerfxError(
            f"{change.name} cannot come back, since another experiment now has its name. "
            f"Rename that one, then undo again: {rename}"
        )
    store.bring_back(change.experiment, change.name)
    return [f"Brought back {change.name}, with {_holdings(store, change.name)}.", *notes]


def _make_way(store: Store, change: Replacement) -> list[str]:
    """Take the name from the import that replaced the experiment, and lose none of its runs."""
    if store.name_of(change.successor) != change.name:
        return []
    name = store.free_name(change.name, "replacement")
    if store.run_count(change.name) > change.imported_runs or store.has_jobs:
        store.rename(change.name, name)
        return [f"What replaced it has newer runs, or awaits some, so it stays, as {name}."]
    number = store.add_step([Deletion(store.set_aside(change.name), name, by_undo=True)])
    return [f"What replaced it is set aside: `perfx undo {number}` brings that back too."]
