"""Which columns a table shows unless told otherwise, and which fold into one line."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from perfx.core.columns import Coded, Column, Value, values_of
from perfx.tables.table import MACHINE, Table

_ROLE_ORDER = ("metric", "parameter", "counter", "environment")
_ALWAYS_SHOWN = ("binary_size", "cpu_freq")
_MOST_LEADING_PARAMETERS = 3  # More would push the time off a narrow screen.


class Layout(NamedTuple):
    columns: list[str]
    folded: dict[str, Value]
    """The dimensions that are equal in every row (stand-ins aside), with their values."""
    blank: list[str]
    """The dimensions that are unknown or zero in every row."""


_layouts: WeakKeyDictionary[Table, Layout] = WeakKeyDictionary()


def default_layout(table: Table) -> Layout:
    if table not in _layouts:
        _layouts[table] = _lay_out(table)
    return _layouts[table]


def varying_parameters(table: Table) -> list[str]:
    shown = default_layout(table).columns
    return [name for name in table.experiment.parameter_names if name in shown]


def _lay_out(table: Table) -> Layout:
    if not len(table):
        return Layout(list(table.dimensions), {}, [])
    everything = np.arange(len(table), dtype=np.int32)
    own = everything[~table.rows.stand_in] if 0 < table.rows.stand_in.sum() < len(table) else everything
    labels = table.telling_facts
    results = [table.main_metric, "change", f"{table.main_metric}_rel"]
    shown, folded, blank = [], {}, []
    for name, dimension in table.dimensions.items():
        if name == MACHINE and name in table.facts and name not in labels:
            continue
        rows = everything if dimension.measured or name in (*labels, "status") else own
        # A few rows settle most columns.
        few = rows[:: len(rows) // 50 + 1]
        same = _is_constant(table.take(name, few)) and _is_constant(table.take(name, rows))
        value = values_of(table.take(name, rows[:1]))[0]
        is_empty = value in (None, "") or (dimension.measured and value == 0 and name not in results)
        is_needed = name in ("uid", *results, *_ALWAYS_SHOWN, *labels)
        if same and is_empty and name != table.main_metric:
            blank.append(name)
        elif not same or is_needed or (dimension.measured and len(rows) == 1):
            shown.append(name)
        elif name != "status":
            folded[name] = value
        elif value != "ok":
            shown.append(name)

    parameters = [name for name in table.experiment.parameter_names if name in shown]
    lead = [
        "uid",
        *(parameters if len(parameters) <= _MOST_LEADING_PARAMETERS else []),
        *results,
        table.version_column,
        *labels,
        "status",
        "tags",
        *_ALWAYS_SHOWN,
        *parameters,
    ]
    rest = sorted(shown, key=lambda name: _ROLE_ORDER.index(table.dimension(name).role))
    return Layout([name for name in dict.fromkeys([*lead, *rest]) if name in shown], folded, blank)


def _is_constant(column: Column) -> bool:
    values = column.codes if isinstance(column, Coded) else column
    return bool((values == values[0]).all() or (values != values).all())
