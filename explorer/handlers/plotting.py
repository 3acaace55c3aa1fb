"""Choosing the plot and its axes."""

from dataclasses import replace
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.widgets.plot_pane import TABS
from perfx.render.plots.registry import KINDS

_LOGS = {
    (None, None): "Axes: automatic",
    (True, True): "Axes: both logarithmic",
    (True, False): "Axes: logarithmic across",
    (False, True): "Axes: logarithmic up",
    (False, False): "Axes: linear",
}


def show(app: Explorer, kind: str) -> None:
    app.opened.show_plot(kind)


def step(app: Explorer, by: int) -> None:
    app.require_experiment()
    app.plot.step(by)


def zoom(app: Explorer) -> None:
    app.screen.toggle_class("zoomed")


async def choose_axis(app: Explorer, axis: str) -> None:
    from perfx.explorer.screens.picker import Choice, Picker

    workspace = app.opened
    table, shown = workspace.table, workspace.sheet.columns
    names = sorted((name for name in table.names() if name != "uid"), key=lambda name: name not in shown)
    choices = [Choice("", "Automatic"), *(Choice(name, name, table.dimension(name).label) for name in names)]
    title = f"{TABS[app.plot.kind]}: {'across' if axis == 'x' else 'up'}"
    if (name := await app.ask(Picker(title, choices, workspace.column_name))) is not None:
        app.plot.choices[axis] = name


def next_log(app: Explorer) -> None:
    states, choices = list(_LOGS), app.plot.choices
    state = states[(states.index((choices.get("log_x"), choices.get("log_y"))) + 1) % len(states)]
    choices["log_x"], choices["log_y"] = state
    app.clear_notifications()
    app.tell(_LOGS[state])


async def save(app: Explorer) -> None:
    from perfx.explorer.handlers.exporting import ask_new_file
    from perfx.operations.plot import plot_of

    kind, name = app.plot.kind, app.opened.name
    if kind not in KINDS:
        raise PerfxError("This tab is text. Choose a plot with p.")
    plot = plot_of(app.store, kind, replace(app.plot.request(), room=60))
    path: Path | None = await ask_new_file(app, "Save the plot", f"{name}-{kind}.svg", (".svg",))
    if path:
        plot.save(path)
        app.tell(f"Wrote {path}.")
