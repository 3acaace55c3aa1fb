"""A series beside its fitted law, and its efficiency."""

from collections.abc import Sequence

import numpy as np

from perfx.analyses.scaling.curves import Curve, Scaling, scaling_of
from perfx.analyses.scaling.laws import Prediction
from perfx.core.units import FRACTION
from perfx.render.plots.figure import SERIES_COLOURS, Axis, Chart, Figure, Panel, Series
from perfx.render.plots.request import Request, captioned
from perfx.tables.series import is_resource

_FORESEEN = 2
"""How many times the largest measured x the law is drawn to."""


def law(request: Request) -> Figure:
    """Draw the law of the cursor's series."""
    scaling = scaling_of(
        request.sheet, [request.x] if request.x else [], request.y, first=request.row, limit=1
    )
    return law_figure(scaling, scaling.curves[0], log_x=request.log_x, log_y=request.log_y)


def law_figure(
    scaling: Scaling,
    curve: Curve,
    predictions: Sequence[Prediction] = (),
    *,
    log_x: bool | None = None,
    log_y: bool | None = None,
) -> Figure:
    """Draw along the first axis, with a line for each of a few settings of the others."""
    xs, x = curve.points[:, 0], scaling.axes[0]
    settings, line = np.unique(curve.points[:, 1:], axis=0, return_inverse=True)
    drawn = np.unique(np.linspace(0, len(settings) - 1, len(SERIES_COLOURS)).astype(int))
    along = np.geomspace(xs.min(), max([xs.max() * _FORESEEN, *(p.at[0] for p in predictions)]), 48)
    values, efficiencies = [], []
    for number, colour in zip(drawn, SERIES_COLOURS, strict=False):
        here, setting = line.ravel() == number, settings[number]
        label = " ".join(f"{a.name}={value:g}" for a, value in zip(scaling.axes[1:], setting, strict=True))
        if curve.model:
            fitted = curve.model.values(np.column_stack([along, np.tile(setting, (len(along), 1))]))
            values.append(
                Series(along, fitted, "guide", "" if label else "law", colour if label else "faint")
            )
        values.append(Series(xs[here], curve.values[here], "dots", label or "measured", colour))
        efficiencies.append(Series(xs[here], curve.efficiency[here], "line", "", colour))
    for p in predictions:
        if np.isfinite(p.high):
            values.append(Series(np.full(2, p.at[0]), np.array([p.low, p.high]), "guide", "", "cursor"))
        values.append(Series(np.array([p.at[0]]), np.array([p.value]), "marks", "predicted", "cursor"))
    wide = bool(xs.max() >= xs.min() * 8)
    across = Axis(x.name, x.unit, wide if log_x is None else log_x)
    up = Axis(scaling.metric.name, scaling.metric.unit, wide if log_y is None else log_y, from_zero=True)
    panels: list[Panel] = [Chart(across, up, values)]
    if is_resource(x.name) or scaling.weak:
        panels.append(Chart(across, Axis("efficiency", FRACTION, from_zero=True), efficiencies))
    law_text = f"{scaling.metric.name} = {curve.model.laws[0].formula}" if curve.model else curve.reason
    version = f"version {scaling.version}" if scaling.version else ""
    return Figure(panels, captioned(law_text, scaling.label(curve), version))
