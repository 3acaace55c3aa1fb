"""A counter model's predictions against the measurements."""

import numpy as np

from perfx.analyses.counters.using import apply
from perfx.core.columns import Floats
from perfx.core.errors import PerfxError
from perfx.core.formula import Formula
from perfx.core.units import FRACTION
from perfx.render.plots.figure import Axis, Chart, Figure, Series
from perfx.render.plots.request import Request


def model(request: Request) -> Figure:
    """Draw the model that was saved last, or with `y`, the last one of that target."""
    table = request.table
    target = table.resolve(request.y) if request.y else ""
    saved = [(name, f) for name, f in table.experiment.models.items() if target in ("", f.target)]
    if not saved:
        raise PerfxError("There is no saved model to draw. `perfx model --save` makes one.")
    name, formula = saved[-1]
    applied = apply(formula, table, request.comparable)
    caption = f"{name}, on rows that it may have been trained on; held out, its error was {formula.error:.1%}"
    return fit_figure(formula, applied.actual, applied.predicted, caption)


def fit_figure(formula: Formula, actual: Floats, predicted: Floats, caption: str) -> Figure:
    known = actual > 0
    if not known.any():
        raise PerfxError(f"No row has a measured {formula.target} to set the predictions against.")
    actual, predicted = actual[known], predicted[known]
    ends = np.array([actual.min(), actual.max()])
    across = Axis(f"measured {formula.target}", formula.unit)
    return Figure(
        [
            Chart(
                across,
                Axis("predicted", formula.unit),
                [Series(ends, ends, "guide", "exact", "faint"), Series(actual, predicted, "dots")],
            ),
            Chart(
                across,
                Axis("error", FRACTION),
                [
                    Series(ends, ends * 0, "guide", "", "faint"),
                    Series(actual, predicted / actual - 1, "dots"),
                ],
            ),
        ],
        caption,
    )
