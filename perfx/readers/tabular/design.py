"""Telling chosen from measured among the numeric columns whose names do not say.

People put what they chose before what they measured, choose round values, and repeat each point about
equally often. A measured column that passed for a parameter would spoil that balance.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from perfx.core.columns import Ints, combine
from perfx.readers.tabular.fields import Field, used_as
from perfx.readers.tabular.vocabulary import CHOSEN, has, words

_BALANCED = 0.75
"""The share of points that must have the usual number of rows, allowing for some failed runs."""
_LEVELS_SEEN = 200


def place_by_design(fields: list[Field]) -> None:
    unplaced = [made for made in fields if not made.use]
    if unplaced and not any(made.measured for made in fields):
        odd = [made for made in unplaced[1:] if _is_ragged(made) and not has(made.name, CHOSEN)]
        (odd or unplaced[::-1])[0].use = "counter"
    placed = [made for made in fields if made.measured or made.use in (None, "parameter")]
    if placed and _begins_measured(placed[0]) and placed[-1].use == "parameter":
        placed.reverse()
    first = next((position for position, made in enumerate(placed) if made.measured), len(placed))
    leading, trailing = ([made for made in part if not made.use] for part in (placed[:first], placed[first:]))
    doubtful = []
    for made in leading:
        if not _is_named_chosen(made) and used_as(fields, "parameter") and _is_ragged(made):
            doubtful.append(made)
        else:
            made.use = "parameter"
    if trailing:
        _place_trailing(fields, trailing)
    for made in doubtful:
        made.use = "parameter" if _is_needed(made, fields) else "counter"
    _drop_row_ids(fields)


def _begins_measured(first: Field) -> bool:
    if first.use:
        return first.measured
    return bool(first.base_unit) and _is_ragged(first) and not (_is_whole(first) or has(first.name, CHOSEN))


def _is_named_chosen(made: Field) -> bool:
    """A bare size may be that of the input, or that of the result."""
    return has(made.name, CHOSEN) and words(made.name) not in (("size",), ("file", "size"))


def _is_needed(made: Field, fields: list[Field]) -> bool:
    """Whether a column with measured-looking values is a parameter after all, as in a random search."""
    sizes = point_sizes(fields)
    if sizes.max() == 1:
        return False
    return has(made.name, CHOSEN) or (_is_whole(made) and (len(sizes) == 1 or _balance(sizes) < _BALANCED))


def _place_trailing(fields: list[Field], trailing: list[Field]) -> None:
    """After the first measured column, a column is a parameter only if it is needed to tell rows apart."""
    alone = not used_as(fields, "parameter")
    candidates = [
        m for m in trailing if ((alone and has(m.name, CHOSEN)) or not _is_ragged(m)) and _is_even(m)
    ]
    for made in trailing:
        if _is_named_chosen(made) and not made.base_unit and (made in candidates or not _is_ragged(made)):
            made.use = "parameter"
    key = used_as(fields, "parameter", "environment", "uid", "repeat")
    rows = len(fields[0].cells.text)
    without, with_them = group_sizes(key, rows), group_sizes([*key, *candidates], rows)
    needed = len(with_them) > len(without) and _balance(with_them) >= min(_balance(without), _BALANCED)
    for made in trailing:
        splits = needed and made in candidates and len(group_sizes([*key, made], rows)) > len(without)
        made.use = made.use or ("parameter" if splits else "counter")


def _drop_row_ids(fields: list[Field]) -> None:
    """An `id` that numbers the rows would make each repeat a point, and unnamed numbers may say nothing."""
    rows = len(fields[0].cells.text)
    for made in used_as(fields, "parameter"):
        others = [other for other in used_as(fields, "parameter") if other is not made]
        if others and made.cells.is_numeric:
            numbers_rows = words(made.name) == ("id",) and _is_count(_levels(made), rows)
            if numbers_rows or (not made.heading and group_sizes(others, rows).max() == 1):
                made.use = "ignore"


def _is_count(levels: list[float], rows: int) -> bool:
    return len(levels) == rows and levels[-1] - levels[0] == rows - 1


def group_sizes(key: Sequence[Field], rows: int) -> Ints:
    """How many rows have each combination of these fields' values."""
    return np.unique(combine([made.cells.distinct for made in key], rows), return_counts=True)[1]


def point_sizes(fields: list[Field]) -> Ints:
    return group_sizes(used_as(fields, "parameter", "environment", "uid"), len(fields[0].cells.text))


def _balance(sizes: Ints) -> float:
    return float(np.bincount(sizes).max() / len(sizes))


def _levels(made: Field) -> list[float]:
    levels: list[float] = made.cells.distinct_numbers.tolist()
    return levels


def _is_whole(made: Field) -> bool:
    return all(value.is_integer() for value in _levels(made))


def _is_ragged(made: Field) -> bool:
    """Whether its values look measured: many, unevenly spaced, and not such as people pick."""
    levels = _levels(made)
    if len(levels) > 2 and len({round(b - a, 9) for a, b in pairwise(levels[:_LEVELS_SEEN])}) == 1:
        return False
    some = levels[:: len(levels) // _LEVELS_SEEN + 1]
    many = len(levels) * 2 > len(made.cells.text)
    fractions = sum(not value.is_integer() for value in some)
    odd = sum(float(f"{value:.2g}") != value and value % 16 != 0 for value in some)
    if many and fractions * 2 > len(some):
        return True
    return odd * 2 > len(some) and (many or len(levels) > 100 or fractions > 12)


def _is_even(made: Field) -> bool:
    """Whether its values are used about equally often, as a sweep uses them."""
    sizes = group_sizes([made], len(made.cells.text))
    return bool(sizes.max() == 1 or (sizes.min() * 10 >= sizes.mean() and np.median(sizes) > 1))
