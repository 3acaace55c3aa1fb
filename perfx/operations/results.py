"""What every operation that measures says of its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from perfx.core.experiment import View
from perfx.core.records import Finding, Run
from perfx.core.text import counted, first_few
from perfx.measuring.plan import Plan
from perfx.measuring.session import Result
from perfx.render.comparison_text import comparison_blocks
from perfx.render.document import Answer, Block, Results
from perfx.stats.diagnosis import findings_of
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.loading import sheet_of_runs
from perfx.tables.sheet import Sheet

_MOST_FAILURES = 10
_MINOR = ("user_time", "system_time", "build_time", "object_size", "wall_time")


def result_sheets(store: Store, result: Result) -> list[Sheet]:
    """For each experiment, a row for each of the job's runs but those that only served to compare with."""
    own = {name: set(ids) - result.baseline_ids for name, ids in result.run_ids.items()}
    return [sheet_of_runs(store, name, list(ids)) for name, ids in own.items() if ids]


def brief_table(sheet: Sheet) -> Results:
    """Leave out the counters and the minor metrics, which `perfx table` still shows."""
    dimension = sheet.table.dimension
    columns = [name for name in sheet.columns if name not in _MINOR and dimension(name).role != "counter"]
    return Results(replace(sheet, view=View(columns=tuple(columns))))


def measured_answer(
    store: Store, plan: Plan, result: Result, sheets: list[Sheet], blocks: list[Block], data: dict[str, Any]
) -> Answer:
    """An operation's own blocks and JSON, with the points, a comparison of the hosts, and what went wrong."""
    order = {point.uid: (place, 0) for place, point in enumerate(plan.points)}
    for place, run in enumerate(result.runs):  # A suite's benchmarks stand in its place.
        order.setdefault(run.uid, (order.get(result.planned_uids.get(run.id, ""), (0, 0))[0], place))
    rows = sorted(
        (row for sheet in sheets for row in sheet.records()), key=lambda row: order[str(row["uid"])]
    )
    data = data | {"points": rows}
    # A split sweep measures no point twice, so its hosts have nothing to be compared on.
    if len({run.environment["host"] for run in result.runs}) > 1 and not plan.options.split:
        from perfx.operations.compare import compare_hosts

        reports = compare_hosts(store, result.without_baselines())
        blocks = [*blocks, *(block for report in reports for block in comparison_blocks(report))]
        if reports:
            data["hosts"] = [report.as_json() for report in reports]
    return conclude(Answer(blocks=blocks, data=data), result, resumable=plan.sweep)


def conclude(answer: Answer, result: Result, *, resumable: bool = False) -> Answer:
    """Add the job's failures, notes and findings to the answer's messages, and set its outcome."""
    remarks = dict.fromkeys([*_failures(result), *_unread(result.runs), *result.notes])
    answer.messages = [*remarks, *answer.messages, *_findings(result.runs)]
    if disturbed := sum(run.disturbed for run in result.runs):
        answer.doubt = f"{counted(disturbed, 'run')} disturbed"
    if result.cancelled:
        advice = ": run it again to resume." if resumable else "."
        answer.messages.append(f"Interrupted. The finished samples are kept{advice}")
        answer.outcome = "interrupted"
    elif not result.ok:
        answer.outcome = "failed"
    return answer


def tally(result: Result) -> str:
    """How many runs failed, if the job did."""
    good = sum(run.status == "ok" for run in result.runs)
    return "" if result.ok or result.cancelled else f"{good} ok, {len(result.runs) - good} failed"


def first_point(plan: Plan, result: Result) -> Address | None:
    first = plan.points[0]
    if not result.runs:
        return None
    return Address(first.experiment, result.runs[0].uid if first.is_suite else first.uid)


def _failures(result: Result) -> Iterator[str]:
    """Each cause once, since a missing compiler fails every point alike."""
    cases: dict[str, list[str]] = {}
    for run in result.runs:
        if run.details.message and run.details.message not in result.notes:
            text = f"@ {run.environment['host']}: {run.outcome}: {run.details.message}"
            role = " as recorded" if run.id in result.baseline_ids else ""
            cases.setdefault(text, []).append(run.uid[:8] + role)
    for text, uids in list(cases.items())[:_MOST_FAILURES]:
        yield f"{first_few(uids, 1)} {text}"
    if len(cases) > _MOST_FAILURES:
        yield "More points failed. `perfx show UID` says why."


def _unread(runs: Sequence[Run]) -> list[str]:
    """Each metric that was not found, once. A mistyped pattern would else show only as a missing column."""
    by_metric = {
        name: f"{run.uid[:8]}: {name} is unknown: {run.details.unknown[name]}."
        for run in reversed(runs)
        for name in run.details.read_from_output
        if run.status == "ok" and name in run.details.unknown
    }
    return list(by_metric.values())


def _findings(runs: Sequence[Run]) -> Iterator[str]:
    """Each kind once, by its first case, since a noisy machine gives every point the same ones."""
    cases: dict[str, list[tuple[str, Finding]]] = {}
    for run in runs:
        if run.status == "ok":
            for finding in findings_of(run):
                cases.setdefault(finding.kind, []).append((run.uid[:8], finding))
    for found in cases.values():
        uids = list(dict.fromkeys(uid for uid, _ in found))
        yield f"! {first_few(uids, 1)}: {found[0][1]}"
