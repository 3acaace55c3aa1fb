"""Excluding runs, and taking steps back."""

from datetime import datetime

import numpy as np

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.reader import Reader
from perfx.operations import experiments
from perfx.operations import undo as undoing
from perfx.operations.exclude import exclude_runs


async def exclude(app: Explorer) -> None:
    """Exclude the runs that the selected rows show, or the cursor's. If all are excluded, include them."""
    workspace = app.opened
    table, points = workspace.table, workspace.sheet.points
    if len(workspace.selected):
        rows = points[workspace.is_selected(points)]
    else:
        rows = workspace.points_at(workspace.cursor, workspace.cursor + 1)
    if not len(rows):
        raise PerfxError("No chosen row is shown. Escape clears the selection, then the filter.")
    shown = table.rows.shown[rows]
    include = bool(np.all(table.runs.excluded[shown]))
    runs = {app.name_of(workspace): table.runs.id[shown]}
    answer = await app.with_store(lambda store: exclude_runs(store, runs, include=include), hold_keys=True)
    app.tell(" ".join([*answer.messages, "U takes that back."]))
    app.jobs.card.close()  # Its verdict may rest on these runs.
    await app.watcher.look()


async def undo(app: Explorer) -> None:
    """It shows the steps first, since the last one may be weeks old and in another experiment."""
    steps = undoing.list_steps(app.store).data
    if not steps:
        raise PerfxError("There is nothing to undo.")
    choices = [
        Choice(s["step"], s["what"], f"{datetime.fromtimestamp(s['time']):%Y-%m-%d %H:%M}") for s in steps
    ]
    last = next((step["step"] for step in steps if not step["by_undo"]), None)
    if number := await app.ask(Picker("Undo", choices, last)):
        answer = await app.with_store(lambda store: undoing.undo(store, number))
        app.report(answer)
        await app.watcher.look()
        names = answer.data["experiments"]
        if names and not (app.workspace and app.workspace.name in names):
            await app.watcher.open(names[0])


async def purge(app: Explorer) -> None:
    listed = experiments.describe_deletion(app.store, [], purge=True)
    if not listed:
        raise PerfxError("Nothing lies deleted.")
    if await app.ask(Reader("Delete for good?", f"{listed}. This cannot be undone.", [("y", "purge")])):
        app.report(await app.with_store(lambda store: experiments.delete_experiments(store, [], purge=True)))
