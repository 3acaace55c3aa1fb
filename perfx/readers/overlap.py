"""Files that hold the same points. A table row shows one run, so one file would hide another."""

from collections.abc import Iterator, Sequence

import numpy as np

from perfx.core.columns import Coded, Ids
from perfx.core.dimension import free_name
from perfx.core.run_table import RunTable, environment_of
from perfx.core.text import printable
from perfx.readers.corrections import with_fact


def side_by_side(names: Sequence[str], tables: Sequence[RunTable], held: RunTable) -> RunTable:
    """The runs of the named files, with the fact `source` if they share rows with each other or with `held`.

    The runs have their ids already, so a file is the same runs in any company, and a copy of it adds none.
    A dated run needs no row beside a held one: it is the next in that row's history.
    """
    if len(tables) == 1 and not len(held):
        return tables[0]
    distinct = {table.id.tobytes(): (name, table) for name, table in zip(names, tables, strict=True)}
    names, tables = zip(*distinct.values(), strict=True)
    new = [table for table in tables if not np.isin(table.id[:1], held.id).all()]
    rows = [_rows(table) for table in new]
    undated = [keys for keys, table in zip(rows, new, strict=True) if np.isnan(table.started).any()]
    taken = {
        str(facts["source"]) for facts in map(environment_of, held.environment.levels) if "source" in facts
    }
    if taken or _overlap(rows) or (undated and _overlap([_rows(held), *undated])):
        labelled = zip(tables, _labels(names, taken), strict=True)
        tables = [with_fact(table, "source", Coded.constant(label, len(table))) for table, label in labelled]
    return RunTable.concat(tables)


def _rows(table: RunTable) -> Ids:
    environments = np.array([hash(key) for key in table.environment.levels], np.int64).view(np.uint64)
    return np.unique(table.uid ^ environments[table.environment.codes])


def _overlap(rows: list[Ids]) -> bool:
    return len(rows) > 1 and len(np.unique(np.concatenate(rows))) < sum(map(len, rows))


def _labels(paths: Sequence[str], taken: set[str]) -> Iterator[str]:
    """Each file's name, or its path if names repeat."""
    names = [path.rpartition("/")[2] for path in paths]
    for name in names if len(set(names)) == len(names) else paths:
        taken.add(label := free_name(printable(name), taken))
        yield label
