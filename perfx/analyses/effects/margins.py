"""Counts and sums of the points by the values of factors.

Small factors are bundled into one key, so that one pass over the points serves them all.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perfx.analyses.effects.factors import Factor
from perfx.core.columns import Coded, Floats, Ints, combine

_BUNDLE_CELLS = 400
_DENSE = 8
"""With at most this many combinations for each point, a table of them all is faster than a sort."""
_CELLS_AT_ONCE = 2**18  # Keeps the temporaries in the processor's cache.


class Totals(NamedTuple):
    """How many points each group has, and the sum of their values."""

    counts: Ints
    sums: Floats


def by_level(factors: Sequence[Factor], y: Floats) -> list[Totals]:
    found = []
    for bundle in _bundles(factors, len(y)):
        tables = _tables([factors[place] for place in bundle], y)
        found += [Totals(*(_margin(table, [axis]) for table in tables)) for axis in range(len(bundle))]
    return found


def by_pair(factors: Sequence[Factor], y: Floats) -> Iterator[tuple[int, int, Totals]]:
    """Yield the places of each two factors, and their totals with a row per level of the first."""
    for one, other in combinations_with_replacement(_bundles(factors, len(y)), 2):
        places = one if one is other else one + other
        tables = _tables([factors[place] for place in places], y)
        for i, j in product(one, other):
            if i < j:
                yield i, j, Totals(*(_margin(table, [places.index(i), places.index(j)]) for table in tables))


def by_all_others(factors: Sequence[Factor], y: Floats) -> Iterator[tuple[int, Totals]]:
    """Yield, in pieces, each factor's place and the totals of the points that differ in it alone."""
    if math.prod(factor.size for factor in factors) > len(y) * _DENSE:
        for place in range(len(factors)):
            _, group = np.unique(_key([*factors[:place], *factors[place + 1 :]], len(y)), return_inverse=True)
            yield place, _totals(group, y, [int(group.max()) + 1])
        return
    for bundle in _bundles(factors, len(y)):
        own = [factors[place] for place in bundle]
        others = _key([factor for factor in factors if factor not in own], len(y))
        for tables in _slabs(own, others, y):
            for axis, place in enumerate(bundle):
                yield place, Totals(*(table.sum(axis, table.dtype).ravel() for table in tables))


def _slabs(own: Sequence[Factor], others: Ints, y: Floats) -> Iterator[Totals]:
    """Yield tables with an axis per factor, and a last one for some of the keys of `others` that occur."""
    shape = [factor.size for factor in own]
    cells = math.prod(shape)
    width = max(1, min(len(y), _CELLS_AT_ONCE // cells))
    slab, column = np.divmod(np.cumsum(np.bincount(others) > 0) - 1, width)
    place = (slab * (cells * width) + column)[others] + _key(own, len(y)).astype(np.intp) * width
    slab_of = slab.astype(np.min_scalar_type(slab[-1]))[others]
    order = np.argsort(slab_of, kind="stable")
    edges = np.searchsorted(slab_of[order], np.arange(slab[-1] + 2))
    for number, (start, end) in enumerate(pairwise(edges.tolist())):
        rows = order[start:end]
        key = place[rows] - number * cells * width
        counts, sums = _totals(key, y[rows], [*shape, width])
        yield Totals(counts.astype(np.int32), sums)


def _bundles(factors: Sequence[Factor], points: int) -> list[list[int]]:
    """The table of two bundles is never much larger than the number of points."""
    most = min(_BUNDLE_CELLS, math.isqrt(points))
    bundles: list[list[int]] = [[]]
    for place, factor in enumerate(factors):
        if bundles[-1] and math.prod(factors[i].size for i in bundles[-1]) * factor.size > most:
            bundles.append([])
        bundles[-1].append(place)
    return bundles


def _key(factors: Sequence[Factor], length: int) -> Ints:
    return combine([Coded(factor.codes, factor.levels) for factor in factors], length)


def _tables(factors: Sequence[Factor], y: Floats) -> Totals:
    """Return the totals with an axis per factor."""
    return _totals(_key(factors, len(y)).astype(np.intp), y, [factor.size for factor in factors])


def _totals(key: Ints, y: Floats, shape: list[int]) -> Totals:
    counts, sums = (np.bincount(key, weights, math.prod(shape)).reshape(shape) for weights in (None, y))
    return Totals(counts, np.asarray(sums, float))


def _margin(table: NDArray[Any], kept: Sequence[int]) -> NDArray[Any]:
    """Sum over all other axes. One at a time, from the first, is several times faster than all at once."""
    gone = 0
    for axis in range(table.ndim):
        if axis not in kept:
            table = table.sum(axis - gone)
            gone += 1
    return table
