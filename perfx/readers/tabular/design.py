"""Telling chosen from measured among the numeric columns whose names do not say.

People put what they chose before what they measured, choose round values, and repeat each point about
equally often. A measured column that passed for a parameter would spoil that balance.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from perfx.core.columns import Ints, combine
from perfx.core.vocabulary import CHOSEN, has, words
from perfx.readers.tabular.fields import Field, used_as

_BALANCED = 0.75
"""The share of points that must have the usual number of rows, allowing for some failed runs."""
_LEVELS_SEEN = 200


def place_by_design(fields: list[Field]) -> None:
    unplaced = [field for field in fields if not field.use]
    if unplaced and not any(field.measured for field in fields):
        odd = [field for field in unplaced[1:] if _is_ragged(field) and not has(field.name, CHOSEN)]
        likeliest = odd[0] if odd else unplaced[-1]
        likeliest.use = "counter"
    placed = [field for field in fields if field.measured or field.use in (None, "parameter")]
    if placed and _begins_measured(placed[0]) and placed[-1].use == "parameter":
        placed.reverse()
    first = next((position for position, field in enumerate(placed) if field.measured), len(placed))
    leading, trailing = (
        [field for field in part if not field.use] for part in (placed[:first], placed[first:])
    )
    doubtful = []
    for field in leading:
        if not _is_named_chosen(field) and used_as(fields, "parameter") and _is_ragged(field):
            doubtful.append(field)
        else:
            field.use = "parameter"
    if trailing:
        _place_trailing(fields, trailing)
    for field in doubtful:
        field.use = "parameter" if _is_needed(field, fields) else "counter"
    _drop_row_ids(fields)


def _begins_measured(first: Field) -> bool:
    if first.use:
        return first.measured
    return bool(first.base_unit) and _is_ragged(first) and not (_is_whole(first) or has(first.name, CHOSEN))


def _is_named_chosen(field: Field) -> bool:
    """A bare size may be that of the input, or that of the result."""
    return has(field.name, CHOSEN) and words(field.name) not in (("size",), ("file", "size"))


def _is_needed(field: Field, fields: list[Field]) -> bool:
    """Whether a column with measured-looking values is a parameter after all, as in a random search."""
    sizes = point_sizes(fields)
    if sizes.max() == 1:
        return False
    return has(field.name, CHOSEN) or (_is_whole(field) and (len(sizes) == 1 or _balance(sizes) < _BALANCED))


def _place_trailing(fields: list[Field], trailing: list[Field]) -> None:
    """After the first measured column, a column is a parameter only if it is needed to tell rows apart."""
    alone = not used_as(fields, "parameter")
    candidates = [
        other
        for other in trailing
        if ((alone and has(other.name, CHOSEN)) or not _is_ragged(other)) and _is_even(other)
    ]
    for field in trailing:
        if _is_named_chosen(field) and not field.base_unit and (field in candidates or not _is_ragged(field)):
            field.use = "parameter"
    key = used_as(fields, "parameter", "environment", "uid", "repeat")
    rows = len(fields[0].cells.text)
    without, with_them = group_sizes(key, rows), group_sizes([*key, *candidates], rows)
    needed = len(with_them) > len(without) and _balance(with_them) >= min(_balance(without), _BALANCED)
    for field in trailing:
        splits = needed and field in candidates and len(group_sizes([*key, field], rows)) > len(without)
        field.use = field.use or ("parameter" if splits else "counter")


def _drop_row_ids(fields: list[Field]) -> None:
    """An `id` that numbers the rows would make each repeat a point, and unnamed numbers may say nothing."""
    rows = len(fields[0].cells.text)
    for field in used_as(fields, "parameter"):
        others = [other for other in used_as(fields, "parameter") if other is not field]
        if others and field.cells.is_numeric:
            numbers_rows = words(field.name) == ("id",) and _is_count(_levels(field), rows)
            if numbers_rows or (not field.heading and group_sizes(others, rows).max() == 1):
                field.use = "ignore"


def _is_count(levels: list[float], rows: int) -> bool:
    return len(levels) == rows and levels[-1] - levels[0] == rows - 1


def group_sizes(key: Sequence[Field], rows: int) -> Ints:
    """Count the rows that have each combination of these fields' values."""
    return np.unique(combine([field.cells.distinct for field in key], rows), return_counts=True)[1]


def point_sizes(fields: list[Field]) -> Ints:
    return group_sizes(used_as(fields, "parameter", "environment", "uid"), len(fields[0].cells.text))


def _balance(sizes: Ints) -> float:
    return float(np.bincount(sizes).max() / len(sizes))


def _levels(field: Field) -> list[float]:
    levels: list[float] = field.cells.distinct_numbers.tolist()
    return levels


def _is_whole(field: Field) -> bool:
    return all(value.is_integer() for value in _levels(field))


def _is_ragged(field: Field) -> bool:
    """Whether its values look measured: many, unevenly spaced, and not such as people pick."""
    levels = _levels(field)
    if len(levels) > 2 and len({round(b - a, 9) for a, b in pairwise(levels[:_LEVELS_SEEN])}) == 1:
        return False
    some = levels[:: len(levels) // _LEVELS_SEEN + 1]
    many = len(levels) * 2 > field.cells.count
    fractions = sum(not value.is_integer() for value in some)
    odd = sum(float(f"{value:.2g}") != value and value % 16 != 0 for value in some)
    if many and fractions * 2 > len(some):
        return True
    return odd * 2 > len(some) and (many or len(levels) > 100 or fractions > 12)


def _is_even(field: Field) -> bool:
    """Whether its values are used about equally often, as a sweep uses them."""
    sizes = group_sizes([field], len(field.cells.text))
    return bool(sizes.max() == 1 or (sizes.min() * 10 >= sizes.mean() and np.median(sizes) > 1))
