"""Which kinds of plot apply to a sheet, and which suit it best."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from perfx.core.columns import numbers_of
from perfx.tables.layout import default_layout, varying_parameters
from perfx.tables.series import is_resource
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_TRADED = ("binary_size", "energy")
"""Other metrics mostly rise and fall with the time, so they are no trade-off."""
_TELLING = 40
_MANY_POINTS = 200
_SLOW_TO_EXPLAIN = 20_000
_MANY_VERSIONS = 4
_FEWEST_FOR_EFFECTS = 4
_FEWEST_FOR_HISTOGRAM = 5
_LOOKED_AT = 2000
"""So many rows settle the question, which must cost nothing beside the first screen."""

_known: WeakKeyDictionary[Table, dict[str, int]] = WeakKeyDictionary()


def suitable_kinds(sheet: Sheet) -> list[str]:
    """Return the kinds that have something to show, the most telling first.

    The answer depends on the table alone, so the plot keeps still while a filter is typed.
    """
    return list(_ranked(sheet.table))


def telling_kinds(sheet: Sheet) -> list[str]:
    """Return the kinds that suit the data, and do not merely apply, the most telling first."""
    return [kind for kind, score in _ranked(sheet.table).items() if score >= _TELLING]


def _ranked(table: Table) -> dict[str, int]:
    if table not in _known:
        scores = _scores(table) if table.main_metric and len(table) else {}
        _known[table] = {
            kind: scores[kind] for kind in sorted(scores, key=lambda k: -scores[k]) if scores[kind]
        }
    return _known[table]


def _scores(table: Table) -> dict[str, int]:
    """Rate each kind. Zero means that it does not apply, and 100 that nothing says more."""
    shown, metric, runs = default_layout(table).columns, table.main_metric, table.runs
    varying = [name for name in varying_parameters(table) if name in runs.parameters]
    levels = {name: len(runs.parameters[name].levels) for name in varying}
    numeric = [name for name in varying if runs.parameters[name].is_numeric]
    points, many = table.point_count, table.point_count > _MANY_POINTS
    is_grid = math.prod(levels.values()) <= points * 1.5
    sampled = table.has_spread(metric)
    most_samples = int(runs.counts[:: len(runs) // _LOOKED_AT + 1].max()) if metric in runs.metrics else 0
    rivals = [
        name for name in shown if name != metric and table.has_spread(name) and table.dimension(name).better
    ]
    few = np.arange(0, len(table), len(table) // _LOOKED_AT + 1)
    scores = dict.fromkeys(("scatter", "scaling", "heatmap", "effects", "variance", "histogram", "order"), 0)
    if points > 1 and (rivals or varying):
        traded = [numbers_of(table.take(name, few)) for name in _TRADED if name in rivals]
        scores["scatter"] = 70 if any(len(np.unique(values[values > 0])) > 2 for values in traded) else 25
    if numeric:
        swept = is_grid and len(varying) <= 3 and max(levels[name] for name in numeric) >= 3
        scores["scaling"] = 90 if any(map(is_resource, numeric)) else 75 if swept else 15
    if len(varying) > 1:
        scores["heatmap"] = 65 if is_grid and len(varying) == 2 else 45 if many else 20
    if varying and points >= _FEWEST_FOR_EFFECTS:
        scores["effects"] = 8 if points > _SLOW_TO_EXPLAIN else 60 if len(varying) > 2 else 30
    if sampled:
        scores["variance"] = 18 if most_samples < 2 else 35 if many else 68
    if points >= _FEWEST_FOR_HISTOGRAM or most_samples >= _FEWEST_FOR_HISTOGRAM:
        scores["histogram"] = 80 if many else 28
    if sampled and most_samples > 2:
        scores["order"] = 10
    if sampled and not table.rows.one_run_each:
        scores["history"] = 100 if len(table.experiment.versions) >= _MANY_VERSIONS else 12
    elif sampled and len(table) > points:
        scores["history"] = 12
    started = runs.started[:_LOOKED_AT]
    if sampled and points > 2 and np.nanmax(started, initial=-np.inf) > np.nanmin(started, initial=np.inf):
        one_by_one = len(np.unique(started)) * 2 > len(started)
        scores["search"] = 72 if one_by_one and not is_grid and len(varying) > 3 else 5
    return scores
