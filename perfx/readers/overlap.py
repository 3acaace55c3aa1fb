"""Files that hold the same points. A table row shows one run, so one file would hide another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from perfx.core.columns import Coded, Ids, Ints
from perfx.core.dimension import free_name
from perfx.core.points import joined_uids, value_keys
from perfx.core.run_table import RunTable, environment_of
from perfx.core.text import printable
from perfx.core.uid import count_distinct, distinct


def side_by_side(names: Sequence[str], tables: Sequence[RunTable], held: RunTable) -> RunTable:
    """The runs of the named files as one table, in which equal values from different files are one point.

    The runs have their ids already, so a file is the same runs in any company, and a copy of it adds none.
    """
    unlike = {table.id.tobytes(): (name, table) for name, table in zip(names, tables, strict=True)}
    names, tables = zip(*unlike.values(), strict=True)
    return _as_shared_points(told_apart(names, tables, held))


def _as_shared_points(tables: Sequence[RunTable]) -> RunTable:
    """Joining by halves keeps the cost low for thousands of files."""
    if len(tables) == 1:
        return tables[0]
    middle = len(tables) // 2
    earlier, later = _as_shared_points(tables[:middle]), _as_shared_points(tables[middle:])
    return RunTable.concat([earlier, replace(later, uid=joined_uids(earlier, later))])


def told_apart(names: Sequence[str], tables: Sequence[RunTable], held: RunTable) -> list[RunTable]:
    """The tables, with the fact `source` if they share rows with each other or with `held`.

    A dated run needs no row beside a held one: it is the next in that row's history.
    """
    if len(tables) == 1 and not len(held):
        return list(tables)
    everything = [held, *tables]
    held_rows, *rows = map(_rows, everything, value_keys(everything), _unseen(everything))
    undated = [keys for keys, table in zip(rows, tables, strict=True) if np.isnan(table.started).any()]
    taken = {
        str(facts["source"]) for facts in map(environment_of, held.environment.levels) if "source" in facts
    }
    if not (taken or _overlap(rows) or _overlap([held_rows, *undated])):
        return list(tables)
    labelled = zip(tables, _labels(names, taken), strict=True)
    return [table.with_facts({"source": label}) for table, label in labelled]


def _unseen(tables: Sequence[RunTable]) -> list[Ints]:
    """In each table, the positions of the runs that no earlier table has."""
    ids = np.concatenate([table.id for table in tables])
    first = np.zeros(len(ids), bool)
    first[np.unique(ids, return_index=True)[1]] = True
    ends = np.cumsum([len(table) for table in tables])
    return [np.flatnonzero(part) for part in np.split(first, ends[:-1])]


def _rows(table: RunTable, points: Ints, runs: Ints) -> Ids:
    """A number for each combination of point, environment and version among these runs."""
    keys: Ids = points.astype(np.uint64) ^ _hashes(table.environment) ^ _hashes(table.version)
    return distinct(keys[runs])


def _hashes(column: Coded) -> Ids:
    return np.array([hash(level) for level in column.levels], np.int64).view(np.uint64)[column.codes]


def _overlap(rows: list[Ids]) -> bool:
    return len(rows) > 1 and count_distinct(np.concatenate(rows)) < sum(map(len, rows))


def _labels(paths: Sequence[str], taken: set[str]) -> Iterator[str]:
    """Each file's name, or its path if names repeat."""
    names = [path.rpartition("/")[2] for path in paths]
    for name in names if len(set(names)) == len(names) else paths:
        label = free_name(printable(name), taken)
        taken.add(label)
        yield label
