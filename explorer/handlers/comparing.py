"""Comparing points, versions, hosts, experiments and a parameter's values."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import get_args

import numpy as np

from perfx.core.dimension import Direction
from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.profiling import profile_compared
from perfx.explorer.handlers.running import start
from perfx.explorer.screens.answer import MOST_ROWS, AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.widgets.card_lines import look_of
from perfx.explorer.workspace import Workspace
from perfx.operations import compare as operation
from perfx.operations.compare import Compared, CompareOptions
from perfx.operations.job import Finished, Options
from perfx.operations.remeasure import remeasure
from perfx.render.comparison_text import change_text
from perfx.render.document import Answer, Block
from perfx.render.formats import formatted
from perfx.render.plots.changes import Change, forest
from perfx.render.plots.figure import Figure
from perfx.stats.comparison_report import Report

_MOST_DRAWN = 12
_KEYS = [("r", "remeasure both, interleaved"), ("Z", "flame graph"), ("y", "copy as Markdown")]


async def compare(app: Explorer) -> None:
    await _compare(app, _points(app.opened))


async def compare_experiments(app: Explorer) -> None:
    workspace = app.opened
    name = workspace.name
    others = [Choice(CompareOptions(each.name, name), each.name) for each in app.listing if each.name != name]
    choices = [*_hosts(workspace), *_versions(workspace), *others, *_parameters(workspace)]
    if not choices:
        raise PerfxError("There is no other experiment, host, version or parameter value to compare with.")
    if options := await app.ask(Picker(f"Compare {name} against", choices)):
        await _compare(app, options)


def _points(workspace: Workspace) -> CompareOptions:
    """Of two selected points, the upper one is the baseline."""
    table, address = workspace.table, workspace.address
    if len(workspace.selected) > 2:
        raise PerfxError("Select two points to compare. With b, every row is shown against a baseline.")
    if len(workspace.selected) == 2:
        rows = workspace.sheet.rows[workspace.is_selected(workspace.sheet.rows)]
        first, second = dict.fromkeys(map(id_text, np.r_[table.uids[rows], workspace.selected]))
        return CompareOptions(f"{workspace.name}:{first}", f"{workspace.name}:{second}")
    for uid in (*map(id_text, workspace.selected), workspace.view.baseline):
        if uid and not address.uid.startswith(uid):
            return CompareOptions(f"{workspace.name}:{uid}", str(address))
    if np.count_nonzero(table.runs.uid == table.uids[workspace.row]) < 2:
        raise PerfxError("This point has one run. Select another point with space, or rerun this one with r.")
    if table.rows.reference[workspace.row] < 0:
        return CompareOptions(str(address))
    return CompareOptions(f"{address}@{id_text(table.runs.id[table.rows.shown[workspace.row]])}")


def _hosts(workspace: Workspace) -> Iterator[Choice]:
    name, environments = workspace.name, workspace.table.rows.environments
    hosts = [facts["host"] for facts in environments if "host" in facts and "stand_in" not in facts]
    for a, b in combinations(dict.fromkeys(hosts), 2):
        yield Choice(CompareOptions(f"{name}@{a}", f"{name}@{b}"), f"{b} against {a}", "hosts")


def _versions(workspace: Workspace) -> Iterator[Choice]:
    """The newest version against each older one."""
    name, versions = workspace.name, workspace.table.rows.versions
    names = [versions.names[place] for place in np.unique(versions.of_run).tolist() if place]
    for old in reversed(names[:-1]):
        options = CompareOptions(f"{name}@{old}", f"{name}@{names[-1]}")
        yield Choice(options, f"{names[-1]} against {old}", "versions")


def _parameters(workspace: Workspace) -> Iterator[Choice]:
    columns = workspace.table.runs.parameters
    for name in workspace.experiment.parameter_names:
        if name in columns and len(columns[name].levels) > 1:
            options = CompareOptions(workspace.name, by=name, where=workspace.view.where)
            yield Choice(options, f"each {name} against the first", "parameter")


async def _compare(app: Explorer, options: CompareOptions) -> None:
    answer = await app.with_store(lambda store: operation.compare(store, options))
    if answer.report.metric.better is None:
        ways = [Choice(replace(options, better=way), way) for way in get_args(Direction)]
        if directed := await app.ask(Picker(f"Better {answer.report.metric.name}", ways)):
            await _compare(app, directed)
    else:
        await _show(app, answer)


def _forest(report: Report) -> list[Block]:
    """The changes and their intervals around zero, if they are few enough to take in at a glance."""
    if len(report.comparisons) > _MOST_DRAWN:
        return []
    changes = []
    for label, comparison in zip(report.labels, report.comparisons, strict=True):
        ratios = (comparison.ratio, comparison.low, comparison.high)
        change, low, high = (math.nan if ratio is None else ratio - 1 for ratio in ratios)
        sign, colour = look_of(comparison.verdict)
        text = f"{sign} {change_text(comparison.ratio)} {comparison.verdict}"
        changes.append(Change(label, change, low, high, text, colour))
    drawable = any(not math.isnan(change.low) for change in changes)
    return [Figure([forest(changes)])] if drawable else []


async def _show(app: Explorer, answer: Compared) -> None:
    shown: Answer = answer
    if len(answer.report.comparisons) > MOST_ROWS:
        shown = await app.busy_with(answer.for_screen)
    key = await app.ask(AnswerReader(shown, _KEYS, _forest(answer.report)))
    if key == "y":
        app.copy(formatted(shown, "markdown"))
    elif key == "Z":
        await profile_compared(app, answer.report)
    elif key == "r":
        await start(app, lambda store: remeasure(store, answer, Options()), partial(_remeasured, app))


def _remeasured(app: Explorer, finished: Finished) -> None:
    """Show the new comparison, once the user has closed any dialog."""

    async def show(answer: Compared) -> None:
        await app.until_nothing_is_asked()
        await _show(app, answer)

    if isinstance(finished.answer, Compared):
        app.run_worker(app.guarded(partial(show, finished.answer)))
