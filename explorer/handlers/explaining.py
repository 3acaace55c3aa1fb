"""What matters, and the choices that all analyses share."""

from functools import partial

from perfx.explorer.app import Explorer
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.workspace import Workspace
from perfx.operations.explain import explain_answer
from perfx.render.plots.request import Request


def cursor_row(workspace: Workspace) -> int:
    """The table row whose environment is analysed."""
    return Request(workspace.sheet, workspace.cursor).row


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


async def explain(app: Explorer) -> None:
    workspace = app.opened
    sheet, row = workspace.sheet, cursor_row(workspace)
    metric, log = "", None
    while True:
        answer = await app.in_thread(partial(explain_answer, sheet, metric, log=log, row=row))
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
                app.plot.choices.update(y=metric, log_y=log)
            return
