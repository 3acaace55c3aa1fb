"""Choosing the plot and its axes."""

from dataclasses import replace
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.widgets.plot_pane import TABS, PlotPane
from perfx.render.plots.registry import KINDS

_AXES = {"x": "across", "y": "up", "color": "colour"}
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


def step_second(app: Explorer) -> None:
    app.require_experiment()
    panes = [pane for pane in app.screen.query(PlotPane) if pane is not app.plot and pane.size]
    if not panes:
        raise PerfxError("The second plot is not shown. It needs a wide screen.")
    panes[0].step(1)


async def walk(app: Explorer, by: int) -> None:
    app.require_experiment()
    await app.plot.walk(by)


def zoom(app: Explorer) -> None:
    app.screen.toggle_class("zoomed")


async def choose_axis(app: Explorer, axis: str) -> None:
    from perfx.explorer.screens.picker import Choice, Picker

    workspace = app.opened
    if axis == "color":
        show(app, "scatter")
    table, shown = workspace.table, workspace.sheet.columns
    names = sorted((name for name in table.names() if name != "uid"), key=lambda name: name not in shown)
    choices = [Choice("", "Automatic"), *(Choice(name, name, table.dimension(name).label) for name in names)]
    title = f"{TABS[app.plot.kind]}: {_AXES[axis]}"
    if (name := await app.ask(Picker(title, choices, workspace.column_name))) is not None:
        app.plot.choose(**{axis: name})


def next_log(app: Explorer) -> None:
    states, axes = list(_LOGS), app.plot.axes
    now = axes.log_x, axes.log_y
    state = states[(states.index(now) + 1) % len(states) if now in states else 0]
    app.plot.choose(log_x=state[0], log_y=state[1])
    app.clear_notifications()
    app.tell(_LOGS[state])


async def save(app: Explorer) -> None:
    from perfx.explorer.handlers.exporting import ask_new_file
    from perfx.operations.plot import plot_of

    kind, name = app.plot.kind, app.opened.name
    if kind not in KINDS:
        raise PerfxError("This tab is text. Choose a plot with p.")
    request = replace(app.plot.request(), room=60)
    plot = await app.with_store(lambda store: plot_of(store, kind, request), hold_keys=True)
    path: Path | None = await ask_new_file(app, "Save the plot", f"{name}-{kind}.svg", (".svg",))
    if path:
        plot.save(path)
        app.tell(f"Wrote {path}.")
