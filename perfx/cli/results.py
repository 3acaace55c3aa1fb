"""Printing what a job measured."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import click

from perfx.cli.output import print_json, print_sheet, say
from perfx.core.columns import as_text
from perfx.core.dimension import STANDARD_METRICS
from perfx.core.experiment import View
from perfx.core.records import Run
from perfx.core.text import printable
from perfx.measuring.plan import Plan
from perfx.measuring.session import Result
from perfx.operations.compare import compare_hosts
from perfx.render.comparison_text import comparison_text
from perfx.stats.comparison_report import Report
from perfx.stats.diagnosis import Finding, diagnose
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.history import environment_difference, history
from perfx.tables.loading import point_runs, sheet_of_runs
from perfx.tables.sheet import Sheet

if TYPE_CHECKING:
    from perfx.measuring.doctor import Survey

INTERRUPTED = 130
_MINOR = ("user_time", "system_time", "build_time", "object_size", "wall_time")


def result_rows(store: Store, plan: Plan, result: Result) -> list[dict[str, Any]]:
    """In the plan's order."""
    rows = [row for name, ids in result.run_ids.items() for row in sheet_of_runs(store, name, ids).records()]
    order = {point.uid: place for place, point in enumerate(plan.points)}
    return sorted(rows, key=lambda row: order[str(row["uid"])])


def print_tables(store: Store, result: Result) -> None:
    for name, ids in result.run_ids.items():
        print_sheet(_brief(sheet_of_runs(store, name, ids)))


def print_findings(runs: Sequence[Run]) -> None:
    """Each kind once, by its first case, since a noisy machine gives every point the same ones."""
    cases: dict[str, list[tuple[Run, Finding]]] = {}
    for run in runs:
        for finding in diagnose(run) if run.status == "ok" else ():
            cases.setdefault(finding.kind, []).append((run, finding))
    for (run, finding), *others in cases.values():
        alike = f" and {len(others):,} more" if others else ""
        say(f"! {run.uid[:8]}{alike}: {finding}")


def print_comparison(report: Report, *, gap: bool = False) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    click.echo("\n" * gap + comparison_text(report, width))


def print_survey(survey: "Survey") -> None:
    click.echo(printable(survey.host))
    for topic, text in survey.lines():
        click.echo(printable(f"  {topic:14} {text}"))


def trips(report: Report, limit: float | None) -> bool:
    """Whether `--fail-if-slower` fails, having said why. A candidate that broke is no pass."""
    if limit is None:
        return False
    slower = [f"{label} is more than {limit * 100:g}% slower." for label in report.slower_than(limit)]
    reasons = slower + [f"{label} did not succeed." for label in report.failed]
    for reason in reasons:
        say(reason)
    return bool(reasons)


def host_reports(store: Store, plan: Plan, result: Result) -> list[Report]:
    """A split sweep measures no point twice, so its hosts have nothing to be compared on."""
    several = len({run.environment["host"] for run in result.runs}) > 1
    return compare_hosts(store, result) if several and not plan.options.split else []


def finish(store: Store, plan: Plan, result: Result, document: dict[str, Any] | None) -> NoReturn:
    """Print what every measuring command prints last, and exit. A document is for `--json`."""
    reports = host_reports(store, plan, result)
    if document is None:
        for report in reports:
            print_comparison(report, gap=True)
    else:
        hosts = {"hosts": [report.as_json() for report in reports]} if reports else {}
        print_json(document | {"points": result_rows(store, plan, result)} | hosts)
    print_findings(result.runs)
    raise click.exceptions.Exit(INTERRUPTED if result.cancelled else int(not result.ok))


def print_beside_originals(store: Store, result: Result) -> None:
    """Each new run under the one that it is a change against, with what differs in their environments."""
    for name, ids in result.run_ids.items():
        for uid in dict.fromkeys(run.uid for run in result.runs if run.id in ids):
            entries = history(point_runs(store, Address(name, uid)), STANDARD_METRICS["time"], "median")
            new = [entry for entry in entries if entry.run.id in ids]
            references = [entry.reference or entries[0].run for entry in new]
            old = [entry for entry in entries if entry.run in references and entry not in new]
            values = " ".join(f"{key}={as_text(value)}" for key, value in new[0].run.parameters.items())
            lines = [f"{name}:{uid}  {values}"]
            width = max(len(entry.where) for entry in old + new)
            for entry in old + new:
                shown = entry if entry in new else entry._replace(change=None)
                lines.append(
                    f"  {'now' if entry in new else entry.when:16}  {entry.where:{width}}  {shown.result}"
                )
            for entry, reference in zip(new, references, strict=True):
                differences = environment_difference(reference.environment, entry.run.environment)
                if entry.stand_in and not entry.reference:
                    lines.append(
                        "  A stand-in: another program on another machine, so the times do not compare."
                    )
                else:
                    lines += [f"  {fact}: {_fact(a)} → {_fact(b)}" for fact, a, b in differences]
            click.echo("\n".join(map(printable, lines)))


def _fact(value: Any) -> str:
    return "unknown" if value is None else as_text(value)


def _brief(sheet: Sheet) -> Sheet:
    """Less the columns that `perfx table` has for whoever wants them."""
    dimension = sheet.table.dimension
    columns = [name for name in sheet.columns if name not in _MINOR and dimension(name).role != "counter"]
    return replace(sheet, view=View(columns=tuple(columns)))
