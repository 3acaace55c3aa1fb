"""One open experiment: its view, cursor and selection. No widget is needed to use it."""

from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from perfx.core.columns import Ids, Ints, Mask, Value, values_of
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment, View
from perfx.core.expression.syntax import all_of
from perfx.core.uid import distinct, id_text
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.storage.stored_runs import Stamp
from perfx.tables.filtering import as_expression
from perfx.tables.groups import Grouping
from perfx.tables.loading import load_rows, rows_excluding
from perfx.tables.rows import Rows
from perfx.tables.sheet import Sheet, make_sheet
from perfx.tables.table import Table

_PARTS_OF_TABLE = ("statistic", "derived", "baseline", "all_versions")
"""The parts of a view whose change needs a new `Table`."""


class Place(Struct, frozen=True):
    """Where the user was in an experiment."""

    view: View | None = None
    uid: str = ""
    column: int = 0


class OpenRange(NamedTuple):
    """A range of selected rows whose end follows the cursor."""

    start: int
    end: int | None
    before: Ids
    """What was selected when it began."""


class Workspace:
    def __init__(
        self, experiment_id: int, revision: int, runs_stamp: Stamp | None, sheet: Sheet, place: Place
    ) -> None:
        self.experiment_id = experiment_id
        """The store's number for the experiment, which a rename leaves alone."""
        self.experiment, self.revision, self.runs_stamp = sheet.table.experiment, revision, runs_stamp
        self.selected: Ids = np.zeros(0, np.uint64)
        """Sorted UIDs."""
        self.selections = 0
        """How often they have changed."""
        self.anchor: int | None = None
        """The position of the row that was selected last, from which `V` selects."""
        self.open_range: OpenRange | None = None
        self.trail: list[tuple[View, int]] = []
        """The views and cursors that drilling down has left behind."""
        self.sheet = sheet
        self.cursor = (place.uid and self.sheet.position(place.uid)) or 0
        self.column = min(place.column, len(self.sheet.columns) - 1)

    @classmethod
    def load(
        cls, store: Store, name: str, place: Place | None = None, earlier: "Workspace | None" = None
    ) -> Self:
        """The runs of an `earlier` reading are not read again, unless they have changed."""
        with store.transaction(write=False):
            experiment, stamp = store.experiment(name), store.runs_stamp(name)
            if earlier and stamp is not None and stamp == earlier.runs_stamp:
                rows = rows_excluding(earlier.table.rows, experiment, store.exclusions(name))
            else:
                rows = load_rows(store, experiment)
            place = place or Place()
            views = [place.view, experiment.views.get("basic")]
            sheet = _first_that_fits(experiment, rows, views, earlier.table if earlier else None)
            return cls(store.id_of(name), store.revision(name), stamp, sheet, place)

    def carry_on_from(self, old: "Workspace") -> None:
        """Take over from an older reading of the same experiment, in which the user may have moved since."""
        if self.view != old.view:
            self.sheet = _first_that_fits(self.experiment, self.table.rows, [old.view], self.table)
        self.selected, self.trail = old.selected, old.trail
        self._follow(old.sheet, old.cursor, old.column_name)
        if np.array_equal(self.sheet.rows, old.sheet.rows):
            self.anchor, self.open_range = old.anchor, old.open_range

    @property
    def name(self) -> str:
        return self.experiment.name

    @property
    def table(self) -> Table:
        return self.sheet.table

    @property
    def view(self) -> View:
        return self.sheet.view

    @property
    def groups(self) -> Grouping | None:
        return self.sheet.frame if isinstance(self.sheet.frame, Grouping) else None

    @property
    def column_name(self) -> str:
        return self.sheet.columns[self.column]

    @property
    def place(self) -> Place:
        uid = self.address.uid if len(self.sheet.rows) and not self.groups else ""
        return Place(self.view, uid, self.column)

    @property
    def row(self) -> int:
        """The frame's row under the cursor."""
        if not len(self.sheet.rows):
            raise PerfxError("There is no row here. Escape clears the filter.")
        return int(self.sheet.rows[self.cursor])

    @property
    def address(self) -> Address:
        if self.groups:
            raise PerfxError("This row is a group. Open it with enter, then pick a point.")
        return Address(self.name, id_text(self.table.uids[self.row]))

    def value(self, name: str) -> Value:
        """A column's value in the cursor's row."""
        return values_of(self.sheet.frame.take(name, np.array([self.row])))[0]

    def move_to(self, position: int) -> None:
        """Put the cursor there, or as near to it as there are rows."""
        self.cursor = max(0, min(position, len(self.sheet.rows) - 1))

    def narrowed(self, *conditions: str) -> str:
        """The filter with further conditions."""
        return all_of(as_expression(self.view.where, self.table), *conditions)

    def change(self, *, to_top: bool = False, **fields: Any) -> None:
        self.show(replace(self.view, **fields), to_top=to_top)

    def show(self, view: View, *, to_top: bool = False) -> None:
        """A view that does not fit raises `PerfxError` and changes nothing."""
        self.show_sheet(self.sheet_for(view), to_top=to_top)

    def sheet_for(self, view: View) -> Sheet:
        """The slow half of `show`, which changes nothing, and so can run in another thread."""
        table = self.table
        if any(getattr(view, part) != getattr(self.view, part) for part in _PARTS_OF_TABLE):
            table = Table(self.experiment, table.rows, view)
            table.keep_order_of(self.table)
        sheet = make_sheet(table, view)
        _ = sheet.columns, sheet.extent, table.best  # These are cached, so drawing finds them ready.
        return sheet

    def show_sheet(self, sheet: Sheet, *, to_top: bool = False) -> None:
        old, column = self.sheet, self.column_name
        self.sheet = sheet
        self.anchor = self.open_range = None
        self._follow(old, None if to_top else self.cursor, column)

    def show_plot(self, kind: str) -> None:
        self.sheet = self.sheet.with_plot(kind)

    def _follow(self, old: Sheet, cursor: int | None, column: str) -> None:
        """Keep the cursor on its column, and on its point in its environment and version."""
        new = self.sheet
        self.column = (
            new.columns.index(column) if column in new.columns else min(self.column, len(new.columns) - 1)
        )
        self.move_to(cursor or 0)
        if cursor is not None and len(old.rows) and old.frame is old.table and new.frame is new.table:
            row = int(old.rows[cursor])
            found = np.flatnonzero((new.table.uids == old.table.uids[row])[new.rows]).tolist()
            same = [
                p
                for p in found
                if new.table.rows.environment.at(new.rows[p]) == old.table.rows.environment.at(row)
            ]
            version = old.table.version_name(row)
            exact = [p for p in same if new.table.version_name(new.rows[p]) == version]
            self.cursor = (exact or same or found or [self.cursor])[0]

    def points_at(self, start: int, stop: int) -> Ints:
        """The table rows behind some positions of the sheet."""
        rows = self.sheet.rows[start:stop]
        groups = self.groups
        return np.concatenate([rows[:0], *map(groups.members, rows.tolist())]) if groups else rows

    def is_selected(self, rows: Ints) -> Mask:
        if not len(self.selected):
            return np.zeros(len(rows), bool)
        uids = self.table.uids[rows]
        nearest = np.searchsorted(self.selected, uids).clip(max=len(self.selected) - 1)
        return np.asarray(self.selected[nearest] == uids)

    def select(self, rows: Ints, *, on: bool = True) -> None:
        uids = self.table.uids[rows]
        held = self.selected
        self.selected = distinct(np.r_[held, uids]) if on else held[~np.isin(held, uids)]
        self.selections += 1

    def select_between(self, one: int, other: int) -> None:
        self.select(self.points_at(min(one, other), max(one, other) + 1))

    def stretch_range(self) -> None:
        """Bring the end of the open range, if there is one, to the cursor."""
        if self.open_range and self.open_range.end != self.cursor:
            self.open_range = self.open_range._replace(end=self.cursor)
            self.selected = self.open_range.before
            self.select_between(self.open_range.start, self.cursor)

    def cancel_range(self) -> None:
        if self.open_range:
            self.selected, self.open_range = self.open_range.before, None
            self.selections += 1

    def clear_selection(self) -> None:
        self.selected, self.anchor = self.selected[:0], None
        self.selections += 1

    def chosen(self) -> Ids:
        """What an action applies to: the selection, or else the cursor's point or group."""
        if len(self.selected):
            return self.selected
        _ = self.row  # It raises the error for a sheet without rows.
        return np.unique(self.table.uids[self.points_at(self.cursor, self.cursor + 1)])


def _first_that_fits(
    experiment: Experiment, rows: Rows, views: list[View | None], earlier: Table | None
) -> Sheet:
    """A remembered or imported view may name a column that is gone."""

    def sheet_of(view: View) -> Sheet:
        table = Table(experiment, rows, view)
        if earlier:
            table.keep_order_of(earlier)
        return make_sheet(table, view)

    for view in filter(None, views):
        try:
            return sheet_of(view)
        except PerfxError:
            continue
    return sheet_of(View())
