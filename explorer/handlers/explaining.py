"""What matters, and the choices that all analyses share."""

from functools import partial

from perfx.explorer.app import Explorer
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.workspace import Workspace
from perfx.operations.selection import Selection
from perfx.render.document import Answer
from perfx.render.plots.request import Request
from perfx.storage.store import Store


def selection_of(workspace: Workspace) -> Selection:
    """Select the shown rows, in the cursor's environment and version."""
    return Selection.of(workspace.sheet, Request(workspace.sheet, workspace.cursor).row)


async def pick_dimension(app: Explorer, title: str, roles: tuple[str, ...], start: str = "") -> str | None:
    table = app.opened.table
    choices = [
        Choice(name, name, dimension.label)
        for role in roles
        for name, dimension in table.dimensions.items()
        if dimension.role == role and name != "uid"
    ]
    name: str | None = await app.ask(Picker(title, choices, start))
    return name


def _explain(selection: Selection, metric: str, log: bool | None, store: Store) -> Answer:
    # This imports scipy, so it happens in the thread and only for this analysis.
    from perfx.operations.explain import explain

    return explain(store, selection, metric, log=log)


async def explain(app: Explorer) -> None:
    workspace = app.opened
    selection = selection_of(workspace)
    metric, log = "", None
    while True:
        answer = await app.with_store(partial(_explain, selection, metric, log))
        was_log = answer.data["scale"] == "log"
        keys = [("m", "metric"), ("L", "linear scale" if was_log else "log scale"), ("p", "keep as the plot")]
        key = await app.ask(AnswerReader(answer, keys))
        if key == "m":
            metric = await pick_dimension(app, "Explain", ("metric", "counter"), metric) or metric
        elif key == "L":
            log = False if was_log else None
        else:
            if key == "p":
                workspace.show_plot("effects")
                app.plot.choose(y=metric, log_y=log)
            return
