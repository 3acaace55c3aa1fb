"""Comparing points, runs and experiments, and remeasuring both sides."""

import asyncio
from itertools import combinations

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.reader import Reader
from perfx.explorer.workspace import Workspace
from perfx.measuring.session import Result
from perfx.operations import compare as workflow
from perfx.render.comparison_text import comparison_markdown, comparison_text
from perfx.stats.comparison_report import Report

_KEYS = [("r", "remeasure both, interleaved"), ("y", "copy as Markdown")]


def _sides(workspace: Workspace) -> tuple[str, str | None]:
    """The baseline first. Of two selected points, that is the upper one."""
    table, address = workspace.table, workspace.address
    others = [uid for uid in map(id_text, workspace.selected[:3]) if uid != address.uid]
    if len(workspace.selected) == 2:
        rows = workspace.sheet.rows[workspace.is_selected(workspace.sheet.rows)]
        first, second = dict.fromkeys(map(id_text, np.r_[table.uids[rows], workspace.selected]))
        return f"{workspace.name}:{first}", f"{workspace.name}:{second}"
    if len(workspace.selected) > 2:
        raise PerfxError("Select two points to compare. With b, every row is shown against a baseline.")
    for uid in (*others, workspace.view.baseline):
        if uid and not address.uid.startswith(uid):
            return f"{workspace.name}:{uid}", str(address)
    if np.count_nonzero(table.runs.uid == table.uids[workspace.row]) < 2:
        raise PerfxError("This point has one run. Select another point with space, or rerun this one with r.")
    return str(address), None


async def compare(app: Explorer) -> None:
    sides = _sides(app.opened)
    await _show(app, await app.with_store(lambda store: workflow.compare(store, *sides)))


async def compare_experiments(app: Explorer) -> None:
    """With another experiment, or one of its hosts with another."""
    name, environments = app.opened.name, app.opened.table.rows.environments
    hosts = dict.fromkeys(
        facts["host"] for facts in environments if "host" in facts and "stand_in" not in facts
    )
    choices = [
        *(
            Choice((f"{name}@{a}", f"{name}@{b}"), f"{b} against {a}", "hosts")
            for a, b in combinations(hosts, 2)
        ),
        *(Choice((other.name, name), other.name) for other in app.listing if other.name != name),
    ]
    if not choices:
        raise PerfxError("There is no other experiment or host to compare with.")
    if sides := await app.ask(Picker(f"Compare {name} against", choices)):
        await _show(app, await app.with_store(lambda store: workflow.compare(store, *sides)))


async def _show(app: Explorer, report: Report) -> None:
    from perfx.explorer.handlers.running import start

    def remeasured(result: Result) -> None:
        async def show() -> None:
            while app.dialogs or app.table_pane.filter_bar:
                await asyncio.sleep(0.2)
            await _show(app, workflow.compare_remeasured(app.store, report, result))

        if not result.cancelled:
            app.run_worker(app.guarded(show))

    key = await app.ask(Reader("Comparison", comparison_text(report, min(92, app.size.width - 8)), _KEYS))
    if key == "y":
        app.copy(comparison_markdown(report))
    elif key:
        await start(app, workflow.plan_remeasure(app.store, report), remeasured)
