"""Reading an experiment as a table."""

from collections.abc import Sequence

import numpy as np

from perfx.core.experiment import Experiment, View
from perfx.core.records import Run
from perfx.core.uid import ids_from_text
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.rows import Rows
from perfx.tables.sheet import Sheet, make_sheet
from perfx.tables.table import Table


def split_address(store: Store, text: str) -> tuple[str, tuple[str, ...]]:
    """`EXPERIMENT@HOST@VERSION` as the experiment's name and the rest. A name may itself contain `@`."""
    parts = text.split("@")
    for count in range(len(parts), 0, -1):
        if (name := "@".join(parts[:count])) in store:
            return name, tuple(parts[count:])
    return parts[0], tuple(parts[1:])


def load_rows(store: Store, experiment: Experiment, *, all_versions: bool = False) -> Rows:
    """Details are read only where a change may need them, to tell which runs were interleaved."""

    def read(*, details: bool) -> Rows:
        runs = store.runs(experiment.name, details=details)
        return Rows(runs, experiment.versions, all_versions=all_versions)

    if len(experiment.versions) > 1:
        return read(details=True)
    rows = read(details=False)
    return rows if rows.one_run_each else read(details=True)


def open_table(store: Store, name: str, view: View | None = None) -> Table:
    view = view or View()
    with store.transaction(write=False):
        experiment = store.experiment(name)
        return Table(experiment, load_rows(store, experiment, all_versions=view.all_versions), view)


def open_sheet(store: Store, address: str, view: View | None = None, limit: int | None = None) -> Sheet:
    """`address` is an experiment's name, perhaps with `@HOST`, `@VERSION` or both."""
    name, at = split_address(store, address)
    return make_sheet(open_table(store, name, view), view or View(), limit, at)


def point_runs(store: Store, address: Address) -> list[Run]:
    """A point's runs, oldest first."""
    runs = store.runs_of(address.experiment, ids_from_text([address.uid]))
    return [runs.run(row) for row in range(len(runs))]


def sheet_of_runs(store: Store, name: str, run_ids: Sequence[str]) -> Sheet:
    """A row for each of these runs, whatever its status, with its change against what came before."""
    wanted = ids_from_text(run_ids)
    with store.transaction(write=False):
        experiment = store.experiment(name)
        everything = load_rows(store, experiment)
    uids = everything.runs.uid
    runs = everything.runs.take(np.flatnonzero(np.isin(uids, uids[np.isin(everything.runs.id, wanted)])))
    table = Table(experiment, everything.part(runs, showing=np.isin(runs.id, wanted)))
    return Sheet(table, View(), table.default_order, table, table.default_order)
