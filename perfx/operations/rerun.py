"""`rerun`: measure stored points again, and after an edit, give the verdict on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from perfx.core.columns import as_text
from perfx.core.commands import placeholders
from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.core.text import first_few, tallied
from perfx.core.version import find_version
from perfx.measuring.differences import version_differences
from perfx.measuring.plan import DEFAULTS
from perfx.measuring.rerun import NoCommandError, NoRecipeError, Target, plan_rerun, plan_variant
from perfx.measuring.source import typed
from perfx.operations.compare import compare_versions
from perfx.operations.job import Finished, Job, Options, Plan, Result, Session
from perfx.operations.reproduction import reproduction_blocks, reproduction_json, reproduction_summary
from perfx.operations.rerun_result import environment_changes, rerun_result
from perfx.operations.results import brief_table, first_point, measured_answer, result_sheets, tally
from perfx.render.comparison_text import change_text, comparison_blocks, interval_text
from perfx.render.document import Block, Paragraph, Preformatted
from perfx.stats.comparison_report import Report
from perfx.storage.address import Address, locate
from perfx.storage.store import Store
from perfx.tables.history import Entry, entries_of
from perfx.tables.lineage import NO_RUN
from perfx.tables.loading import point_runs, split_address
from perfx.tables.sheet import Sheet

__all__ = ["NoCommandError", "NoRecipeError", "rerun", "variable_parameters"]

_MOST_POINTS_DESCRIBED = 50
_MOST_CHANGES_NAMED = 12


def rerun(
    store: Store,
    points: Sequence[str | Address],
    options: Options = DEFAULTS,
    *,
    values: Mapping[str, str] | None = None,
    as_recorded: bool = False,
    command: str = "",
) -> Job:
    """A point is a UID, perhaps with `@VERSION`. With `values`, a variant of the one point is measured.

    `command` runs the harness of points that are benchmarks, where their file does not name it.
    """
    targets = [_target(store, point) for point in points]
    if not values:
        plan = plan_rerun(store, targets, options, as_recorded=as_recorded, command=command)
    elif command:
        raise PerfxError("--command goes without --set: a harness has its own parameters.")
    elif len(targets) == 1:
        changes = {name: typed(text) for name, text in values.items()}
        plan = plan_variant(store, targets[0], changes, options, as_recorded=as_recorded)
    else:
        raise PerfxError("--set makes a variant of one point: give one UID.")
    return Job(store, plan, lambda store, session: _measure(store, session, plan))


def variable_parameters(store: Store, address: Address) -> list[str]:
    """The parameters that the point's recipe uses, and in which a variant can therefore differ."""
    used = placeholders(plan_rerun(store, [Target(address)]).points[-1].packed.recipe)
    return [name for name in store.experiment(address.experiment).parameter_names if name in used]


def _target(store: Store, point: str | Address) -> Target:
    if isinstance(point, Address):
        return Target(point)
    uid, at = split_address(store, point)
    address = locate(store, uid)
    version = "@".join(at)
    if not version:
        return Target(address)
    return Target(address, find_version(store.experiment(address.experiment).versions, version).id)


def _measure(store: Store, session: Session, plan: Plan) -> Finished:
    result = session.measure(plan)
    sheets = result_sheets(store, result)
    blocks: list[Block] = []
    reports: list[Report] = []
    changed: list[str] = []
    repeats: list[Report] = []
    several_hosts = len({run.environment["host"] for run in result.runs}) > 1
    for sheet in sheets:
        name = sheet.table.experiment.name
        if len(sheet.rows) > _MOST_POINTS_DESCRIBED:
            blocks.append(brief_table(sheet))
        else:
            blocks.append(Preformatted(_beside_originals(store, sheet, result)))
        for old_runs, new_runs in _with_references(sheet):
            host = str(new_runs[0].environment["host"]) if several_hosts else ""
            report = compare_versions(store, name, old_runs, new_runs, host)
            if old_runs[0].version == new_runs[0].version:
                repeats.append(report)
                blocks += reproduction_blocks(report, host)
                continue
            differences = version_differences(store, name, old_runs[0].version, new_runs[0].version)
            reports.append(report)
            blocks += [*comparison_blocks(report), _changes_paragraph(differences)]
            changed += differences
    data: dict[str, Any] = {
        "comparisons": [row for report in reports for row in report.records()]
        + [row for report in repeats for row in reproduction_json(report)],
        "changed": list(dict.fromkeys(changed)),
    }
    answer = measured_answer(store, plan, result, sheets, blocks, data)
    summary = tally(result) or _verdict(reports) or reproduction_summary(repeats)
    by_point = rerun_result(sheets, reports, repeats, changed)
    return Finished(answer, summary, first_point(plan, result), bool(reports), result.notes, by_point)


def _with_references(sheet: Sheet) -> list[tuple[list[Run], list[Run]]]:
    """The successful runs that the table shows as a change in their own environment, with the runs before.

    There is a pair of lists for each environment and pair of versions.
    """
    rows, runs = sheet.table.rows, sheet.table.runs
    edits: dict[tuple[object, ...], tuple[list[Run], list[Run]]] = {}
    for row in sorted(sheet.rows.tolist()):
        if rows.reference[row] == NO_RUN:
            continue
        old, new = runs.run(int(rows.reference[row])), runs.run(int(rows.shown[row]))
        if new.status == "ok" and old.environment == new.environment and old.version:
            olds, news = edits.setdefault((rows.environment.codes[row], old.version, new.version), ([], []))
            olds.append(old)
            news.append(new)
    return list(edits.values())


def _changes_paragraph(differences: Sequence[str]) -> Paragraph:
    named = first_few(differences, _MOST_CHANGES_NAMED)
    return Paragraph(f"Changed: {named}" if named else "The two versions' files do not differ.")


def _verdict(reports: Sequence[Report]) -> str:
    comparisons = [comparison for report in reports for comparison in report.comparisons]
    if len(comparisons) == 1:
        [only] = comparisons
        return f"{only.verdict}: {change_text(only.ratio)} ({interval_text(only)})"
    return tallied(comparison.verdict for comparison in comparisons)


def _beside_originals(store: Store, sheet: Sheet, result: Result) -> list[str]:
    """Each new run under the one that it is a change against, with what differs in their environments."""
    name = sheet.table.experiment.name
    ids = set(result.run_ids[name])
    lines = []
    for uid in dict.fromkeys(run.uid for run in result.runs if run.id in ids):
        entries = entries_of(sheet.table, point_runs(store, Address(name, uid)))
        new = [entry for entry in entries if entry.run.id in ids - result.baseline_ids]
        if not new:
            continue
        references = [entry.reference or entries[0].run for entry in new]
        old = [entry for entry in entries if entry.run in references and entry not in new]
        values = " ".join(f"{key}={as_text(value)}" for key, value in new[0].run.parameters.items())
        lines.append(f"{name}:{uid}  {values}")
        shown = [*(entry._replace(change=None) for entry in old), *new]
        labels = [f"{entry.where}  {entry.version}".rstrip() for entry in shown]
        for entry, label in zip(shown, labels, strict=True):
            when = "now" if entry.run.id in ids else entry.when
            lines.append(f"  {when:16}  {label:{max(map(len, labels))}}  {entry.result}")
        for entry, reference in zip(new, references, strict=True):
            lines += _environment_lines(entry, reference)
    return lines


def _environment_lines(entry: Entry, reference: Run) -> list[str]:
    if entry.stand_in and not entry.reference:
        return ["  A stand-in: another program on another machine, so the times do not compare."]
    return [f"  {change}" for change in environment_changes(reference, entry.run)]
