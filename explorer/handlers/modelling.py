"""Training a counter model on the ticked rows, asking it what if, and applying a saved one."""

from collections.abc import Callable, Sequence
from functools import partial

from perfx.core.text import split_names
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.explaining import pick_dimension, selection_of
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import Form, prompt
from perfx.operations.annotate import Changes, annotate_points
from perfx.operations.model import TrainingOptions, all_models, model, save_model, train_model
from perfx.operations.model_answers import Training, trained_answer
from perfx.operations.selection import Selection
from perfx.render.document import Answer
from perfx.storage.store import Store

_SET = "Training set: a tag"
_INPUTS = "Inputs, such as l2_*,frequency (empty: counters, frequency, voltage)"
_HOLD_OUT = "Hold out by (empty: the workload, if there is one)"


async def train(app: Explorer) -> None:
    workspace = app.opened
    name, view, row, ticked = workspace.name, workspace.view, selection_of(workspace).row, workspace.selected
    if not (target := await pick_dimension(app, "Model which metric?", ("metric",), workspace.column_name)):
        return
    taken = {tag for annotation in workspace.experiment.annotations.values() for tag in annotation.tags}
    fresh = next(tag for number in range(1, len(taken) + 2) if (tag := f"set{number}") not in taken)
    advice = (
        f"The {len(ticked):,} selected points get this tag." if len(ticked) else "No tag: all matching rows."
    )
    fields = {_SET: fresh if len(ticked) else "", _INPUTS: "", _HOLD_OUT: ""}
    if not (texts := await app.ask(Form(f"Model {target}", fields, dict, advice))):
        return
    tag, inputs = texts[_SET] or fields[_SET], split_names(texts[_INPUTS])
    if len(ticked):
        await app.with_store(
            lambda store: annotate_points(store, name, list(map(id_text, ticked)), Changes(tags=[tag]))
        )
    app.tell("Training and testing the model…")
    options = TrainingOptions(target, inputs, texts[_HOLD_OUT], tag)
    try:
        # The rows are read again, so that they have the new tag.
        training = await app.with_store(
            lambda store: train_model(store, Selection(name, {"view": view}, row=row), options)
        )
    finally:
        app.clear_notifications()
    if isinstance(training, Answer):
        await app.ask(AnswerReader(training))
    else:
        await _show(app, lambda _, questions: trained_answer(training, questions), training)


async def use(app: Explorer) -> None:
    selection, saved = selection_of(app.opened), await app.with_store(all_models)
    if not saved:
        app.tell("There is no saved model. M trains one.")
        return
    choices = [Choice(name, name, f"{one.target}, error {one.error:.1%}") for name, one in saved.items()]
    if name := await app.ask(Picker("Apply a model to these rows", choices)):
        await _show(app, lambda store, questions: model(store, selection, use=name, what_if=questions))


async def _show(
    app: Explorer, answer_to: Callable[[Store, Sequence[str]], Answer], training: Training | None = None
) -> None:
    """Show a model and answer what-ifs about it. A newly trained one can also be saved."""
    name, answer = app.opened.name, await app.with_store(lambda store: answer_to(store, ()))
    keys = [("w", "what if"), ("s", "save")] if training else [("w", "what if")]
    while key := await app.ask(AnswerReader(answer, keys)):
        if key == "w":
            advice = "Such as frequency=1.2GHz, or l2_misses=-20%"
            question = prompt("What if", lambda text: answer_to(app.store, [text]), advice=advice)
            answer = await app.ask(question) or answer
        elif training:
            save = partial(save_model, app.store, name, trained=training.trained)
            if saved := await app.ask(prompt("Save the model as", save)):
                app.tell(" ".join(saved.messages))
