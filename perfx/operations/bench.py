"""`bench`: time commands with no recipe, and compare each with the first."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.core.files import check_writable, write_whole
from perfx.core.recipe import Level
from perfx.core.recipe_file import number_range
from perfx.core.records import Run
from perfx.core.text import suggested
from perfx.measuring.bench import Bench, bench_source, fresh_name, plan_bench, title_of, varied_values
from perfx.measuring.plan import DEFAULTS
from perfx.measuring.source import typed
from perfx.operations.bench_comparisons import bench_reports
from perfx.operations.gate import apply_gate, check_limit
from perfx.operations.job import Finished, Job, Options, Plan, Result, Session
from perfx.operations.results import brief_table, first_point, measured_answer, result_sheets, tally
from perfx.render.bench_text import run_summary
from perfx.render.comparison_text import comparison_blocks
from perfx.render.document import Answer, Block, Paragraph, Preformatted, Results
from perfx.render.styled import painted
from perfx.runners.agent.events import metric_name
from perfx.stats.comparison import TOLERANCE
from perfx.stats.comparison_report import Report
from perfx.storage.store import Store
from perfx.tables.sheet import Sheet

__all__ = ["TOLERANCE", "Bench", "bench", "listed_values", "scanned_values"]

_MOST_SUMMARIES = 8


def scanned_values(first: str, last: str, step: str | None) -> list[Level | Decimal]:
    if not step and "." in first + last:
        raise PerfxError("A scan over decimal numbers needs its step: add -D DELTA.")
    count = len(number_range(first, last, step or 1))
    return [Decimal(first), *(Decimal(first) + Decimal(step or 1) * n for n in range(1, count))]


def listed_values(texts: Sequence[str]) -> list[Level | Decimal]:
    return list(map(typed, texts))


def bench(
    store: Store,
    commands: Bench,
    options: Options = DEFAULTS,
    *,
    experiment: str = "",
    merge: bool = False,
    tolerance: float = TOLERANCE,
    fail_if_slower: float | None = None,
    exports: Mapping[str, Path] | None = None,
    against: str | None = None,
) -> Job:
    """`exports` are files to write as well: `json` and `csv` in hyperfine's layouts, and `markdown`.

    With `against`, each command is compared with itself at that revision, and not with the first.
    """
    exports = exports or {}
    check_limit(tolerance, "tolerance")
    check_limit(fail_if_slower)
    if (commands.results or commands.pattern) and exports.keys() - {"markdown"}:
        raise PerfxError("hyperfine's layouts have no place for a suite. Use --json, or `perfx export`.")
    for path in exports.values():
        check_writable(path)
    name = experiment or fresh_name(store)

    def export(store: Store, result: Result) -> None:
        for format, path in exports.items():
            if result.runs:
                write_whole(path, _exported(format, store, name, result).encode())

    if against is not None:
        from perfx.operations.against import Against, against_revision

        return against_revision(
            store,
            *bench_source(commands, options, whole_repository=True),
            Against(against, tolerance, fail_if_slower),
            options,
            experiment=name,
            merge=merge,
            afterwards=export,
        )
    plan = plan_bench(store, commands, options, experiment=name, merge=merge)
    under_shell = [point.uid for point in plan.points if point.commands["run"].shell]

    def work(store: Store, session: Session) -> Finished:
        result = session.measure(plan)
        sheets = result_sheets(store, result)
        blocks: list[Block] = []
        if plan.points[0].is_suite:
            reports = _suite_reports(store, plan, result, tolerance)
            if any(report.comparisons for report in reports):
                blocks.append(Paragraph(f"{name} · `{suggested('table', name)}` has every point."))
            else:
                blocks += map(brief_table, sheets)
        else:
            reports = bench_reports(commands, result.runs, tolerance)
            blocks += _command_blocks(name, commands, result, sheets, len(under_shell), len(plan.points))
        blocks += [block for report in reports for block in comparison_blocks(report)]
        comparisons = [row for report in reports for row in report.records()]
        data = {"experiment": name, "comparisons": comparisons, "under_shell": under_shell}
        answer = measured_answer(store, plan, result, sheets, blocks, data)
        apply_gate(answer, reports, fail_if_slower)
        export(store, result)
        return Finished(answer, tally(result), first_point(plan, result), bool(reports), result.notes)

    return Job(store, plan, work)


def _suite_reports(store: Store, plan: Plan, result: Result, tolerance: float) -> list[Report]:
    from perfx.operations.suite_comparisons import SuiteRuns, suite_reports

    sides = {point: SuiteRuns(title_of(point), result.runs_of(point.uid)) for point in plan.points}
    pairs = [(sides[old], sides[new]) for old, new in plan.compared]
    return suite_reports(store, plan.points[0].experiment, pairs, tolerance)


def _command_blocks(
    name: str, commands: Bench, result: Result, sheets: list[Sheet], under_shell: int, points: int
) -> list[Block]:
    if len(result.runs) <= _MOST_SUMMARIES:
        return [_summaries(name, commands, result.runs)] if result.runs else []
    blocks: list[Block] = list(map(brief_table, sheets))
    if under_shell:
        blocks.append(Paragraph(f"{under_shell:,} of {points:,} ran under a shell, whose start is included."))
    return blocks


def _titles(runs: Sequence[Run]) -> list[str]:
    if len({run.environment["host"] for run in runs}) > 1:
        return [f"{title_of(run)} @ {run.environment['host']}" for run in runs]
    return list(map(title_of, runs))


def _summaries(experiment: str, commands: Bench, runs: Sequence[Run]) -> Preformatted:
    extra = list(map(metric_name, commands.counters))
    if commands.gpu:
        extra += ["gpu_freq", "gpu_power"]
    lines: list[str] = [painted(f"{experiment} · median ± sd (n)", "heading")]
    for title, run in zip(_titles(runs), runs, strict=True):
        lines += run_summary(title, run, extra)
    return Preformatted(lines, wraps=True)


def _exported(format: str, store: Store, name: str, result: Result) -> str:
    from perfx.operations.exporting import read_dataset
    from perfx.operations.handing_on import run_without_credentials, store_without_credentials
    from perfx.render.formats import formatted
    from perfx.render.hyperfine_export import Entry, hyperfine_csv, hyperfine_json

    if format == "markdown":
        with store_without_credentials(store, read_dataset(store, name)) as clean:
            return formatted(Answer(blocks=list(map(Results, result_sheets(clean, result)))), "markdown")
    runs = list(map(run_without_credentials, result.runs))
    titled = zip(_titles(runs), runs, strict=True)
    entries = [Entry(title, varied_values(run), run) for title, run in titled if run.status == "ok"]
    return hyperfine_json(entries) if format == "json" else hyperfine_csv(entries)
