"""Taking back a merge, while keeping whatever the experiment has gained since."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Ids
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment
from perfx.core.points import is_in, matching
from perfx.core.records import STATUSES
from perfx.core.run_table import RunTable, environment_of
from perfx.core.text import counted
from perfx.storage.adding import adopt_attachments
from perfx.storage.store import Store
from perfx.storage.undo_log import Deletion, Merge

_T = TypeVar("_T")


def take_back_merge(store: Store, merge: Merge) -> list[str]:
    """Remove the merged runs that their sources still hold. Returns what to tell the user."""
    name = store.name_of(merge.experiment)
    if name is None:
        raise PerfxError("What was merged into has been deleted since. Undo that first.")
    runs = store.runs(name)
    merged = np.frombuffer(merge.runs, "<u8")
    copies = merged[is_in(merged, _held_by_sources(store, merge, runs))]
    staying = runs.take(np.flatnonzero(~is_in(runs.id, copies)))
    awaited = store.has_jobs or bool((staying.status == STATUSES.index("running")).any())
    if merge.before is None and not len(staying) and not awaited:
        number = store.add_step([Deletion(store.set_aside(name), name, by_undo=True)])
        return [f"Set aside {name}, which the merge made. `perfx undo {number}` brings it back."]

    has_gained = awaited or len(staying) > merge.earlier_runs
    now = store.experiment(name)
    before = merge.before or Experiment(name=name, first_name=now.first_name)
    needed = _in_use(staying) if has_gained else set()
    if awaited:
        needed |= {d.name for d in now.dimensions} | {version.id for version in now.versions}
    reverted = _reverted(before, merge.after, now, needed)
    if not has_gained and merge.adopted_recipe and merge.adopted_recipe == store.recipe_key(name):
        store.remove_recipe(name)
        reverted = replace(reverted, stand_in=before.stand_in)
    dropped = {d.name for d in now.dimensions} - {d.name for d in reverted.dimensions}
    handed_back = _hand_back_profiles(store, merge, store.runs_with(name, "id", copies))
    store.change_runs(name, lambda table: _without(table, copies, dropped))
    store.put_experiment(reverted)
    messages = [f"Took {counted(len(copies), 'merged run')} out of {name}.", *handed_back]
    if only_here := int(is_in(staying.id, merged).sum()):
        messages.append(f"It keeps {counted(only_here, 'merged run')} that no source holds whole any more.")
    return messages


def _held_by_sources(store: Store, merge: Merge, runs: RunTable) -> Ids:
    """The ids of those runs of which a source has every sample."""
    held = [runs.id[:0]]
    for key in merge.sources:
        if name := store.name_of(key):
            source = store.runs(name)
            ours, theirs = matching(runs.id, source.id)
            held.append(runs.id[ours[runs.counts[ours] <= source.counts[theirs]]])
        elif name := store.name_of(key, with_deleted=True):
            raise PerfxError(f"The merged runs are from {name}, and would be lost. Undo that deletion first.")
    return np.concatenate(held)


def _hand_back_profiles(store: Store, merge: Merge, copies: RunTable) -> list[str]:
    """Give the sources' runs the profiles that were taken of their copies. Returns what to tell the user."""
    messages = []
    for source in filter(None, map(store.name_of, merge.sources)):
        if count := adopt_attachments(store, source, copies, store.contents.get):
            messages.append(f"Moved {counted(count, 'profile')} of those runs to {source}.")
    return messages


def _in_use(runs: RunTable) -> set[str]:
    """The names of the dimensions, and the ids of the versions, that these runs have."""
    measured = [*runs.metrics.items(), *runs.summaries.items()]
    return {
        *(name for name, values in measured if not np.isnan(values).all()),
        *(name for name, column in runs.parameters.items() if column.levels != [None]),
        *(fact for key in runs.environment.levels for fact in environment_of(key)),
        *map(str, runs.version.levels),
    }


def _reverted(before: Experiment, after: Experiment, now: Experiment, needed: set[str]) -> Experiment:
    """The description less what the merge did to it. What was changed again since stays."""
    states = (before, after, now)
    dimensions = _entries_reverted([{d.name: d for d in state.dimensions} for state in states], needed)
    versions = _entries_reverted([{v.id: v for v in state.versions} for state in states], needed)
    return replace(
        now,
        notes=before.notes if now.notes == after.notes else now.notes,
        credit=before.credit if now.credit == after.credit else now.credit,
        dimensions=tuple(dimensions.values()),
        versions=tuple(versions.values()),
        views=_entries_reverted([state.views for state in states]),
        models=_entries_reverted([state.models for state in states]),
        annotations=_entries_reverted([state.annotations for state in states]),
    )


def _entries_reverted(states: list[Mapping[str, _T]], needed: Collection[str] = ()) -> dict[str, _T]:
    before, after, now = states
    entries = {}
    for key, value in now.items():
        if value != after.get(key) or (key in needed and key not in before):
            entries[key] = value
        elif key in before:
            entries[key] = before[key]
    return entries


def _without(runs: RunTable, ids: Ids, columns: Collection[str]) -> RunTable:
    runs = runs.take(np.flatnonzero(~is_in(runs.id, ids)))
    return dataclasses.replace(
        runs,
        parameters={name: column for name, column in runs.parameters.items() if name not in columns},
        metrics={name: column for name, column in runs.metrics.items() if name not in columns},
        summaries={name: column for name, column in runs.summaries.items() if name not in columns},
    )
