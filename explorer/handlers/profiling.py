"""Taking, importing and showing the profiles of points and comparisons.

What a stored profile does not need is imported later, so that its graph opens sooner.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.flame_view import FlameView
from perfx.explorer.screens.flame import HELP, FlameScreen
from perfx.explorer.screens.picker import Choice, FilePicker, Picker
from perfx.explorer.screens.prompt import prompt
from perfx.explorer.screens.reader import Reader
from perfx.explorer.workspace import Workspace
from perfx.operations.profile_answer import ProfileAnswer
from perfx.operations.profile_files import (
    SUFFIXES,
    export_profile,
    flame_graph,
    read_profile,
    seconds_per_count,
)
from perfx.operations.profile_stored import keep_profile, stored_profiles
from perfx.stats.comparison_report import Report

_MOST_CHOICES = 1000


async def profile(app: Explorer, alone: bool = False) -> None:
    workspace = app.opened
    targets = [shown_run(workspace)] if alone else _targets(workspace)
    try:
        await _open(app, targets)
    except PerfxError as error:
        if len(targets) == 1 or len(workspace.selected) == 2:
            raise
        app.tell(f"Cannot compare with the older version. {error}", error=True)
        await _open(app, targets[-1:])


async def profile_compared(app: Explorer, report: Report) -> None:
    """Of several comparisons, the user picks one."""
    if not report.experiments or not report.comparisons:
        raise PerfxError("This comparison has no two stored runs to profile.")
    if len(report.comparisons) > _MOST_CHOICES:
        raise PerfxError(f"These are {len(report.comparisons):,} comparisons. Select two rows to profile.")
    old, new = report.experiments[0], report.experiments[-1]
    choices = [
        Choice(
            [f"{old}:{one.baseline}@{one.baseline_run}", f"{new}:{one.candidate}@{one.candidate_run}"],
            label,
            one.verdict,
        )
        for label, one in zip(report.labels, report.comparisons, strict=True)
    ]
    if targets := choices[0].value if len(choices) == 1 else await app.ask(Picker("Profile", choices)):
        await _open(app, targets)


async def import_stacks(app: Explorer) -> None:
    target = shown_run(app.opened)

    def accept(unit: str) -> list[str]:
        if unit:
            seconds_per_count(unit)
        return [unit]

    if not (path := await app.ask(FilePicker("Import folded stacks as this point's profile"))):
        return
    advice = "Such as 10ms, ns or 99Hz. Leave it empty to keep the counts as samples."
    if units := await app.ask(prompt("The time that a count of 1 stands for", accept, advice=advice)):
        answer = await app.with_store(
            lambda store: keep_profile(store, target, read_profile(Path(path), units[0]))
        )
        await _show(app, answer, [target])


def _target(workspace: Workspace, row: int, run: int) -> str:
    table = workspace.table
    return f"{workspace.name}:{id_text(table.uids[row])}@{id_text(table.runs.id[run])}"


def shown_run(workspace: Workspace) -> str:
    """The run that the cursor's row shows."""
    return (
        f"{workspace.address}@{id_text(workspace.table.runs.id[workspace.table.rows.shown[workspace.row]])}"
    )


def _targets(workspace: Workspace) -> list[str]:
    """Two selected points, the upper first. Else the cursor's row, after its older version if it has one."""
    table, rows = workspace.table, workspace.table.rows
    if len(workspace.selected) > 2:
        raise PerfxError("Select two points to profile their difference, or none to profile this row.")
    if len(workspace.selected) == 2:
        listed = np.r_[workspace.sheet.points, np.arange(len(table.uids))]
        selected = listed[workspace.is_selected(listed)]
        first, second = selected[0], selected[table.uids[selected] != table.uids[selected[0]]][0]
        return [_target(workspace, row, rows.shown[row]) for row in (first, second)]
    target, row = shown_run(workspace), workspace.row
    older = rows.reference[row]
    if older >= 0 and rows.versions.of_run[older] != rows.versions.of_run[rows.shown[row]]:
        return [_target(workspace, row, older), target]
    return [target]


async def _open(app: Explorer, targets: Sequence[str]) -> None:
    if answer := await app.with_store(lambda store: stored_profiles(store, targets)):
        await _show(app, answer, targets)
    else:
        await _take(app, targets)


async def _take(app: Explorer, targets: Sequence[str]) -> None:
    """Profile as a job, and show the graph once the user has closed any dialog."""
    from perfx.explorer.handlers.running import start
    from perfx.operations.job import Finished
    from perfx.operations.profile import ProfileOptions, profile_job

    async def show(answer: ProfileAnswer) -> None:
        await app.until_nothing_is_asked()
        await _show(app, answer, targets)

    def ended(finished: Finished) -> None:
        if isinstance(finished.answer, ProfileAnswer):
            app.run_worker(app.guarded(partial(show, finished.answer)))
        else:
            app.report(finished.answer)

    await start(app, lambda store: profile_job(store, targets, ProfileOptions()), ended)


async def _show(app: Explorer, answer: ProfileAnswer, targets: Sequence[str]) -> None:
    view = await app.in_thread(lambda: FlameView(flame_graph(answer)))
    while key := await app.ask(FlameScreen(answer, view)):
        if key == "r":
            await _take(app, targets)
            return
        if key == "e":
            await app.guarded(partial(_export, app, answer))
        elif key == "i":
            from perfx.explorer.screens.answer import AnswerReader

            await app.ask(AnswerReader(answer))
        else:
            await app.ask(Reader("The flame graph", HELP))


async def _export(app: Explorer, answer: ProfileAnswer) -> None:
    from perfx.explorer.handlers.exporting import ask_new_file

    formats = ", ".join(f"{suffix} {format}" for suffix, format in SUFFIXES.items())
    advice = f"The name's ending picks the format: {formats}."
    if path := await ask_new_file(app, "Export the profile", "profile.svg", SUFFIXES, advice):
        app.report(await app.in_thread(partial(export_profile, answer, path)))
