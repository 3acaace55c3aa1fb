"""Reading an experiment as a table."""

from collections.abc import Sequence

import numpy as np

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment, View
from perfx.core.records import Run
from perfx.core.uid import ids_from_text
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.rows import Rows
from perfx.tables.sheet import Sheet, make_sheet
from perfx.tables.table import Table


def open_table(store: Store, name: str, view: View | None = None) -> Table:
    with store.transaction(write=False):
        return Table(store.experiment(name), Rows(store.runs(name)), view)


def open_sheet(store: Store, name: str, view: View | None = None, limit: int | None = None) -> Sheet:
    return make_sheet(open_table(store, name, view), view or View(), limit)


def saved_view(experiment: Experiment, name: str) -> View:
    if name not in experiment.views:
        hint = did_you_mean(name, experiment.views) or "It has no saved views."
        raise PerfxError(f"{experiment.name} has no view called {name}. {hint}")
    return experiment.views[name]


def point_runs(store: Store, address: Address) -> list[Run]:
    """A point's runs, oldest first."""
    runs = store.runs_of(address.experiment, ids_from_text([address.uid]))
    return [runs.run(row) for row in range(len(runs))]


def sheet_of_runs(store: Store, name: str, run_ids: Sequence[str]) -> Sheet:
    """Rows for just these runs, whatever their status, each with its change against what came before."""
    wanted = ids_from_text(run_ids)
    everything = store.runs(name)
    runs = everything.take(
        np.flatnonzero(np.isin(everything.uid, everything.uid[np.isin(everything.id, wanted)]))
    )
    table = Table(store.experiment(name), Rows(runs, showing=np.isin(runs.id, wanted)))
    rows = table.default_order[np.isin(runs.id[table.rows.shown[table.default_order]], wanted)]
    return Sheet(table, View(), rows, table, rows)
