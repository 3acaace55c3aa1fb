"""The `scale` operation: speed-ups, laws and predictions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from perfx.analyses.scaling.curves import WEAK_EFFICIENCY, WORTHWHILE, Curve, Scaling, scaling_of
from perfx.analyses.scaling.laws import Law, Prediction
from perfx.core.columns import Floats, Value, canonical, values_of
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.units import FRACTION, format_number, format_quantity, parse_quantity
from perfx.operations.selection import Selection, heading
from perfx.render.document import Answer, Block, Grid, Paragraph, notes
from perfx.render.plots.kinds.laws import law_figure
from perfx.storage.store import Store
from perfx.tables.cells import UNKNOWN
from perfx.tables.series import is_resource

_MOST_IN_FULL = 3
_MOST_ROWS = 40
_POOR_FIT = 0.1
_FARTHEST = 1e6
"""How many times beyond the measured range a prediction may be asked for."""


def scale(
    store: Store,
    selection: Selection,
    axes: Sequence[str] = (),
    metric: str = "",
    predict: Sequence[str] = (),
    *,
    weak: bool = False,
    limit: int = 200,
) -> Answer:
    """Tell how up to `limit` series scale. Each of `predict` is like `16384` or `p=64,n=1000`."""
    if limit < 1:
        raise PerfxError(f"The limit is a number of series, so it cannot be {limit}.")
    sheet = selection.sheet(store)
    scaling = scaling_of(sheet, axes, metric, weak=weak, first=selection.row, limit=limit)
    places = [at for text in predict for at in _places(text, scaling)]
    pairs = [(c, [c.model.predict(at) for at in places] if c.model else []) for c in scaling.curves]
    remarks = [*scaling.notes, *dict.fromkeys(c.energy.note for c in scaling.curves if c.energy)]
    name, names = sheet.table.experiment.name, [axis.name for axis in scaling.axes]
    kind = "weak" if weak else "strong"
    subject = f"{scaling.metric.name} against {', '.join(names)}"
    return Answer(
        heading(name, scaling.version, subject, f"{kind} scaling" if _is_parallel(scaling) else ""),
        lambda: [*_blocks(scaling, pairs), *notes([*remarks, *_method(scaling, places)])],
        {
            "experiment": name,
            "version": scaling.version,
            "metric": scaling.metric.name,
            "axes": names,
            "scaling": kind,
            "series": [_curve_data(names, *pair) for pair in pairs],
            "notes": remarks,
        },
    )


def _blocks(scaling: Scaling, pairs: list[tuple[Curve, list[Prediction]]]) -> list[Block]:
    if len(pairs) <= _MOST_IN_FULL:
        return [block for pair in pairs for block in _curve_blocks(scaling, *pair)]
    hint = Paragraph("A filter chooses the series to show in full.", "faint")
    return [_overview(scaling, pairs), *_curve_blocks(scaling, *pairs[0]), hint]


def _is_parallel(scaling: Scaling) -> bool:
    """Whether the first axis looks like a count of processors, by its name or by its effect."""
    return scaling.weak or is_resource(scaling.axes[0].name) or any(c.speedup[-1] > 1 for c in scaling.curves)


def _places(text: str, scaling: Scaling) -> list[tuple[float, ...]]:
    names, parts = [axis.name for axis in scaling.axes], [part.rpartition("=") for part in text.split(",")]
    if len(names) == 1:
        given = [{name.strip() or names[0]: value} for name, _, value in parts]
    else:
        given = [{name.strip() or usual: v for (name, _, v), usual in zip(parts, names, strict=False)}]
    if any(set(values) != set(names) for values in given) or len(parts) != len(given) * len(names):
        raise PerfxError(f"Cannot predict at {text!r}. Write it like {','.join(f'{n}=64' for n in names)}.")
    places = [tuple(parse_quantity(values[a.name], a.unit) for a in scaling.axes) for values in given]
    ratios = np.array(places) / scaling.curves[0].points.max(axis=0)
    if ratios.min() < _FARTHEST**-2 or ratios.max() > _FARTHEST:
        raise PerfxError(
            f"Cannot predict at {text!r}: give values above zero, and nearer to the measured ones."
        )
    return places


def _quantity_text(value: float, unit: str) -> str:
    return format_quantity(value, unit) if math.isfinite(value) else UNKNOWN


def _overview(scaling: Scaling, pairs: list[tuple[Curve, list[Prediction]]]) -> Grid:
    parallel = _is_parallel(scaling) and len(scaling.axes) == 1
    # A reason that all share is given once, with the series that is shown in full.
    one_reason = len({curve.reason for curve, _ in pairs}) == 1
    rows = [
        (
            scaling.label(curve),
            f"{curve.speedup[-1]:.3g}" if parallel else "",
            _quantity_text(curve.limit.x, scaling.axes[0].unit) if curve.limit and parallel else "",
            _prediction_text(predictions[0], scaling.metric) if predictions else "",
            f"{curve.model.laws[0].error:.1%}" if curve.model else "",
            curve.model.laws[0].formula if curve.model else "" if one_reason else curve.reason,
        )
        for curve, predictions in pairs
    ]
    headings = ("series", "speed-up", "pays up to", "prediction", "error", "law")
    return Grid.of(headings, rows, ("speed-up", "pays up to", "error"))


def _curve_blocks(scaling: Scaling, curve: Curve, predictions: list[Prediction]) -> list[Block]:
    blocks: list[Block] = [*notes([scaling.label(curve)], "cursor"), _rows_grid(scaling, curve)]
    if len(curve.uids) > _MOST_ROWS:
        blocks += notes([f"The first {_MOST_ROWS} of {len(curve.uids):,} points."])
    if _is_parallel(scaling) and len(scaling.axes) == 1:
        blocks.append(Paragraph(_limit_text(scaling, curve)))
    if not curve.model:
        return [*blocks, Paragraph(curve.reason, "warning"), law_figure(scaling, curve)]
    for prediction in predictions:
        at = ", ".join(
            f"{a.name} {_quantity_text(v, a.unit)}" for a, v in zip(scaling.axes, prediction.at, strict=True)
        )
        beyond = max(np.array(prediction.at) / curve.points.max(axis=0))
        far = f", {beyond:.3g} times beyond the measured points" if beyond > 1 else ""
        blocks.append(Paragraph(f"At {at}{far}: {_prediction_text(prediction, scaling.metric)}."))
    laws = curve.model.laws
    rows = [
        (
            "★" if law is laws[0] else "",
            law.name,
            f"{law.error:.1%}",
            law.formula,
            _figures(scaling, curve, law),
        )
        for law in laws
    ]
    blocks.append(Grid.of(("", "law", "error", f"{scaling.metric.name} =", ""), rows, ["error"]))
    if laws[0].error > _POOR_FIT:
        blocks.append(Paragraph("Even this law fits poorly, so treat it as a sketch.", "warning"))
    return [*blocks, law_figure(scaling, curve, predictions)]


def _rows_grid(scaling: Scaling, curve: Curve) -> Grid:
    def texts(values: Floats, unit: str) -> list[str]:
        return [_quantity_text(value, unit) for value in values[:_MOST_ROWS].tolist()]

    columns = {a.name: texts(values, a.unit) for a, values in zip(scaling.axes, curve.points.T, strict=True)}
    columns[scaling.metric.name] = texts(curve.values, scaling.metric.unit)
    if _is_parallel(scaling):
        columns["speed-up"] = [
            f"{v:.2f}" if math.isfinite(v) else UNKNOWN for v in curve.speedup[:_MOST_ROWS]
        ]
        columns["efficiency"] = texts(curve.efficiency, FRACTION)
        columns["serial fraction"] = texts(curve.serial_fraction, FRACTION)
    if curve.energy:
        columns["energy per node" if curve.energy.per_node else "energy"] = texts(curve.energy.joules, "J")
        columns["job's energy"] = [f"×{ratio:.2f}" for ratio in curve.energy.relative[:_MOST_ROWS]]
    return Grid.of(list(columns), zip(*columns.values(), strict=True), columns)


def _limit_text(scaling: Scaling, curve: Curve) -> str:
    x = scaling.axes[0]
    if not curve.limit:
        return f"Raising {x.name} still pays at {_quantity_text(curve.points[-1, 0], x.unit)}."
    if scaling.weak:
        when = f"efficiency falls below {WEAK_EFFICIENCY:.0%}"
    else:
        when = f"a doubling saves less than {WORTHWHILE:.0%}"
    source = "" if curve.limit.measured else ", if the law holds beyond the measured points"
    limit = _quantity_text(curve.limit.x, x.unit)
    if curve.limit.x == curve.points[0, 0]:
        return f"Raising {x.name} does not pay: from {limit} on, {when}."
    return f"Raising {x.name} stops paying at {limit}{source}: after that, {when}."


def _prediction_text(prediction: Prediction, metric: Dimension) -> str:
    if math.isnan(prediction.value):
        return "no prediction, since the law falls below zero"
    value, low, high = (
        _quantity_text(number, metric.unit) for number in (prediction.value, prediction.low, prediction.high)
    )
    return f"{value} ({low} to {high})" if math.isfinite(prediction.high) else f"{value} ({low} or more)"


def _figures(scaling: Scaling, curve: Curve, law: Law) -> str:
    """A law's own figures are against one processor, but the rows above it are against the first row."""
    figures, first = law.figures, float(curve.points[0, 0])
    start = 1.0
    if first != 1 and "serial_fraction" in figures and not scaling.weak:
        serial = figures["serial_fraction"]
        serial /= serial + (1 - serial) / first
        figures, start = {"serial_fraction": serial}, first
        if serial:
            figures["speedup_limit"] = 1 / serial
    parts = [
        f"serial fraction {format_number(value * 100, 3)}%"
        if name == "serial_fraction"
        else f"{name.replace('_', ' ')} {format_number(value, 3)}"
        for name, value in figures.items()
    ]
    if first != 1 and parts:
        parts.append(f"against {scaling.axes[0].name}={format_number(start)}")
    return ", ".join(parts)


