"""Saved views."""

from functools import partial

from perfx.core.experiment import View
from perfx.explorer.app import Explorer
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import prompt
from perfx.operations.views import delete_view, save_view


def _about(view: View) -> str:
    return " · ".join(filter(None, (", ".join(view.columns), view.where, view.plot)))


async def choose(app: Explorer) -> None:
    workspace = app.opened
    views = workspace.experiment.views
    choices = [
        *(Choice(view, title, _about(view)) for title, view in views.items()),
        Choice(View(), "Everything", "every dimension that varies, with no filter"),
        Choice("save", "Save this view…", "it travels in bundles"),
        *([Choice("delete", "Delete a view…")] if views else []),
    ]
    answer = await app.ask(Picker("Views", choices, workspace.view))
    if isinstance(answer, View):
        app.opened.show(answer, to_top=True)
        app.opened.trail.clear()
    elif answer == "save":
        advice = "The view called basic opens first. A view of the same name is replaced."
        await app.ask(prompt("Save the view as", partial(_save, app), advice=advice))
    elif answer and (
        title := await app.ask(Picker("Delete a view", [Choice(t, t, _about(v)) for t, v in views.items()]))
    ):
        delete_view(app.store, app.name_of(workspace), title)
    await app.watcher.look()


def _save(app: Explorer, title: str) -> None:
    save_view(app.store, app.name_of(app.opened), title, app.opened.view)
