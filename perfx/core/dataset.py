"""An experiment with everything that it holds, outside any store."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Ids
from perfx.core.experiment import Annotation, Experiment, View
from perfx.core.recipe import PackedRecipe
from perfx.core.run_table import RunTable
from perfx.core.uid import id_text, ids_from_text, starts_with
from perfx.core.version import Inputs


@dataclass(frozen=True)
class Dataset:
    experiment: Experiment
    runs: RunTable
    recipe: PackedRecipe | None = None
    """The experiment's own, for the points whose version has none."""
    recipes: dict[str, PackedRecipe] = field(default_factory=dict)
    """Those of the experiment's versions, by key."""
    inputs: dict[str, Inputs] = field(default_factory=dict)
    """What each version reads outside its files, by the version's id."""
    attachments: dict[str, bytes] = field(default_factory=dict)
    """What the runs' details refer to, by digest."""

    def with_experiment(self, **fields: object) -> "Dataset":
        """The dataset with these fields of its experiment replaced."""
        return dataclasses.replace(self, experiment=replace(self.experiment, **fields))


def readdressed(experiment: Experiment, old: Ids, new: Ids) -> Experiment:
    """The experiment with the annotations and baselines of the `old` UIDs moved to the `new`.

    Those of any other UID are dropped.
    """

    def with_baseline_moved(view: View) -> View:
        found = np.flatnonzero(starts_with(old, view.baseline))
        if not len(found):
            return replace(view, baseline="")
        return replace(view, baseline=id_text(new[found[0]]))

    noted = np.isin(old, ids_from_text(list(experiment.annotations)))
    moves = dict(zip(map(id_text, old[noted]), map(id_text, new[noted]), strict=True))
    annotations = ((moves[uid], note) for uid, note in experiment.annotations.items() if uid in moves)
    views = {title: with_baseline_moved(view) for title, view in experiment.views.items()}
    return replace(experiment, views=views, annotations=joined_annotations(annotations))


def joined_annotations(annotations: Iterable[tuple[str, Annotation]]) -> dict[str, Annotation]:
    """One annotation per UID, with all the tags and notes that were given for it."""
    joined: dict[str, Annotation] = {}
    for uid, new in annotations:
        old = joined.get(uid, Annotation())
        joined[uid] = Annotation(tuple(dict.fromkeys(old.tags + new.tags)), both_texts(old.note, new.note))
    return joined


def both_texts(ours: str, theirs: str) -> str:
    """The two as paragraphs, unless one holds the other."""
    if theirs in ours:
        return ours
    if ours in theirs:
        return theirs
    return f"{ours}\n\n{theirs}"
