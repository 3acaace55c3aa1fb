"""Training sets and saved counter models. A training set is the points that have one tag."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from perfx.analyses.counters.training import TrainedModel
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.formula import Formula
from perfx.core.text import printable
from perfx.core.uid import ids_from_text
from perfx.storage.store import Store
from perfx.tables.sheet import Sheet


def split_by_tag(sheet: Sheet, tag: str) -> tuple[Sheet, Sheet]:
    """The matching points that have the tag, and those that do not."""
    experiment = sheet.table.experiment
    uids = [uid for uid, annotation in experiment.annotations.items() if tag in annotation.tags]
    if not uids:
        tags = sorted({known for annotation in experiment.annotations.values() for known in annotation.tags})
        hint = did_you_mean(tag, tags) or "Tag some with `perfx annotate`, or with t in the explorer."
        raise PerfxError(f"No point of {experiment.name} has the tag {tag}. {hint}")
    tagged = np.isin(sheet.table.uids[sheet.points], ids_from_text(uids))
    return replace(sheet, points=sheet.points[tagged]), replace(sheet, points=sheet.points[~tagged])


def save_model(store: Store, experiment: str, name: str, trained: TrainedModel) -> None:
    if not name.strip() or ":" in name or printable(name) != name:
        raise PerfxError(f"{name!r} cannot name a model: use printable characters, and no colon.")
    if not trained.confident:
        raise PerfxError(
            f"The model is not saved: its error of {trained.formula.error:.1%} is not clearly below the "
            f"{trained.baseline_error:.1%} of predicting the mean. Add rows, or other inputs."
        )
    with store.transaction():
        stored = store.experiment(experiment)
        if name in stored.models:
            raise PerfxError(
                f"{experiment} already has a model called {name}. Delete it, or pick another name."
            )
        store.put_experiment(structs.replace(stored, models={**stored.models, name: trained.formula}))


def saved_model(store: Store, experiment: str, address: str) -> Formula:
    """`address` is NAME, or EXPERIMENT:NAME for another experiment's."""
    owner, _, name = address.rpartition(":")
    stored = store.experiment(owner or experiment)
    if name not in stored.models:
        hint = (
            did_you_mean(name, stored.models) or "It has none. Write another experiment's as EXPERIMENT:NAME."
        )
        raise PerfxError(f"{stored.name} has no model called {name}. {hint}")
    return stored.models[name]


def delete_model(store: Store, experiment: str, address: str) -> None:
    owner, _, name = address.rpartition(":")
    with store.transaction():
        saved_model(store, experiment, address)
        stored = store.experiment(owner or experiment)
        store.put_experiment(
            structs.replace(stored, models={n: f for n, f in stored.models.items() if n != name})
        )


def all_models(store: Store) -> dict[str, Formula]:
    """By EXPERIMENT:NAME."""
    return {f"{e}:{name}": one for e in store.names() for name, one in store.experiment(e).models.items()}
