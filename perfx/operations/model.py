"""The `model` operation: train a counter model, or use, list or delete saved ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from perfx.analyses.counters.correlation import FEWEST_RANKED_ROWS
from perfx.analyses.counters.training import MOST_TERMS, TooFewRowsError, TrainedModel, train
from perfx.core.columns import Ints, Mask
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.formula import Formula
from perfx.core.text import printable
from perfx.core.uid import ids_from_text
from perfx.operations.model_answers import Training, applied_answer, trained_answer
from perfx.operations.model_ranking import ranking_answer
from perfx.operations.selection import Selection
from perfx.render.document import Answer, Preformatted
from perfx.storage.store import Store
from perfx.tables.scope import Scope, scope_of
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table

_FEWEST_TERMS_ALLOWED, _MOST_TERMS_ALLOWED = 2, 200


@dataclass(frozen=True)
class TrainingOptions:
    target: str = ""
    inputs: tuple[str, ...] = ()
    """Names or globs of columns."""
    hold_out: str = ""
    tag: str = ""
    """The tag of the points to train on. Without one, all matching points are used."""
    terms: int | None = None
    save: str = ""


def model(
    store: Store,
    selection: Selection,
    training: TrainingOptions | None = None,
    *,
    use: str = "",
    listing: bool = False,
    delete: str = "",
    what_if: Sequence[str] = (),
) -> Answer:
    """Train a model, unless a saved one is to be used or deleted, or the saved ones are to be listed."""
    training = training or TrainingOptions()
    if sum(map(bool, (use, listing, delete, training != TrainingOptions()))) > 1:
        raise PerfxError("--use, --list and --delete go neither together nor with the options that train.")
    if delete:
        return _delete_model(store, selection.experiment(store), delete)
    if listing:
        return _list_models(store, selection.experiment(store))
    if use:
        return _use_model(store, selection, use, what_if)
    trained = train_model(store, selection, training)
    if isinstance(trained, Answer):
        if what_if or training.save:
            raise PerfxError(trained.data["reason"])
        return trained
    answer = trained_answer(trained, what_if)
    if training.save:
        answer.messages += save_model(
            store, selection.experiment(store), training.save, trained.trained
        ).messages
    return answer


def train_model(store: Store, selection: Selection, options: TrainingOptions) -> Training | Answer:
    """Train and test a model. The explorer keeps the result, to ask what if without training again.

    Rows too few for a model give an answer that ranks their counters instead.
    """
    terms = MOST_TERMS if options.terms is None else options.terms
    if not _FEWEST_TERMS_ALLOWED <= terms <= _MOST_TERMS_ALLOWED:
        raise PerfxError(
            f"A formula has {_FEWEST_TERMS_ALLOWED} to {_MOST_TERMS_ALLOWED} terms, not {terms}."
        )
    sheet = selection.sheet(store)
    if options.tag:
        tagged = sheet.points[_has_tag(sheet.table, sheet.points, options.tag)]
        scope = scope_of(replace(sheet, points=tagged), options.target, selection.row)
        # An older version comes with a table of its own, to which the tag and the filter apply afresh.
        table = scope.table
        scope = scope._replace(rows=scope.rows[_has_tag(table, scope.rows, options.tag)])
        matching = sheet.points if table is sheet.table else make_sheet(table, sheet.view).points
        same_program = table.rows.program[matching] == table.rows.program[scope.rows[0]]
        others = matching[same_program & ~_has_tag(table, matching, options.tag)]
    else:
        scope, others = scope_of(sheet, options.target, selection.row), sheet.points[:0]
    try:
        trained = train(scope, options.inputs, options.hold_out, terms)
    except TooFewRowsError as few:
        if len(few.scope.rows) < FEWEST_RANKED_ROWS:
            raise
        return ranking_answer(few.scope, options.inputs, str(few))
    return Training(scope.table, trained, scope.version, others)


def _has_tag(table: Table, rows: Ints, tag: str) -> Mask:
    experiment = table.experiment
    uids = [uid for uid, annotation in experiment.annotations.items() if tag in annotation.tags]
    if not uids:
        tags = sorted({known for annotation in experiment.annotations.values() for known in annotation.tags})
        hint = did_you_mean(tag, tags) or "Tag some with `perfx annotate`, or with t in the explorer."
        raise PerfxError(f"No point of {experiment.name} has the tag {tag}. {hint}")
    return np.isin(table.uids[rows], ids_from_text(uids))


def _use_model(store: Store, selection: Selection, name: str, what_if: Sequence[str]) -> Answer:
    formula, sheet = _saved_model(store, selection.experiment(store), name), selection.sheet(store)
    if sheet.table.rows.several_programs:
        scope = scope_of(sheet, row=selection.row, with_failed=True)
    else:
        scope = Scope(sheet.table, formula.target, np.sort(sheet.points), []).less_waits()
    return applied_answer(scope, name, formula, what_if)


def _list_models(store: Store, experiment: str) -> Answer:
    saved = store.experiment(experiment).models.items()
    lines = [f"{name}: {one.target}, error {one.error:.1%}, from {one.trained_on}" for name, one in saved]
    data = [{"name": name, "target": one.target, "error": one.error} for name, one in saved]
    return Answer(blocks=[Preformatted(lines)], data=data)


def save_model(store: Store, experiment: str, name: str, trained: TrainedModel) -> Answer:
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
    return Answer(messages=[f"Saved the model as {name}."])


def _saved_model(store: Store, experiment: str, address: str) -> Formula:
    """`address` is NAME, or EXPERIMENT:NAME for another experiment's."""
    owner, _, name = address.rpartition(":")
    stored = store.experiment(owner or experiment)
    if name not in stored.models:
        hint = (
            did_you_mean(name, stored.models) or "It has none. Write another experiment's as EXPERIMENT:NAME."
        )
        raise PerfxError(f"{stored.name} has no model called {name}. {hint}")
    return stored.models[name]


def _delete_model(store: Store, experiment: str, address: str) -> Answer:
    owner, _, name = address.rpartition(":")
    with store.transaction():
        _saved_model(store, experiment, address)
        stored = store.experiment(owner or experiment)
        store.put_experiment(
            structs.replace(stored, models={n: f for n, f in stored.models.items() if n != name})
        )
    return Answer(messages=[f"Deleted the model {address}."])


def all_models(store: Store) -> dict[str, Formula]:
    """Return the saved models of every experiment, by EXPERIMENT:NAME."""
    return {f"{e}:{name}": one for e in store.names() for name, one in store.experiment(e).models.items()}
