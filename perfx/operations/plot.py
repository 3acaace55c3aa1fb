"""Plotting an experiment's rows."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from perfx.core.credentials import Credentials
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import PlotAxes
from perfx.core.files import write_whole
from perfx.operations.handing_on import credentials_of
from perfx.operations.views import ViewOptions, chosen_sheet, uid_in
from perfx.render.plots.figure import Axis, Figure, Panel, Series, Strip, Strips
from perfx.render.plots.registry import KINDS, make_figure
from perfx.render.plots.request import Request
from perfx.storage.store import Store

_DEFAULT_ROWS = 40


@dataclass(frozen=True, kw_only=True)
class PlotOptions:
    """The view supplies the kind and the axes that are not given here."""

    kind: str = ""
    x: str = ""
    y: str = ""
    log_x: bool | None = None
    log_y: bool | None = None
    """None makes an axis logarithmic where its range is wide."""
    uid: str = ""
    """The point to highlight, or to draw in a plot of one point."""
    color: str = ""
    """The dimension that colours a scatter's points."""
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    """A label takes the place of the dimension's name. The unit is added to it."""


@dataclass(frozen=True, repr=False)
class Plot:
    """A finished plot. A notebook shows it as a picture."""

    title: str
    figure: Figure

    def __repr__(self) -> str:
        return f"<perfx plot {self.title!r}>"

    def svg(self) -> str:
        from perfx.render.plots.svg import to_svg

        return to_svg(self.figure, self.title)

    _repr_svg_ = svg

    def save(self, path: str | PathLike[str]) -> None:
        path = Path(path).expanduser()
        if path.suffix.lower() != ".svg":
            raise PerfxError(f"Plots are saved as SVG: name the file {path.stem}.svg.")
        write_whole(path, self.svg().encode())


def plot(store: Store, name: str, options: PlotOptions, view: ViewOptions) -> Plot:
    """The view's `limit` is the number of rows in a box plot. Other plots draw every row."""
    kind = options.kind.lower()
    if kind and kind not in KINDS:
        raise PerfxError(f"No plot is called {kind}. {did_you_mean(kind, KINDS)}")
    room = view.get("limit")
    if room is not None and room < 1:
        raise PerfxError("A plot's limit must be at least 1 row.")
    sheet = chosen_sheet(store, name, view | {"limit": None})
    kind = kind or (sheet.view.plot if sheet.view.plot in KINDS else "variance")
    if options.color and kind != "scatter":
        raise PerfxError(f"Only a scatter is coloured by a dimension, and this is a {kind} plot.")
    cursor = None
    if options.uid:
        cursor = sheet.position(uid_in(store, sheet.table.experiment.name, options.uid))
        if cursor is None:
            raise PerfxError(
                f"The point {options.uid} is not among the rows. Leave out the filter or the grouping."
            )
    saved = sheet.view.axes.get(kind, PlotAxes())
    request = Request(
        sheet,
        cursor,
        options.x or saved.x,
        options.y or saved.y,
        saved.log_x if options.log_x is None else options.log_x,
        saved.log_y if options.log_y is None else options.log_y,
        room or _DEFAULT_ROWS,
        options.color or saved.color,
    )
    drawn = plot_of(store, kind, request)
    panels = [_labelled(panel, options, first=not number) for number, panel in enumerate(drawn.figure.panels)]
    return Plot(options.title or drawn.title, replace(drawn.figure, panels=panels))


def _labelled(panel: Panel, options: PlotOptions, *, first: bool) -> Panel:
    """Later panels share the first one's axis across at most, and show something else up."""

    def named(axis: Axis, label: str) -> Axis:
        return replace(axis, label=label or axis.label)

    if isinstance(panel, Strips):
        if options.y_label:
            raise PerfxError("This plot has no axis up to label. Its one axis runs across.")
        return replace(panel, axis=named(panel.axis, options.x_label)) if first else panel
    return replace(
        panel, x=named(panel.x, options.x_label), y=named(panel.y, options.y_label if first else "")
    )


def plot_of(store: Store, kind: str, request: Request) -> Plot:
    """A plot may be saved and handed on, so its labels hold no credential."""
    sheet = request.sheet
    title = f"{sheet.table.experiment.name} · {KINDS[kind].title} · {sheet.extent}"
    credentials = credentials_of(store, sheet.table.experiment.name)
    return Plot(title, _hidden(make_figure(kind, request), credentials))


def _hidden(part: Any, credentials: Credentials) -> Any:
    """A figure, or a part of one, with the credentials hidden in all its texts."""
    if isinstance(part, Figure | Panel | Axis | Series | Strip):
        return replace(part, **_hidden(asdict(part), credentials))
    if isinstance(part, dict):
        return {key: _hidden(value, credentials) for key, value in part.items()}
    if isinstance(part, list):
        return [_hidden(value, credentials) for value in part]
    return credentials.hide(part) if isinstance(part, str) else part
