"""The table with its title, and under it the notes or the filter bar."""

from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from perfx.core.experiment import View
from perfx.core.text import fit, printable
from perfx.explorer.widgets.grid import Grid
from perfx.explorer.widgets.lines import Lines, explorer_of, set_titles
from perfx.explorer.workspace import Workspace
from perfx.tables.cells import cells, is_numeric
from perfx.tables.marks import DISTURBED, LEGEND, folded_line, marks

if TYPE_CHECKING:
    from perfx.explorer.widgets.filter_bar import FilterBar


_FRAME_LINES = 5
_LEAST_NAME = 10
_PLOTS = ("plot", "second_plot", "axes")


class TablePane(Vertical):
    def __init__(self) -> None:
        super().__init__(id="table", classes="pane")
        self.grid, self.notes = Grid(), Lines(id="notes")
        self.notes.styles.height = 1
        self.filter_bar: FilterBar | None = None
        """The filter bar while a filter is being typed, and otherwise None."""

    def compose(self) -> ComposeResult:
        yield self.grid
        yield self.notes

    @property
    def full_height(self) -> int:
        """The height that shows every row. The filter has no say, so that the panes keep still."""
        workspace = explorer_of(self).workspace
        return _FRAME_LINES + (len(workspace.table) if workspace else 0)

    def on_resize(self) -> None:
        self.follow()

    def follow(self) -> None:
        self.grid.follow()
        workspace, colours = explorer_of(self).workspace, explorer_of(self).colours
        if not workspace:
            set_titles(self, "perfx")
            self.notes.show([])
            return
        sheet = workspace.sheet
        saved = [name for name, view in workspace.experiment.views.items() if _alike(view, sheet.view)]
        set_titles(self, _title(workspace, saved[:1], self.size.width - 4), " · ".join(_state(workspace)))
        folded = "" if self.screen.has_class("zoomed") else folded_line(sheet.table, sheet.columns)
        place = _place(workspace)
        about = fit(printable(" · ".join(_about_cursor(workspace))), self.size.width - len(place) - 4)
        lines = [Text(f" {printable(folded)}", colours.faint)] if folded else []
        lines.append(Text.assemble((f" {about}  ", colours.faint), place))
        self.notes.styles.height = len(lines)
        self.notes.show(lines)


def _place(workspace: Workspace) -> str:
    count = len(workspace.sheet.rows)
    return f"row {workspace.cursor + 1:,} of {count:,}" if count else ""


def _title(workspace: Workspace, views: list[str], room: int) -> str:
    """The pane's title. If it is too long, the names are cut and the rest is kept."""
    sheet, name = workspace.sheet, printable(workspace.name)
    whole = " · ".join([name, sheet.extent, *(f"view: {view}" for view in views), sheet.meaning])
    if cell_len(whole) <= room or room < 1:
        return whole
    rest = f" · {sheet.extent} · {sheet.meaning}"
    return fit(name, max(_LEAST_NAME, room - len(rest))).rstrip() + rest


def _alike(a: View, b: View) -> bool:
    return all(getattr(a, part) == getattr(b, part) for part in View.__struct_fields__ if part not in _PLOTS)


def _state(workspace: Workspace) -> list[str]:
    view, selected = workspace.view, len(workspace.selected)
    parts = []
    if opened := workspace.open_range:
        first, last = sorted((opened.start + 1, workspace.cursor + 1))
        parts.append(f"rows {first:,} to {last:,}: V ends, esc cancels")
    if selected:
        parts.append(f"{selected:,} selected")
    if view.all_versions:
        parts.append("all versions")
    if view.baseline:
        parts.append(f"baseline {view.baseline[:8]}")
    if view.pareto:
        parts.append(f"frontier of {', '.join(view.pareto)}")
    held_up = workspace.sheet.held_up
    if held_up.corrected:
        parts.append(f"{DISTURBED} {held_up.corrected:,} less waits")
    if held_up.inflated:
        parts.append(f"{DISTURBED} {held_up.inflated:,} to rerun")
    if view.where:
        parts.append(f"where {view.where}")
    return parts


def _about_cursor(workspace: Workspace) -> list[str]:
    """The signs in front of the row, and whatever of the cell does not fit in it."""
    if not len(workspace.sheet.rows):
        return []
    frame, name, row = workspace.sheet.frame, workspace.column_name, np.array([workspace.row])
    dimension, [cell] = frame.dimension(name), cells(frame, name, row)
    signs = "" if workspace.groups else marks(workspace.table, row)[0]
    if "†" in cell.size:
        signs += "†"
    parts = [f"{sign} {LEGEND[sign]}" for sign in signs]
    if not is_numeric(frame, name) or dimension.label or dimension.note:
        about = f"{dimension.title}: {cell}" + (f" ({dimension.note})" if dimension.note else "")
        parts.insert(len(parts) if name == "uid" else 0, about)
    return parts
