"""Training a counter model on the ticked rows, asking it what if, and applying a saved one."""

from collections.abc import Callable, Sequence
from functools import partial

from perfx.analyses.counters.training import TrainedModel
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.explaining import cursor_row, pick_dimension
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import Form, prompt
from perfx.operations import manage
from perfx.operations import saved_models as models
from perfx.operations.model import applied_answer, train_model, trained_answer
from perfx.render.document import Answer
from perfx.tables.loading import open_sheet

_SET = "Training set: a tag"
_INPUTS = "Inputs, such as l2_*,frequency (empty: counters, frequency, voltage)"
_HOLD_OUT = "Hold out by (empty: the workload, if there is one)"


async def train(app: Explorer) -> None:
    workspace = app.opened
    name, view, row, ticked = workspace.name, workspace.view, cursor_row(workspace), workspace.selected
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
    tag, inputs = texts[_SET] or fields[_SET], [part for part in texts[_INPUTS].split(",") if part.strip()]
    if len(ticked):
        await app.with_store(
            lambda store: manage.annotate(store, name, list(map(id_text, ticked)), tags=[tag])
        )
    app.tell("Training and testing the model…")
    try:
        training = await app.with_store(
            lambda store: train_model(
                open_sheet(store, name, view), target, inputs, texts[_HOLD_OUT], tag=tag, row=row
            )
        )
    finally:
        app.clear_notifications()
    await _show(app, partial(trained_answer, training), training.trained)


async def use(app: Explorer) -> None:
    sheet, saved = app.opened.sheet, await app.with_store(models.all_models)
    if not saved:
        app.tell("There is no saved model. M trains one.")
        return
    choices = [Choice(name, name, f"{one.target}, error {one.error:.1%}") for name, one in saved.items()]
    if name := await app.ask(Picker("Apply a model to these rows", choices)):
        await _show(app, partial(applied_answer, sheet, name, saved[name]))


async def _show(
    app: Explorer, answered: Callable[[Sequence[str]], Answer], trained: TrainedModel | None = None
) -> None:
    name, answer = app.opened.name, await app.in_thread(lambda: answered(()))

    def save(trained: TrainedModel, text: str) -> str:
        models.save_model(app.store, name, text, trained)
        return text

    while key := await app.ask(
        AnswerReader(answer, [("w", "what if"), *([("s", "save")] if trained else [])])
    ):
        if key == "w":
            advice = "Such as frequency=1.2GHz, or l2_misses=-20%"
            answer = await app.ask(prompt("What if", lambda text: answered([text]), advice=advice)) or answer
        elif trained and (saved := await app.ask(prompt("Save the model as", partial(save, trained)))):
            app.tell(f"Saved the model as {saved}.")
