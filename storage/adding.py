"""The one way into the store for results from outside, under a new name or one that it already holds."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Ints, Value, spans
from perfx.core.dataset import Dataset, both_texts, joined_annotations, readdressed
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment
from perfx.core.points import joined_uids, matching
from perfx.core.recipe import Origin
from perfx.core.records import STATUSES, Run
from perfx.core.run_table import RunTable, attachments_in, chosen_where, details_key, details_of
from perfx.core.uid import count_distinct, id_text, point_uid
from perfx.core.version import joined_versions
from perfx.storage.store import Store
from perfx.storage.versions import add_versions

_UNFINISHED = [STATUSES.index(status) for status in ("running", "lost", "cancelled")]


class Added(NamedTuple):
    experiment: str
    points: int
    """In the dataset, new or not."""
    new_runs: int
    grown_runs: int
    """Runs that the store held with fewer samples, or unfinished."""


def point_uids_for(store: Store, experiment: str, points: Sequence[Mapping[str, Value]]) -> list[str]:
    """For each set of values, the UID of the experiment's point that has them, or else the computed one."""
    if experiment not in store:
        return [point_uid(experiment, values) for values in points]
    first_name = store.experiment(experiment).first_name
    wanted = RunTable.of(
        [Run(uid=point_uid(first_name, values), parameters=dict(values)) for values in points]
    )
    return [id_text(uid) for uid in joined_uids(store.runs_like(experiment, wanted), wanted)]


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
    merged = replace(
        held,
        dimensions=_restated(held.with_dimensions(new.dimensions).dimensions, new.dimensions),
        notes=both_texts(held.notes, new.notes),
        credit=both_texts(held.credit, new.credit),
        views=new.views | held.views,
        models=new.models | held.models,
        annotations=joined_annotations([*held.annotations.items(), *new.annotations.items()]),
        versions=joined_versions(held.versions, new.versions),
    )
    if merged != held:
        store.put_experiment(merged)
    return merged


def _restated(held: Iterable[Dimension], new: Iterable[Dimension]) -> tuple[Dimension, ...]:
    """The held dimensions, with the direction and the workload mark of the new ones that state them."""
    dimensions = {dimension.name: dimension for dimension in held}
    for stated in new:
        if stated.better:
            dimensions[stated.name] = replace(dimensions[stated.name], better=stated.better)
        if stated.workload is not None:
            dimensions[stated.name] = replace(dimensions[stated.name], workload=stated.workload)
    return tuple(dimensions.values())


def _check_alike(store: Store, held: Experiment, new: Experiment, recipe_name: str) -> None:
    key = store.recipe_key(held.name)
    held_recipe_name = store.contents.listed_recipe(key)[0].name if key else ""
    if recipe_name and held_recipe_name and held_recipe_name != recipe_name:
        difference = f"the recipe {held_recipe_name}, not {recipe_name}"
    elif set(held.parameter_names) != set(new.parameter_names):
        ours, theirs = (", ".join(e.parameter_names) or "none" for e in (held, new))
        difference = f"other parameters ({ours}, not {theirs})"
    else:
        return
    raise PerfxError(
        f"The experiment {held.name} has {difference}. "
        "Choose another name with -e NAME, or add to it with --merge."
    )


def add_dataset(
    store: Store, dataset: Dataset, *, merge: bool = False, origins: Mapping[str, Origin] | None = None
) -> Added:
    """Add all of it or nothing, as a union by run id and sample index. The store's own recipe stays.

    `origins` are those of the dataset's versions, where it comes from this same store.
    """
    name, origins = dataset.experiment.name, origins or {}
    with store.transaction():
        if name in store:
            held, first_name = store.runs(name), store.experiment(name).first_name
        else:
            held, first_name = RunTable.of([]), dataset.experiment.first_name
        runs = _not_resumable(dataset.runs.identified(first_name))
        theirs, ours = matching(runs.id, held.id)
        described = replace(dataset.experiment, versions=())
        _check_same_points(name, held, runs)
        uids = joined_uids(held, runs).copy()
        uids[theirs] = held.uid[ours]
        if (uids != runs.uid).any():
            described = readdressed(described, runs.uid, uids)
            runs = dataclasses.replace(runs, uid=uids)
        create_or_extend(store, described, dataset.recipe.recipe.name if dataset.recipe else "", merge=merge)
        _adopt_recipe(store, dataset, origins.get(""))
        unheld = np.delete(np.arange(len(runs)), theirs)
        version_ids = add_versions(store, dataset, unheld, origins)
        runs = dataclasses.replace(runs, version=runs.version.map(lambda id: version_ids.get(id, id)))
        grown = _grown(held, ours, runs, theirs)
        if len(grown):
            store.supersede(name, _in_place_of(held.take(ours[grown]), runs.take(theirs[grown])))
        if len(unheld):
            store.append(name, runs.take(unheld) if len(theirs) else runs)
        for digest in runs.attachments(np.concatenate([unheld, theirs[grown]])):
            store.contents.put(dataset.attachments[digest])
        if dataset.attachments and len(theirs):
            adopt_attachments(store, name, runs.take(theirs), dataset.attachments.__getitem__)
    return Added(name, count_distinct(runs.uid), len(unheld), len(grown))


