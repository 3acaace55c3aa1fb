"""Letting new results into the store, under a new name or one that it already holds."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Ids, Ints, spans
from perfx.core.dataset import Dataset
from perfx.core.errors import PerfxError
from perfx.core.experiment import Annotation, Experiment
from perfx.core.records import STATUSES
from perfx.core.run_table import RunTable
from perfx.core.uid import count_distinct, id_text
from perfx.storage.store import Store

_UNFINISHED = [STATUSES.index(status) for status in ("running", "lost", "cancelled")]


class Added(NamedTuple):
    experiment: str
    points: int
    """In the dataset, new or not."""
    new_runs: int
    grown_runs: int
    """Runs that the store held with fewer samples, or unfinished."""


def create_or_extend(
    store: Store, new: Experiment, recipe_name: str = "", *, merge: bool = False
) -> Experiment:
    """Create the experiment, or add to the one of that name what it lacks. Call within a transaction."""
    if new.name not in store:
        store.put_experiment(new)
        return new
    held = store.experiment(new.name)
    if not merge:
        _check_alike(store, held, new, recipe_name)
    notes = {
        uid: _joined(held.annotations.get(uid, theirs), theirs) for uid, theirs in new.annotations.items()
    }
    merged = replace(
        held.with_dimensions(new.dimensions),
        notes=_both(held.notes, new.notes),
        credit=_both(held.credit, new.credit),
        views=new.views | held.views,
        models=new.models | held.models,
        annotations=held.annotations | notes,
    )
    if merged != held:
        store.put_experiment(merged)
    return merged


def _check_alike(store: Store, held: Experiment, new: Experiment, recipe_name: str) -> None:
    packed = store.recipe(held.name) if recipe_name else None
    if packed and packed.recipe.name != recipe_name:
        difference = f"the recipe {packed.recipe.name}, not {recipe_name}"
    elif set(held.parameter_names) != set(new.parameter_names):
        ours, theirs = (", ".join(e.parameter_names) or "none" for e in (held, new))
        difference = f"other parameters ({ours}, not {theirs})"
    else:
        return
    raise PerfxError(
        f"The experiment {held.name} has {difference}. "
        "Choose another name with -e NAME, or add to it with --merge."
    )


def _both(ours: str, theirs: str) -> str:
    return ours if theirs in ours else theirs if ours in theirs else f"{ours}\n\n{theirs}"


def _joined(ours: Annotation, theirs: Annotation) -> Annotation:
    return Annotation(tuple(dict.fromkeys(ours.tags + theirs.tags)), _both(ours.note, theirs.note))


def add_dataset(store: Store, dataset: Dataset, *, merge: bool = False) -> Added:
    """All or nothing: a union by run id and sample index. The store's own recipe stays."""
    name, packed = dataset.experiment.name, dataset.recipe
    first_name = store.experiment(name).first_name if name in store else dataset.experiment.first_name
    runs = dataset.runs.identified(first_name)
    with store.transaction():
        experiment = create_or_extend(
            store, dataset.experiment, packed.recipe.name if packed else "", merge=merge
        )
        if packed and not store.recipe(name):
            store.put_recipe(name, packed)
            store.put_experiment(replace(experiment, stand_in=dataset.experiment.stand_in))
        held = store.runs(name)
        _check_same_points(name, held, runs)
        theirs, ours = _matching(runs.id, held.id)
        grown = _grown(held, ours, runs, theirs)
        if len(grown):
            store.supersede(name, runs.take(grown))
        if len(theirs) < len(runs):
            store.append(name, runs.take(np.delete(np.arange(len(runs)), theirs)) if len(theirs) else runs)
    return Added(name, count_distinct(runs.uid), len(runs) - len(theirs), len(grown))


def _matching(new: Ids, held: Ids) -> tuple[Ints, Ints]:
    """The positions in `new` of the ids that are held, and their positions in `held`."""
    if not len(held):
        return np.zeros(0, int), np.zeros(0, int)
    order = np.argsort(held)
    places = order[np.searchsorted(held[order], new).clip(max=len(held) - 1)]
    found = np.flatnonzero(held[places] == new)
    return found, places[found]


def _check_same_points(name: str, held: RunTable, new: RunTable) -> None:
    theirs, ours = _matching(new.uid, held.uid)
    for parameter in held.parameters.keys() & new.parameters.keys() if len(theirs) else ():
        both = Coded.concat([held.parameters[parameter][ours], new.parameters[parameter][theirs]])
        codes, known = both.codes.reshape(2, -1), both.where(lambda value: value is not None).reshape(2, -1)
        for row in np.flatnonzero((codes[0] != codes[1]) & known.all(axis=0))[:1]:
            raise PerfxError(
                f"The point {id_text(held.uid[ours[row]])} has {parameter}={both.at(row)} in {name}, but "
                f"{parameter}={both.at(row + len(ours))} here. Import it under another name with -e NAME."
            )


def _grown(held: RunTable, ours: Ints, new: RunTable, theirs: Ints) -> Ints:
    """Those of `theirs` that carry on from the store's copy. Contradicting copies are refused."""
    common = np.minimum(held.counts[ours], new.counts[theirs])
    our_samples, their_samples = spans(held.offsets[ours], common), spans(new.offsets[theirs], common)
    for metric in held.metrics.keys() & new.metrics.keys():
        a, b = held.metrics[metric][our_samples], new.metrics[metric][their_samples]
        for sample in np.flatnonzero((a != b) & ~np.isnan(a) & ~np.isnan(b))[:1]:
            run = id_text(held.id[np.repeat(ours, common)[sample]])
            raise PerfxError(
                f"The run {run} has {metric} {a[sample]} in the store, but {b[sample]} here, so one copy was "
                "edited. Import it under another name with -e NAME."
            )
    finished = np.isin(held.status[ours], _UNFINISHED) & ~np.isin(new.status[theirs], _UNFINISHED)
    more = new.counts[theirs] - held.counts[ours]
    ours_is_live = held.status[ours] == STATUSES.index("running")
    return theirs[np.flatnonzero(((more > 0) | ((more == 0) & finished)) & ~ours_is_live)]