def _method(scaling: Scaling, places: list[tuple[float, ...]]) -> list[str]:
    remarks = []
    if _is_parallel(scaling):
        formula = "Gustafson's" if scaling.weak else "Karp and Flatt's"
        remarks.append(f"Speed-up, efficiency and serial fraction ({formula}) are against the first row.")
    if any(curve.model for curve in scaling.curves):
        remarks.append(
            "error: the mean relative error of points left out one at a time. Laws are in base units, and "
            "the chosen one weighs that error against simplicity."
        )
    if places:
        remarks.append("Brackets hold 95% intervals, over all the laws that the points allow.")
    return remarks


def _curve_data(names: list[str], curve: Curve, predictions: list[Prediction]) -> dict[str, Any]:
    columns: dict[str, list[Value]] = {
        "uid": values_of(curve.uids),
        "x": list(map(canonical, curve.points[:, 0].tolist())),
        "value": values_of(curve.values),
        "speedup": values_of(curve.speedup),
        "efficiency": values_of(curve.efficiency),
        "serial_fraction": values_of(curve.serial_fraction),
    }
    if curve.energy:
        columns["energy_per_node" if curve.energy.per_node else "energy"] = values_of(curve.energy.joules)
        columns["relative_energy"] = values_of(curve.energy.relative)

    def place(at: Sequence[float]) -> dict[str, Value]:
        return dict(zip(names, map(canonical, at), strict=True))

    rows = [
        dict(zip(columns, values, strict=True)) | ({"at": place(at)} if len(names) > 1 else {})
        for at, *values in zip(curve.points.tolist(), *columns.values(), strict=True)
    ]
    laws = curve.model.laws if curve.model else []
    asked = [
        {"at": place(p.at), **dict(zip(p._fields[1:], values_of(np.array(p[1:])), strict=True))}
        for p in predictions
    ]
    return {
        "parameters": curve.parameters,
        "host": curve.host,
        "version": curve.version,
        "rows": rows,
        "model": laws[0].formula if laws else None,
        "laws": [
            {"name": law.name, "formula": law.formula, "error": law.error, **law.figures} for law in laws
        ],
        "reason": curve.reason or None,
        "prediction": asked[0]["value"] if asked else None,
        "predictions": asked,
        "stops_paying": curve.limit and {"x": canonical(curve.limit.x), "measured": curve.limit.measured},
    }
