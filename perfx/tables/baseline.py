"""Columns that show each metric as a change against a baseline point."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from perfx.core.columns import Floats, Ints, coded, combine
from perfx.core.dimension import Dimension, free_name
from perfx.core.errors import PerfxError
from perfx.core.units import FRACTION
from perfx.tables.change import ratios

if TYPE_CHECKING:
    from perfx.tables.table import Table


def add_relative_columns(table: "Table", baseline: str) -> list[int]:
    """Add a column for each metric that has a direction, and return the rows that they refer to.

    A row is set against the baseline of its own environment, program and workload, if there is one.
    """
    own = table.find(baseline)
    if len(np.unique(table.uids[own])) != 1:
        raise PerfxError(f"The baseline {baseline} must be the UID of one point of {table.experiment.name}.")
    bases = _with_same_setting(table, own)
    bases = bases[np.argsort(table.cohort[bases], kind="stable")]
    for metric in table.experiment.dimensions:
        if metric.role == "metric" and metric.better:
            name = free_name(f"{metric.name}_rel", table.names())
            dimension = Dimension(name, "metric", FRACTION, metric.better, note=f"Against {baseline}.")
            table.add(dimension, partial(_relative, table, bases, metric.name))
    return sorted(bases.tolist())


def _relative(table: "Table", bases: Ints, metric: str, rows: Ints | None) -> Floats:
    """`bases` are in the order of their cohorts. Times are less their waits for a core, as in any change."""
    table = table.less_waits()
    cohort = table.cohort if rows is None else table.cohort[rows]
    place = np.searchsorted(table.cohort[bases], cohort).clip(max=len(bases) - 1)
    base = table.measurements(metric, bases).centre(table.statistic)[place]
    base[table.cohort[bases][place] != cohort] = np.nan
    return ratios(table.measurements(metric, rows).centre(table.statistic), base) - 1


def _with_same_setting(table: "Table", rows: Ints) -> Ints:
    """A point's rows, and those of the points that differ from it only in their workload."""
    if not table.workloads:
        return rows

    def key(names: list[str]) -> Ints:
        return combine([coded(table.column(name)) for name in names], len(table))

    setting = key([name for name in table.experiment.parameter_names if name not in table.workloads])
    if (setting == setting[0]).all():  # Every row would be its own baseline.
        return rows
    workload = key(table.workloads)
    elsewhere = (setting == setting[rows[0]]) & (workload != workload[rows[0]])
    return np.union1d(rows, np.flatnonzero(elsewhere))
