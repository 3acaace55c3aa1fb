"""The rows that an analysis is asked about."""

from dataclasses import dataclass, field

from perfx.core.columns import Ints
from perfx.core.records import Run
from perfx.operations.views import ViewOptions, chosen_sheet
from perfx.storage.store import Store
from perfx.tables.loading import split_address
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table


@dataclass(frozen=True)
class Selection:
    address: str
    """An experiment's name, perhaps with `@HOST`, `@VERSION` or both."""
    view: ViewOptions = field(default_factory=lambda: ViewOptions())
    loaded: Sheet | None = None
    """The rows, where the caller already has them."""
    row: int | None = None
    """The row of the loaded table whose environment and version are wanted."""

    @classmethod
    def of(cls, sheet: Sheet, row: int | None = None) -> "Selection":
        return cls(sheet.table.experiment.name, loaded=sheet, row=row)

    def experiment(self, store: Store) -> str:
        return split_address(store, self.address)[0]

    def sheet(self, store: Store) -> Sheet:
        return self.loaded or chosen_sheet(store, self.address, self.view)


def shown_runs(store: Store, table: Table, rows: Ints) -> list[Run]:
    """Read the runs that these rows show, with their details."""
    ids = table.runs.id[table.rows.shown[rows]]
    runs = store.runs_with(table.experiment.name, "id", ids)
    places = {run_id: place for place, run_id in enumerate(runs.id.tolist())}
    return [runs.run(places[run_id]) for run_id in ids.tolist()]


def heading(experiment: str, version: str | None, *parts: str) -> str:
    """Join the title of an analysis, which names the version where there is one."""
    return " · ".join(filter(None, (experiment, version and f"version {version}", *parts)))
