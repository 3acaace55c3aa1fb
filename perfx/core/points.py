"""Telling which runs are of one point: those with equal parameter values, whatever UIDs they came with."""

from collections.abc import Sequence

import numpy as np

from perfx.core.columns import Coded, Ids, Ints, Mask, combine
from perfx.core.run_table import RunTable
from perfx.core.uid import distinct

_FEW = 8
"""Comparing with each of so many numbers in turn is the quickest way to find them."""


def value_keys(tables: Sequence[RunTable]) -> list[Ints]:
    """For each table a number per run, which is equal, in any of them, where the parameter values are."""
    names = dict.fromkeys(name for table in tables for name in table.parameters)
    columns = [Coded.concat([table.parameter(name) for table in tables]) for name in names]
    ends = np.cumsum([len(table) for table in tables])
    return np.split(combine(columns, int(ends[-1])), ends[:-1])


def matching(new: Ints, held: Ints) -> tuple[Ints, Ints]:
    """The positions in `new` of the numbers that are held, and the first position of each in `held`."""
    candidates = _in_order(held, _possibly_in(held, new))
    if not len(candidates):
        return np.zeros(0, int), np.zeros(0, int)
    ordered = held[candidates]
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    numbers, firsts = ordered[starts], np.minimum.reduceat(candidates, starts)
    # Searching in order is several times quicker, since it stays in the cache.
    sought = _in_order(new, _possibly_in(new, numbers))
    nearest = np.searchsorted(numbers, new[sought]).clip(max=len(numbers) - 1)
    places = np.full(len(new), -1)
    places[sought] = np.where(numbers[nearest] == new[sought], firsts[nearest], -1)
    found = np.flatnonzero(places >= 0)
    return found, places[found]


def is_in(numbers: Ints, others: Ints) -> Mask:
    """What `np.isin` gives. That takes seconds on millions of ids, and sorts them all to find a hundred."""
    if len(others) <= _FEW:
        return np.isin(numbers, others)
    found = np.zeros(len(numbers), bool)
    found[matching(numbers, others)[0]] = True
    return found


def _possibly_in(numbers: Ints, others: Ints) -> Ints:
    """The positions of the numbers whose last 16 bits occur among the others. The rest need no sorting."""
    occurs = np.zeros(2**16, bool)
    occurs[others.astype(np.uint16)] = True
    return np.flatnonzero(occurs[numbers.astype(np.uint16)])


def _in_order(numbers: Ints, positions: Ints) -> Ints:
    return positions[np.argsort(numbers[positions])]


def joined_uids(held: RunTable, new: RunTable) -> Ids:
    """The UID that each new run has once it joins the held ones.

    A point takes the UID of the first point with its values, held or new. It keeps its own if that is held
    already, or if one version of its source has several points with these values: they differ in something
    that is no parameter, as Collective Knowledge's may.
    """
    if not len(held) and len(new.version.levels) < 2:
        return new.uid
    if len(matching(new.uid, held.uid)[0]) == len(new):
        return new.uid
    held_keys, new_keys = value_keys([held, new])
    uids, first_runs, point_of_run = np.unique(new.uid, return_index=True, return_inverse=True)
    keys = new_keys[first_runs]
    is_distinct = is_in(keys, _repeated_within_a_version(keys, point_of_run, new.version))
    movable = np.flatnonzero(~is_distinct & ~is_in(uids, held.uid))
    theirs, first = matching(keys[movable], np.concatenate([held_keys, new_keys]))
    uids[movable[theirs]] = np.concatenate([held.uid, new.uid])[first]
    return uids[point_of_run]


def _repeated_within_a_version(keys: Ints, point_of_run: Ints, version: Coded) -> Ints:
    """Those of the points' keys that several points have in one version."""
    count = len(version.levels)
    points, versions = np.divmod(distinct(point_of_run * count + version.codes), count)
    distinct_keys, key_numbers = np.unique(keys, return_inverse=True)
    pairs, repeats = np.unique(key_numbers[points] * count + versions, return_counts=True)
    repeated: Ints = distinct_keys[pairs[repeats > 1] // count]
    return repeated
