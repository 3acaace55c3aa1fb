"""Moving the cursor, and going into and out of points and groups."""

from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.expression.syntax import equality
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.widgets.menu import rows_in
from perfx.explorer.workspace import Workspace
from perfx.storage.address import Address, locate
from perfx.tables.groups import Pivot
from perfx.tables.loading import point_runs


def by_rows(app: Explorer, step: int | str) -> None:
    if workspace := app.workspace:
        grid = app.table_pane.grid
        distance = rows_in(step, grid.page_size)
        workspace.move_to(workspace.cursor + distance)
        if isinstance(step, str):
            grid.turn_page(distance)


def by_columns(app: Explorer, step: int) -> None:
    if workspace := app.workspace:
        workspace.column = max(0, min(workspace.column + step, len(workspace.sheet.columns) - 1))


async def open_row(app: Explorer) -> None:
    workspace = app.opened
    if workspace.groups:
        _drill_down(workspace)
        return
    from perfx.explorer.screens.details import PointScreen

    table, address = workspace.table, workspace.address
    shown = id_text(table.runs.id[table.rows.shown[workspace.row]])
    renamed = Address(app.name_of(workspace), address.uid)
    runs = await app.with_store(lambda store: point_runs(store, renamed), hold_keys=True)
    if key := await app.ask(PointScreen(workspace, runs, shown)):
        from perfx.explorer.handlers.running import rerun_points

        await rerun_points(app, [Address(app.name_of(workspace), address.uid)], ask_where=key == "R")


def _drill_down(workspace: Workspace) -> None:
    groups, view = workspace.groups, workspace.view
    assert groups
    values = {name: workspace.value(name) for name in groups.labels}
    if isinstance(groups, Pivot) and workspace.column_name in groups.heads:
        values[groups.across] = groups.heads[workspace.column_name]
    where, cursor = workspace.narrowed(*map(equality, values, values.values())), workspace.cursor
    workspace.show(replace(view, where=where, group_by=(), pivot="", sort=()), to_top=True)
    workspace.trail.append((view, cursor))


async def back(app: Explorer) -> None:
    workspace = app.workspace
    app.clear_notifications()
    if app.screen.has_class("zoomed"):
        app.screen.remove_class("zoomed")
    elif not workspace:
        return
    elif workspace.open_range:
        workspace.cancel_range()
    elif app.jobs.card.entry:
        app.jobs.card.close()
    elif workspace.trail:
        view, cursor = workspace.trail.pop()
        workspace.show(view)
        workspace.move_to(cursor)
    elif workspace.groups:
        await app.change_view(group_by=(), pivot="", sort=(), to_top=True)
    elif len(workspace.selected):
        workspace.clear_selection()
    elif workspace.view.where or workspace.view.pareto:
        await app.change_view(where="", pareto=())


async def go_to_uid(app: Explorer) -> None:
    from perfx.explorer.screens.prompt import prompt

    def find(text: str) -> Address:
        """The open experiment has the first claim on a prefix."""
        here = app.workspace
        return locate(app.store, f"{here.name}:{text}" if here and len(here.table.find(text)) else text)

    if address := await app.ask(prompt("Go to a UID", find, advice="A UID, its start, or EXPERIMENT:UID.")):
        await go_to(app, address)


async def go_to(app: Explorer, address: Address) -> None:
    if app.opened.name != address.experiment:
        await app.watcher.open(address.experiment)
    workspace = app.opened
    if workspace.sheet.position(address.uid) is None:
        workspace.change(where="", pareto=(), group_by=(), pivot="", sort=())
    if (position := workspace.sheet.position(address.uid)) is None:
        raise PerfxError(f"{address} is not in the table yet.")
    workspace.cursor = position
