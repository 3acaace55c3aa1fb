"""Which point of one experiment stands against which of another."""

from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Ints, as_text, combine
from perfx.core.uid import count_distinct
from perfx.stats.log_samples import Side


class Matching(NamedTuple):
    olds: Ints
    """Runs of the first side, in order."""
    news: Ints
    """The second side's run for each of `olds`."""
    by: list[str]
    """The parameters whose values are equal."""


def match_points(a: Side, b: Side, names: list[str]) -> Matching:
    """Match by values, less any parameter that differs and that no side needs to tell its points apart.

    Two reports of one suite have the same benchmarks under other flags, and that is the point of comparing.
    """
    strict = Matching(*_paired(a, b, names), names)
    if len(strict.olds) == min(len(a.rows), len(b.rows)):
        return strict
    overlap = {}
    for name in names:
        first, second = (set(_texts(side, name).pruned().levels) for side in (a, b))
        overlap[name] = len(first & second) / len(first | second)
    kept = names
    for name in sorted((name for name in names if overlap[name] < 1), key=overlap.__getitem__):
        fewer = [other for other in kept if other != name]
        if told_apart(a, fewer) and told_apart(b, fewer):
            kept = fewer
    loose = Matching(*_paired(a, b, kept), kept) if kept != names else strict
    return loose if len(loose.olds) > len(strict.olds) else strict


def told_apart(side: Side, names: list[str]) -> bool:
    keys = combine([_texts(side, name) for name in names], len(side.rows))
    return count_distinct(keys.astype(np.uint64)) == len(side.rows)


def _texts(side: Side, name: str) -> Coded:
    """One source may give 4 where another gives "4"."""
    return side.runs.parameter(name)[side.rows].map(as_text)


def _paired(a: Side, b: Side, names: list[str]) -> tuple[Ints, Ints]:
    """Points of one side that have the same values are taken in the order of their UIDs."""
    columns = [Coded.concat([_texts(a, name), _texts(b, name)]) for name in names]
    keys = np.split(combine(columns, len(a.rows) + len(b.rows)), [len(a.rows)])
    # Two sweeps of one space mostly have the same points in the same order.
    if np.array_equal(keys[0], keys[1]) and count_distinct(keys[0]) == len(a.rows):
        order = np.argsort(a.rows, kind="stable")
        return a.rows[order], b.rows[order]
    (olds, old_keys), (news, new_keys) = map(_in_order, (a, b), keys)
    earlier_alike = np.arange(len(olds)) - np.searchsorted(old_keys, old_keys)
    places = np.searchsorted(new_keys, old_keys) + earlier_alike
    found = np.flatnonzero(places < np.searchsorted(new_keys, old_keys, side="right"))
    found = found[np.argsort(olds[found])]
    return olds[found], news[places[found]]


def _in_order(side: Side, keys: Ints) -> tuple[Ints, Ints]:
    order = np.argsort(keys)
    if (np.diff(keys[order]) == 0).any():
        order = np.lexsort((side.runs.uid[side.rows], keys))
    return side.rows[order], keys[order]
