"""What matters: each parameter's shares of variance, and the metric at each of its values."""

import math

import numpy as np

from perfx.analyses.effects.explanation import Effect, Explanation, explanation_of
from perfx.core.columns import Value, as_text
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.units import FRACTION, format_number, format_quantity
from perfx.render.plots.figure import Axis, Figure, Strip, Strips
from perfx.render.plots.request import Request, captioned
from perfx.tables.scope import scope_of

_NO_SAMPLES = np.zeros(0)
_MOST_LEVELS = 12


def effects(request: Request) -> Figure:
    """Draw each parameter's share, or with `x`, the metric at each value of that parameter."""
    scope = scope_of(request.sheet, request.y, request.row)
    explanation = explanation_of(scope, log=request.log_y)
    # The analysis may take an older version than the cursor's, if that has too few points.
    taken = request.scope
    if len(request.table.runs.version.levels) > 1 and scope.version:
        taken = f"only {scope.table.where_measured(int(scope.rows[0]))}, version {scope.version}"
    if not request.x:
        return _with_levels(share_figure(explanation, request.room, taken), explanation, request.room)
    named = {
        name.lower(): effect for effect in explanation.effects for name in (*effect.followers, effect.name)
    }
    if request.x.lower() not in named:
        names = [effect.name for effect in explanation.effects]
        raise PerfxError(f"{request.x} is no parameter that varies. {did_you_mean(request.x, names)}")
    return level_figure(explanation, [named[request.x.lower()]], request.room, taken)


def _with_levels(shares: Figure, explanation: Explanation, room: int) -> Figure:
    """Use the lines that the shares leave for the metric at each value of the strongest parameters."""
    room -= len(explanation.effects) + 2
    shown = []
    for effect in explanation.effects:
        if effect.clear and len(effect.levels) <= room:
            shown.append(effect)
            room -= len(effect.levels)
    if not shown:
        return shares
    levels = level_figure(explanation, shown, max(len(effect.levels) for effect in shown))
    return Figure([*shares.panels, *levels.panels], captioned(shares.caption, f"below: {levels.caption}"))


def share_figure(explanation: Explanation, room: int, scope: str = "") -> Figure:
    strips = [
        Strip(
            effect.name,
            effect.main.value,
            _NO_SAMPLES,
            f"{effect.main.value:5.1%}  total {effect.total.value:5.1%}  " + _best_text(effect),
            "0" if effect.clear else "faint",
            (0, effect.total.value),
        )
        for effect in explanation.effects[:room]
    ]
    caption = captioned(
        f"share of the variance of {metric_text(explanation)}",
        "solid: alone, shaded: in total",
        f"{len(strips)} of {len(explanation.effects)}" if len(strips) < len(explanation.effects) else "",
        scope,
    )
    return Figure([Strips(Axis("share", FRACTION, from_zero=True), strips, bars=True)], caption)


def _best_text(effect: Effect) -> str:
    if not effect.clear:
        return "unclear"
    if effect.best is None:
        return ""
    if effect.at_best_point is None:
        return f"best on average {level_text(effect.best)}"
    # Where parameters interact, the value that is best on average can be far from the best point's.
    return f"best {level_text(effect.at_best_point)}"


def level_figure(
    explanation: Explanation, shown: list[Effect], room: int = _MOST_LEVELS, scope: str = ""
) -> Figure:
    strips = []
    for effect in shown:
        step = math.ceil(len(effect.levels) / room)
        for place, (level, value) in enumerate(zip(effect.levels, effect.typical.tolist(), strict=True)):
            best, text = effect.best is not None and level == effect.best, level_text(level)
            if best or place % step == 0:
                label = text if text.startswith("-") and isinstance(level, str) else f"{effect.name} {text}"
                value_text = format_quantity(value, explanation.metric.unit)
                if best:
                    value_text += " best on average"
                strips.append(Strip(label, value, _NO_SAMPLES, value_text, "good" if best else "0"))
    axis = Axis(explanation.metric.name, explanation.metric.unit, from_zero=True)
    mean = "geometric mean" if explanation.log else "mean"
    caption = f"{mean} {axis.label} at each value, other parameters mixed alike"
    return Figure([Strips(axis, strips, bars=True)], captioned(caption, scope))


def metric_text(explanation: Explanation) -> str:
    return f"log {explanation.metric.name}" if explanation.log else explanation.metric.name


def level_text(level: Value) -> str:
    return format_number(level) if isinstance(level, float) else as_text(level) or "–"
