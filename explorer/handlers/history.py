"""The steps of the shown points over their versions."""

from functools import partial

from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.explaining import pick_dimension, selection_of
from perfx.explorer.handlers.moving import go_to
from perfx.explorer.handlers.running import start
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.steps import StepChoice, StepsOverview
from perfx.operations.history import HistoryOptions, history
from perfx.storage.address import Address


async def overview(app: Explorer) -> None:
    workspace = app.opened
    selection, metric = selection_of(workspace), ""
    uid = id_text(workspace.table.uids[selection.row or 0])
    while True:
        found = await app.with_store(
            partial(history, selection=selection, options=HistoryOptions(metric=metric))
        )
        choice: StepChoice | None = None
        if found.steps:
            choice = await app.ask(StepsOverview(found, uid))
            if not choice or choice.action != "metric":
                break
        elif not await app.ask(AnswerReader(found, [("m", "metric")])):
            return
        metric = (
            await pick_dimension(app, "Steps in", ("metric", "counter"), found.timelines.metric.name)
            or metric
        )
    if choice and choice.action == "bisect":
        await start(app, partial(found.bisection, choice.step))
    elif choice:
        await go_to(app, Address(workspace.name, choice.step.timeline.uid))
        if (positions := (workspace.sheet.rows == choice.step.timeline.row)).any():
            workspace.cursor = int(positions.argmax())
        workspace.show_plot("history")
        app.plot.choose(y=metric)
