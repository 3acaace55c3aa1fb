"""Copying the runs of some experiments into another. `unmerging` takes that back."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from perfx.core.dataset import Dataset, readdressed
from perfx.core.errors import PerfxError
from perfx.core.points import is_in
from perfx.core.run_table import RunTable
from perfx.core.uid import count_distinct, point_uids
from perfx.operations.exporting import read_dataset
from perfx.operations.undo import note_step
from perfx.readers.overlap import told_apart
from perfx.storage.adding import Added, add_dataset
from perfx.storage.store import Store
from perfx.storage.undo_log import Merge


def merge(store: Store, sources: Sequence[str], target: str) -> Added:
    """Copy every run of the sources into the target, which is created if need be. The sources stay."""
    if target in sources:
        raise PerfxError(f"{target} cannot be merged into itself.")
    with store.transaction():
        datasets = [read_dataset(store, name) for name in sources]
        first_name = (store.experiment(target) if target in store else datasets[0].experiment).first_name
        datasets = [_moved(dataset, target, first_name) for dataset in datasets]
        held = store.runs(target) if target in store else RunTable.of([])
        before = store.experiment(target) if target in store else None
        had_recipe = target in store and store.recipe_key(target)
        tables = told_apart(sources, [dataset.runs for dataset in datasets], held)
        added = [
            add_dataset(store, replace(dataset, runs=runs), merge=True, origins=store.origins(source))
            for source, dataset, runs in zip(sources, datasets, tables, strict=True)
        ]
        runs, after = store.runs(target), store.experiment(target)
        gained = runs.id[~is_in(runs.id, held.id)]
        adopted_recipe = "" if had_recipe else store.recipe_key(target)
        if len(gained) or after != before or adopted_recipe:
            change = Merge(
                store.id_of(target),
                sources=tuple(map(store.id_of, sources)),
                runs=gained.astype("<u8").tobytes(),
                earlier_runs=len(held),
                before=before,
                after=after,
                adopted_recipe=adopted_recipe,
            )
            note_step(store, [change])
        points = count_distinct(runs.uid)
    return Added(target, points, sum(a.new_runs for a in added), sum(a.grown_runs for a in added))


def _moved(dataset: Dataset, name: str, first_name: str) -> Dataset:
    """The dataset under the target's name. Computed UIDs are computed again, and imported ones are kept."""
    runs, experiment = dataset.runs, dataset.experiment
    uids = runs.uid
    if first_name != experiment.first_name:
        computed = uids == point_uids(experiment.first_name, runs.parameters, len(runs))
        uids = np.where(computed, point_uids(first_name, runs.parameters, len(runs)), uids)
    moved = msgspec.structs.replace(readdressed(experiment, runs.uid, uids), name=name, first_name=first_name)
    return replace(dataset, experiment=moved, runs=replace(runs, uid=uids))