def _not_resumable(runs: RunTable) -> RunTable:
    """The runs, with the unfinished ones taken out of their sweep, so that only their originals are resumed.

    If a copy were resumed too, one run id would stand for two sets of samples, which no merge could join.
    """
    unfinished = np.isin(runs.status, _UNFINISHED)
    if not unfinished.any():
        return runs
    details = chosen_where(unfinished, runs.details.map(_without_sweep), runs.details)
    return dataclasses.replace(runs, details=details)


def _without_sweep(details: str) -> str:
    return details_key(replace(details_of(details), sweep=None)) if '"sweep"' in details else details


def adopt_attachments(store: Store, name: str, copies: RunTable, content_of: Callable[[str], bytes]) -> int:
    """Held runs gain the attachments that their copies were given since. Those that they have stay.

    `content_of` gives an attachment by its digest. Returns how many runs gained one.
    """
    copies = copies.take(np.flatnonzero(copies.details.where(lambda key: bool(attachments_in([key])))))
    held = store.runs_with(name, "id", copies.id)
    gaining = []
    for theirs, ours in zip(*matching(copies.id, held.id), strict=True):
        run, offered = held.run(ours), copies.run(theirs).details.attachments
        if run.status != "running" and (new := offered.keys() - run.details.attachments.keys()):
            added = {key: store.contents.put(content_of(offered[key])) for key in new}
            details = replace(run.details, attachments=run.details.attachments | added)
            gaining.append(replace(run, details=details))
    if gaining:
        store.set_details(name, RunTable.of(gaining))
    return len(gaining)


def _adopt_recipe(store: Store, dataset: Dataset, origin: Origin | None) -> None:
    """An experiment that has no recipe of its own takes the dataset's."""
    name = dataset.experiment.name
    if not dataset.recipe or store.recipe_key(name):
        return
    store.put_recipe(name, dataset.recipe)
    store.put_experiment(replace(store.experiment(name), stand_in=dataset.experiment.stand_in))
    if origin:
        store.put_origin(name, "", origin)


def _in_place_of(held: RunTable, longer: RunTable) -> RunTable:
    """The longer copies of held runs, which stay in their rows and stay excluded if they were."""
    return dataclasses.replace(
        longer, environment=held.environment, version=held.version, excluded=held.excluded
    )


def _check_same_points(name: str, held: RunTable, new: RunTable) -> None:
    theirs, ours = matching(new.uid, held.uid)
    if not len(theirs):
        return
    for parameter in held.parameters.keys() & new.parameters.keys():
        both = Coded.concat([held.parameters[parameter][ours], new.parameters[parameter][theirs]])
        codes, known = both.codes.reshape(2, -1), both.where(lambda value: value is not None).reshape(2, -1)
        differing = np.flatnonzero((codes[0] != codes[1]) & known.all(axis=0))
        if len(differing):
            row = differing[0]
            raise PerfxError(
                f"The point {id_text(held.uid[ours[row]])} has {parameter}={both.at(row)} in {name}, but "
                f"{parameter}={both.at(row + len(ours))} here. Import it under another name with -e NAME."
            )


def _grown(held: RunTable, ours: Ints, new: RunTable, theirs: Ints) -> Ints:
    """Which pairs of `ours` and `theirs` have a new copy that carries on from the held one.

    Copies that contradict each other are refused.
    """
    common = np.minimum(held.counts[ours], new.counts[theirs])
    our_samples, their_samples = spans(held.offsets[ours], common), spans(new.offsets[theirs], common)
    for metric in held.metrics.keys() & new.metrics.keys():
        a, b = held.metrics[metric][our_samples], new.metrics[metric][their_samples]
        differing = np.flatnonzero((a != b) & ~np.isnan(a) & ~np.isnan(b))
        if len(differing):
            sample = differing[0]
            run = id_text(held.id[np.repeat(ours, common)[sample]])
            raise PerfxError(
                f"Two copies of the run {run} disagree: a sample has {metric} {a[sample]} in one, and "
                f"{b[sample]} in the other. Either its sweep was resumed in both, as in two copies of a "
                "store's file, or one was edited. Keep them in two experiments: `perfx import` takes "
                "another name with -e NAME."
            )
    finished = np.isin(held.status[ours], _UNFINISHED) & ~np.isin(new.status[theirs], _UNFINISHED)
    more = new.counts[theirs] - held.counts[ours]
    ours_is_live = held.status[ours] == STATUSES.index("running")
    return np.flatnonzero(((more > 0) | ((more == 0) & finished)) & ~ours_is_live)
