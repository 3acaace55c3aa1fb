"""Filtering, sorting and grouping."""

from perfx.core.errors import PerfxError
from perfx.core.expression.syntax import equality
from perfx.core.text import split_names
from perfx.explorer.app import Explorer
from perfx.explorer.workspace import Workspace
from perfx.tables.layout import default_layout


async def edit_filter(app: Explorer) -> None:
    from perfx.explorer.widgets.filter_bar import FilterBar

    app.require_experiment()
    pane = app.table_pane
    app.screen.remove_class("zoomed")
    if not pane.query(FilterBar):
        await pane.mount(FilterBar(pane))
    pane.query_one(FilterBar).open()


async def filter_to_value(app: Explorer) -> None:
    workspace = app.opened
    name = workspace.column_name
    if workspace.groups and name not in workspace.groups.labels:
        raise PerfxError("Move to a column that the rows are grouped by.")
    await app.change_view(where=workspace.narrowed(equality(name, workspace.value(name))))
    app.memory.note_filter(app.opened.view.where)


async def sort(app: Explorer, further: bool = False) -> None:
    workspace = app.opened
    name, keys = workspace.column_name, list(workspace.view.sort)
    turned = {name: f"-{name}", f"-{name}": name}
    if not further:
        keys = [turned.get(keys[0], name) if keys else name]
    elif turned.keys() & keys:
        keys = [turned.get(key, key) for key in keys]
    else:
        keys.append(name)
    await app.change_view(sort=tuple(keys), to_top=True)


async def group(app: Explorer) -> None:
    workspace = app.opened
    name, keys = workspace.column_name, workspace.view.group_by
    if keys:
        keys = tuple(key for key in keys if key != name) if name in keys else ()
    elif name == "uid":
        raise PerfxError("Move to the column to group by with ← and →, then press g.")
    else:
        keys = (name,)
    await app.change_view(group_by=keys, pivot="", sort=(), to_top=True)


async def pivot(app: Explorer) -> None:
    from perfx.explorer.screens.picker import Choice, Picker

    workspace = app.opened
    names = [name for name, d in workspace.table.dimensions.items() if not d.measured and name != "uid"]
    varying = default_layout(workspace.table).columns
    names.sort(key=lambda name: name not in varying)
    down = workspace.view.group_by or ((workspace.column_name,) if workspace.column_name in names else ())
    if not down and (first := await app.ask(Picker("Pivot: down", [Choice(name, name) for name in names]))):
        down = (first,)
    choices = [Choice(name, name) for name in names if name not in down]
    if down and (across := await app.ask(Picker(f"Pivot: {', '.join(down)} down, and across", choices))):
        await app.change_view(group_by=down, pivot=across, sort=(), to_top=True)


async def toggle_frontier(app: Explorer) -> None:
    if app.opened.view.pareto:
        await app.change_view(pareto=())
    elif objectives := await ask_objectives(app):
        await app.change_view(pareto=objectives, to_top=True)


async def ask_objectives(app: Explorer) -> tuple[str, ...] | None:
    from perfx.explorer.screens.prompt import prompt
    from perfx.tables.pareto import frontier

    def accept(text: str) -> tuple[str, ...]:
        objectives = split_names(text)
        frontier(app.opened.table, app.opened.sheet.points[:1], objectives)
        return objectives

    advice = "Two or more columns, with commas. NAME:max or NAME:min sets a direction."
    return await app.ask(prompt("Objectives", accept, _likely_objectives(app.opened), advice))


def _likely_objectives(workspace: Workspace) -> str:
    table = workspace.table
    directed = [n for n in workspace.sheet.columns if table.has_spread(n) and table.dimension(n).better]
    return ", ".join(list(dict.fromkeys([table.main_metric, *directed, f"{table.main_metric}_spread"]))[:2])
