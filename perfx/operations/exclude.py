"""`exclude`: leaving runs out of every figure, and letting them count again."""

from collections.abc import Mapping, Sequence

import numpy as np

from perfx.core.columns import Ids
from perfx.core.errors import PerfxError
from perfx.core.points import matching
from perfx.core.records import STATUSES
from perfx.core.run_table import RunTable
from perfx.core.text import counted
from perfx.core.uid import id_text, ids_from_text
from perfx.operations.undo import note_step
from perfx.render.document import Answer
from perfx.storage.address import locate
from perfx.storage.store import Store
from perfx.storage.undo_log import Change, Exclusion


def exclude(store: Store, targets: Sequence[str], *, include: bool = False) -> Answer:
    """Each target is a point, which means all its runs, or those that `@RUN`, `@HOST` or `@VERSION` name."""
    if not targets:
        raise PerfxError("Name a point or run, as UID or UID@RUN.")
    with store.transaction():
        chosen: dict[str, list[Ids]] = {}
        for target in targets:
            name, named = named_runs(store, target)
            chosen.setdefault(name, []).append(named.id)
        runs = {name: np.concatenate(parts) for name, parts in chosen.items()}
        return exclude_runs(store, runs, include=include)


def exclude_runs(store: Store, ids: Mapping[str, Ids], *, include: bool = False) -> Answer:
    """For each experiment, the runs with these ids. It is one step to undo."""
    changes: list[Change] = []
    data, messages = [], []
    with store.transaction():
        for name, wanted in ids.items():
            runs = store.runs_with(name, "id", wanted)
            rows = np.flatnonzero(runs.excluded == include)
            if (runs.status[rows] == STATUSES.index("running")).any():
                raise PerfxError(f"A run of {name} is still being measured. Let it end, or cancel it, first.")
            if not len(rows):
                continue
            changed = runs.id[rows]
            store.set_excluded(name, changed, not include)
            changes.append(Exclusion(store.id_of(name), changed.astype("<u8").tobytes(), not include))
            data += [
                {"experiment": name, "uid": id_text(uid), "run": id_text(run), "excluded": not include}
                for uid, run in zip(runs.uid[rows].tolist(), changed.tolist(), strict=True)
            ]
            size = f"{counted(len(rows), 'run')} of {counted(len(np.unique(runs.uid[rows])), 'point')}"
            messages.append(f"{'Included' if include else 'Excluded'} {size} in {name}.")
        note_step(store, changes)
    unchanged = "None of those runs is excluded." if include else "Those runs are excluded already."
    return Answer(data=data, messages=messages or [unchanged])


def differing_exclusions(store: Store, name: str, arriving: RunTable) -> list[str]:
    """A run that the experiment already held keeps its own mark. This says so, where the marks differ."""
    held = store.runs(name)
    if not (held.excluded.any() or arriving.excluded.any()):
        return []
    theirs, ours = matching(arriving.id, held.id)
    differing = ours[arriving.excluded[theirs] != held.excluded[ours]]
    messages = []
    for excluded, state in ((True, "excluded here but not in"), (False, "counted here but excluded in")):
        if len(rows := differing[held.excluded[differing] == excluded]):
            first = f"{id_text(held.uid[rows[0]])}@{id_text(held.id[rows[0]])}"
            messages.append(
                f"{name} has {counted(len(rows), 'run')} {state} the other copy, such as {first}. "
                "That stays as it is: `perfx exclude` changes it."
            )
    return messages


def named_runs(store: Store, target: str) -> tuple[str, RunTable]:
    """The experiment and the runs, oldest first, that a UID with any `@RUN`, `@HOST` or `@VERSION` names."""
    # Here, since an import needs this module and no table.
    from perfx.tables.loading import split_address
    from perfx.tables.narrowing import runs_called

    point, parts = split_address(store, target)
    name, uid = locate(store, point)
    runs = store.runs_of(name, ids_from_text([uid]))
    chosen = np.ones(len(runs), bool)
    for part in parts:
        chosen &= runs_called(store.experiment(name), runs, part)
    if not chosen.any():
        raise PerfxError(f"{target} names no run. `perfx show {uid}` lists the point's runs.")
    return name, runs.take(np.flatnonzero(chosen))
