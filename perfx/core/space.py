"""The points of a recipe: every combination of its parameters' values that its constraints allow."""

import math
from collections.abc import Mapping

import numpy as np

from perfx.core.columns import Coded, Mask, Value
from perfx.core.errors import PerfxError
from perfx.core.expression.evaluate import PlainScope, matches
from perfx.core.recipe import Recipe

MOST_COMBINATIONS = 20_000_000
MOST_POINTS = 100_000
_ADVICE = "Narrow a parameter with --set NAME=A,B, or search the space with `perfx tune`."


def allowed(recipe: Recipe, columns: Mapping[str, Coded], length: int) -> Mask:
    settings = {name: Coded.constant(value, length) for name, value in recipe.settings.items()}
    scope = PlainScope({**settings, **columns}, length)
    passing = np.ones(length, bool)
    for constraint in recipe.constraints:
        passing &= matches(constraint, scope)
    return passing


def all_points(recipe: Recipe) -> list[dict[str, Value]]:
    """Every allowed point, in an order in which the last parameter varies fastest."""
    levels = {name: Coded.of(values).levels for name, values in recipe.parameters.items()}
    size = math.prod(map(len, levels.values()))
    if size > MOST_COMBINATIONS:
        raise PerfxError(f"{recipe.name} has {size:,} combinations, too many to sweep. {_ADVICE}")
    columns, stride = {}, size
    for name, values in levels.items():
        stride //= len(values)
        codes = np.arange(len(values), dtype=np.min_scalar_type(len(values))).repeat(stride)
        columns[name] = Coded(np.tile(codes, size // len(codes)), values)
    rows = np.flatnonzero(allowed(recipe, columns, size))
    if len(rows) > MOST_POINTS:
        raise PerfxError(f"{recipe.name} has {len(rows):,} points; a sweep takes {MOST_POINTS:,}. {_ADVICE}")
    lists = {name: column[rows].tolist() for name, column in columns.items()}
    grid = ({name: values[row] for name, values in lists.items()} for row in range(len(rows)))
    if not (points := [point for point in grid if not recipe.suite or recipe.suite.has(point)]):
        raise PerfxError(f"The constraints of {recipe.name} leave no point.")
    return points
