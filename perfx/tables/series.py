"""Rows as series along one numeric dimension, for scaling."""

import re

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, coded, combine, numbers_of
from perfx.core.errors import PerfxError
from perfx.tables.layout import varying_parameters
from perfx.tables.table import Table

_RESOURCE = re.compile(r"thread|proc|rank|core|node|worker|job|task|mpi|cpus|^n?p$", re.IGNORECASE)


def is_resource(name: str) -> bool:
    """Whether the name suggests a count of processors, of which more should be faster."""
    return bool(_RESOURCE.search(name))


def default_axis(table: Table) -> str:
    """The numeric parameter to scale against: a count of processors, or else the one with most values."""
    choices = {}
    for name in varying_parameters(table):
        column = table.runs.parameters.get(name)
        if column and column.is_numeric:
            choices[name] = (is_resource(name), len(column.levels))
    if not choices:
        raise PerfxError(
            f"Scaling needs a numeric parameter that varies, and {table.experiment.name} has none."
        )
    return max(choices, key=choices.__getitem__)


def split_series(table: Table, rows: Ints, x: str) -> tuple[Ints, list[str]]:
    """A key per row, equal within a series, and the parameters that tell the series apart."""
    names = splitting_parameters(table, rows, x)
    columns = [coded(table.column(name)) for name in names]
    return combine([*columns, coded(table.key())], len(table))[rows], names


def splitting_parameters(table: Table, rows: Ints, x: str) -> list[str]:
    """The parameters that tell the series along `x` apart.

    A parameter that merely follows `x` splits nothing, nor does the product or quotient of `x` and another,
    as ranks are of processors and threads. An environment or a program always does.
    """
    along, columns = coded(table.column(x)), dict[str, Coded]()
    # These settle nearly every parameter of a large table. An even stride would fall in step with a grid.
    few = rows if len(rows) < 200 else rows[np.arange(200) ** 3 * 7919 % len(rows)]
    for name in table.experiment.parameter_names:
        column = coded(table.column(name))
        if not all(_follows(column[part], along[part]) for part in (few, rows)):
            columns[name] = column
    for name in sorted(columns if len(rows) else (), key=lambda name: -len(columns[name].levels)):
        others = [other for other in columns if other != name]
        if any(all(_is_product(table, part, name, x, other) for part in (few, rows)) for other in others):
            del columns[name]
    return list(columns)


def _is_product(table: Table, rows: Ints, *names: str) -> bool:
    """Whether one of three columns is the product of the other two, up to a constant factor."""
    a, b, c = (numbers_of(table.take(name, rows)) for name in names)
    with np.errstate(all="ignore"):
        ratios = (a * b / c, a * c / b, b * c / a)
    return any(0 < ratio.max() <= ratio.min() * (1 + 1e-9) < np.inf for ratio in ratios)


def _follows(column: Coded, leader: Coded) -> bool:
    witness = np.zeros(len(leader.levels), column.codes.dtype)
    witness[leader.codes] = column.codes
    return bool((witness[leader.codes] == column.codes).all())


def speedups(values: Floats, *, higher_is_better: bool) -> Floats:
    """Against the first value."""
    with np.errstate(all="ignore"):
        ratios = values / values[0] if higher_is_better else values[0] / values
    return np.where(np.isfinite(ratios), ratios, np.nan)
