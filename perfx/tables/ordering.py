"""Stable sorting of rows by a column. Unknown values come last in either direction."""

import numpy as np

from perfx.core.columns import Coded, Column, Floats, Ints
from perfx.core.value_order import order_of


def level_ranks(column: Coded, *, descending: bool = False) -> Ints:
    levels, key = column.levels, order_of(column.levels)
    order = sorted(range(len(levels)), key=lambda code: key(levels[code]), reverse=descending)
    order.sort(key=lambda code: levels[code] is None)
    return np.argsort(order).astype(np.min_scalar_type(len(levels)))


def sort_rows(rows: Ints, column: Column, *, descending: bool = False) -> Ints:
    if isinstance(column, Coded):
        ranks = level_ranks(column, descending=descending)[column.codes[rows]]
        return rows[np.argsort(ranks, kind="stable")]
    keys = column[rows]
    if keys.dtype == np.uint64:
        return rows[_stable_argsort(~keys if descending else keys)]
    return rows[_stable_argsort(_as_ordered_bits(np.negative(keys, out=keys) if descending else keys))]


def sort_by_key(rows: Ints, key: Ints) -> Ints:
    """`key` has a whole number, zero or more, for each row of the table."""
    keys = key[rows].astype(np.uint64)
    keys <<= np.uint64(64 - int(keys.max(initial=1)).bit_length())  # This frees the low bits.
    return rows[_stable_argsort(keys)]


def _as_ordered_bits(numbers: Floats) -> Ints:
    """Rewrites the floats, in place, as unsigned integers that have the same order, with NaN last."""
    unknown = np.isnan(numbers)
    numbers += 0.0  # No negative zero.
    bits = numbers.view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    bits[unknown] = -1
    return bits.view(np.uint64)


def _stable_argsort(keys: Ints) -> Ints:
    """numpy sorts integers many times faster than it argsorts, so the position rides in the low bits."""
    low = np.uint64(2 ** max(1, len(keys)).bit_length() - 1)
    packed = keys & ~low
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    packed &= low
    order = packed.view(np.int64)
    # Keys that differ only in those bits are put right by a sort that is quick on nearly sorted input.
    nearly = keys[order]
    return order[np.argsort(nearly, kind="stable")] if (nearly[1:] < nearly[:-1]).any() else order
