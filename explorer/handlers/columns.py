"""Choosing, ordering and adding columns."""

from typing import get_args

from perfx.core.errors import PerfxError
from perfx.core.experiment import Statistic
from perfx.explorer.app import Explorer
from perfx.explorer.workspace import Workspace
from perfx.tables.layout import default_layout


def _columns(workspace: Workspace) -> list[str]:
    if workspace.groups:
        raise PerfxError("Leave the grouping with escape first.")
    return list(workspace.sheet.columns)


def _show(workspace: Workspace, columns: list[str]) -> None:
    """A derived column that is no longer shown is forgotten, unless the view still needs it."""
    view = workspace.view
    try:
        derived = {name: text for name, text in view.derived.items() if name in columns}
        workspace.change(columns=tuple(columns), derived=derived)
    except PerfxError:
        workspace.change(columns=tuple(columns))


async def pick(app: Explorer) -> None:
    from perfx.explorer.screens.dimensions import DimensionPicker

    workspace = app.opened
    table, view = workspace.table, workspace.view
    shown = [*map(table.resolve, view.columns)] or default_layout(table).columns
    if columns := await app.ask(
        DimensionPicker(table, shown if workspace.groups else workspace.sheet.columns)
    ):
        _show(app.opened, list(columns))


async def next_statistic(app: Explorer) -> None:
    names = get_args(Statistic)
    await app.change_view(statistic=names[(names.index(app.opened.view.statistic) + 1) % len(names)])


async def toggle_versions(app: Explorer) -> None:
    workspace = app.opened
    if not workspace.view.all_versions and not workspace.table.version_column:
        raise PerfxError(f"{workspace.name} has no versions. Measure a recipe, or import a version column.")
    await app.change_view(all_versions=not workspace.view.all_versions)


def move(app: Explorer, step: int) -> None:
    workspace = app.opened
    columns = _columns(workspace)
    if workspace.column:
        columns.insert(max(1, workspace.column + step), columns.pop(workspace.column))
        _show(workspace, columns)


def hide(app: Explorer) -> None:
    workspace = app.opened
    name = workspace.column_name
    _show(workspace, [other for other in _columns(workspace) if other != name or name == "uid"])
    if name in workspace.sheet.columns:
        raise PerfxError(f"{name} stays, since the rows could be misread without it.")


async def derive(app: Explorer) -> None:
    from perfx.explorer.screens.prompt import Form

    def accept(texts: dict[str, str]) -> str:
        workspace, name = app.opened, texts["Name"] or texts["Expression"]
        columns = _columns(workspace)
        if name not in columns:
            columns.insert(workspace.column + 1, name)
        workspace.change(derived=workspace.view.derived | {name: texts["Expression"]}, columns=tuple(columns))
        workspace.column = workspace.sheet.columns.index(name)
        return name

    _columns(app.opened)
    await app.ask(Form("Derived column", {"Expression": "", "Name": ""}, accept, "As in: time * threads"))


async def toggle_baseline(app: Explorer) -> None:
    workspace = app.opened
    view, uid = workspace.view, workspace.address.uid
    if not view.baseline or not uid.startswith(view.baseline):
        await app.change_view(baseline=uid)
        return
    own = {dimension.name for dimension in workspace.experiment.dimensions}

    def kept(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name.lstrip("-") in own or not name.endswith("_rel"))

    await app.change_view(baseline="", columns=kept(view.columns), sort=kept(view.sort))
