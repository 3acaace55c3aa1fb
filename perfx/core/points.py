"""Telling which runs are of one point: those with equal parameter values, whatever UIDs they came with."""

from collections.abc import Mapping, Sequence

import numpy as np

from perfx.core.columns import Coded, Ids, Ints, combine
from perfx.core.run_table import RunTable


def value_keys(tables: Sequence[RunTable]) -> list[Ints]:
    """For each table a number per run, which is equal, in any of them, where the parameter values are."""
    names = dict.fromkeys(name for table in tables for name in table.parameters)
    columns = [
        Coded.concat([_column(table.parameters, name, len(table)) for table in tables]) for name in names
    ]
    ends = np.cumsum([len(table) for table in tables])
    return np.split(combine(columns, int(ends[-1])), ends[:-1])


def _column(parameters: Mapping[str, Coded], name: str, length: int) -> Coded:
    return parameters[name] if name in parameters else Coded.constant(None, length)


def matching(new: Ints, held: Ints) -> tuple[Ints, Ints]:
    """The positions in `new` of the numbers that are held, and the first position of each in `held`."""
    if not len(held):
        return np.zeros(0, int), np.zeros(0, int)
    order = np.argsort(held, kind="stable")
    places = order[np.searchsorted(held[order], new).clip(max=len(held) - 1)]
    found = np.flatnonzero(held[places] == new)
    return found, places[found]


def joined_uids(held: RunTable, new: RunTable) -> Ids:
    """The UID that each new run has once it joins the held ones.

    A new point takes the UID of the first held point with its values. It keeps its own if that is held
    already, or if its source has several points with these values: they differ in something that is no
    parameter, as Collective Knowledge's may.
    """
    if not len(held) or not len(new):
        return new.uid
    held_keys, new_keys = value_keys([held, new])
    uids, first_runs, point_of_run = np.unique(new.uid, return_index=True, return_inverse=True)
    keys = new_keys[first_runs]
    _, key_of_point, points_per_key = np.unique(keys, return_inverse=True, return_counts=True)
    movable = np.flatnonzero((points_per_key[key_of_point] == 1) & ~np.isin(uids, held.uid))
    theirs, ours = matching(keys[movable], held_keys)
    uids[movable[theirs]] = held.uid[ours]
    return uids[point_of_run]
