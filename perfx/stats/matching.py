"""Which point of one experiment stands against which of another."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Value, as_text, combine
from perfx.core.uid import count_distinct
from perfx.stats.log_samples import Side


class Matching(NamedTuple):
    rows: dict[int, int]
    """The second side's, by the first side's."""
    by: list[str]
    """The parameters whose values are equal."""


def match_points(a: Side, b: Side, names: list[str]) -> Matching:
    """By equal values. A parameter that differs, but that no side needs to tell its points apart, is let go.

    Two reports of one suite have the same benchmarks under other flags, and that is the point of comparing.
    """
    strict = Matching(_paired(a, b, names), names)
    if len(strict.rows) == min(len(a.rows), len(b.rows)):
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
    loose = Matching(_paired(a, b, kept), kept) if kept != names else strict
    return loose if len(loose.rows) > len(strict.rows) else strict


def told_apart(side: Side, names: list[str]) -> bool:
    keys = combine([_texts(side, name) for name in names], len(side.rows))
    return count_distinct(keys.astype(np.uint64)) == len(side.rows)


def _texts(side: Side, name: str) -> Coded:
    """One source may give 4 where another gives "4"."""
    column = side.runs.parameters.get(name)
    return Coded.constant("", len(side.rows)) if column is None else column[side.rows].map(as_text)


def _paired(a: Side, b: Side, names: list[str]) -> dict[int, int]:
    """Points of one side that have the same values are taken in the order of their UIDs."""
    keyed = []
    for side in (a, b):
        ordered = Side(side.runs, side.rows[np.argsort(side.runs.uid[side.rows], kind="stable")])
        columns = [_texts(ordered, name).tolist() for name in names]
        seen: Counter[tuple[Value, ...]] = Counter()
        keys = {}
        for row, *values in zip(ordered.rows.tolist(), *columns, strict=True):
            seen[key := tuple(values)] += 1
            keys[key, seen[key]] = row
        keyed.append(keys)
    return dict(sorted((row, keyed[1][key]) for key, row in keyed[0].items() if key in keyed[1]))
