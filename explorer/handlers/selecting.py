"""Selecting points, and copying, tagging and annotating them."""

from collections.abc import Mapping

from perfx.core.columns import Ids, Ints
from perfx.core.errors import PerfxError
from perfx.core.experiment import Annotation
from perfx.core.text import counted
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.moving import by_rows
from perfx.explorer.handlers.rows import ask_objectives
from perfx.explorer.workspace import OpenRange
from perfx.tables.marks import has_failed
from perfx.tables.pareto import frontier

_MOST_COPIED = 2000


def toggle(app: Explorer) -> None:
    workspace = app.opened
    if workspace.open_range:
        workspace.open_range = None
        return
    rows = workspace.points_at(workspace.cursor, workspace.cursor + 1)
    selecting = not workspace.is_selected(rows).all()
    workspace.select(rows, on=selecting)
    workspace.anchor = workspace.cursor if selecting else None
    by_rows(app, 1)


def to_here(app: Explorer) -> None:
    """End the open range, or select from the row that was selected last, or else open a range."""
    workspace = app.opened
    if workspace.open_range:
        workspace.open_range = None
    elif workspace.anchor is None:
        workspace.open_range = OpenRange(workspace.cursor, None, workspace.selected)
    else:
        workspace.select_between(workspace.anchor, workspace.cursor)
        workspace.anchor = None


def extend(app: Explorer, step: int) -> None:
    workspace = app.opened
    start = workspace.cursor
    by_rows(app, step)
    workspace.select_between(start, workspace.cursor)


def _select(app: Explorer, rows: Ints, kind: str) -> None:
    if not len(rows):
        raise PerfxError(f"No matching point is {kind}.")
    app.opened.clear_selection()
    app.opened.select(rows)


def matching(app: Explorer) -> None:
    _select(app, app.opened.sheet.points, "left")


def noisy(app: Explorer) -> None:
    points = app.opened.sheet.points
    _select(app, points[app.opened.table.noisy()[points]], "noisy")


def failed(app: Explorer) -> None:
    table, points = app.opened.table, app.opened.sheet.points
    _select(app, points[has_failed(table, points)], "failed")


async def on_frontier(app: Explorer) -> None:
    if objectives := app.opened.view.pareto or await ask_objectives(app):
        _select(app, frontier(app.opened.table, app.opened.sheet.points, objectives), "on the frontier")


def _to_copy(app: Explorer) -> list[str]:
    if len(uids := app.opened.chosen()) > _MOST_COPIED:
        raise PerfxError(f"A terminal's clipboard takes at most {_MOST_COPIED:,} UIDs. Export them with e.")
    return [id_text(uid) for uid in uids]


def copy_uid(app: Explorer) -> None:
    app.copy(" ".join(_to_copy(app)))


def copy_command(app: Explorer) -> None:
    from perfx.render.point_details import reproduce_command

    app.copy(reproduce_command(app.opened.name, *_to_copy(app)))


def _shared_tags(annotations: Mapping[str, Annotation], uids: Ids) -> list[str]:
    if len(uids) > len(annotations):
        return []
    held = [annotations.get(id_text(uid), Annotation()).tags for uid in uids]
    return [word for word in held[0] if all(word in tags for tags in held)]


async def tag(app: Explorer) -> None:
    from perfx.explorer.screens.prompt import prompt
    from perfx.operations.annotate import Changes, annotate_points

    workspace = app.opened
    uids = workspace.chosen()
    shared = _shared_tags(workspace.experiment.annotations, uids)
    title = f"Tags of {counted(len(uids), 'point')}"
    advice = 'Words with spaces between. Filter with "keep" in tags.'
    tags = await app.ask(prompt(title, str.split, " ".join(shared), advice))
    if tags is not None:
        changes = Changes(tags=tags, untag=[word for word in shared if word not in tags])
        name = app.name_of(workspace)
        await app.with_store(
            lambda store: annotate_points(store, name, [*map(id_text, uids)], changes), hold_keys=True
        )
        await _reveal(app, "tags")


async def annotate(app: Explorer) -> None:
    from perfx.explorer.screens.prompt import prompt
    from perfx.operations.annotate import Changes, annotate_points

    opened, uid = app.opened, app.opened.address.uid
    old = app.opened.experiment.annotations.get(uid, Annotation()).note
    note = await app.ask(prompt(f"Note on {uid}", str, old))
    if note is not None:
        annotate_points(app.store, app.name_of(opened), [uid], Changes(note=note))
        await _reveal(app, "note")


async def _reveal(app: Explorer, name: str) -> None:
    await app.watcher.look()
    workspace = app.opened
    if workspace.view.columns and name in workspace.table.dimensions and name not in workspace.view.columns:
        workspace.change(columns=(*workspace.view.columns, name))
