"""Gathering a suite's results: from a SPEC report, a recipe's `[suite]`, or beside a reference experiment."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from perfx.analyses.score.scorecard import TUNINGS, BenchmarkResult, Scorecard, has_ratios
from perfx.core.columns import Ints, as_text
from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.core.suite import Suite
from perfx.core.text import suggested
from perfx.operations.selection import shown_runs
from perfx.storage.store import Store
from perfx.tables.cells import is_numeric, show_value
from perfx.tables.loading import open_sheet, split_address
from perfx.tables.scope import scope_of
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_MOST_POINTS = 5000


class _ReportFacts(msgspec.Struct, frozen=True):
    """What an imported report says beside its runs."""

    suite: str = ""
    benchmarks: list[str] = []
    scores: dict[str, float] = {}
    valid: bool = True
    basepeak: bool = False
    copies: float = 1


def is_suite(store: Store, table: Table) -> bool:
    """Tell whether the experiment can be scored without being given a reference."""
    return has_ratios(table) or _suite_of(store, table.experiment.name) is not None


def _suite_of(store: Store, name: str) -> Suite | None:
    key = store.recipe_key(name)
    return store.contents.listed_recipe(key)[0].suite if key else None


def scorecard_of(store: Store, sheet: Sheet, reference: str = "", row: int | None = None) -> Scorecard:
    """Score one environment, in its newest version that has as many results as any."""
    name = sheet.table.experiment.name
    if not reference and not is_suite(store, sheet.table):
        raise PerfxError(
            f"{name} has no reference times. Declare a [suite] in its recipe, or name an experiment that "
            "ran the same benchmarks with --reference."
        )
    suite = _suite_of(store, name)
    card = _gather(store, sheet, suite, row)
    given = reference or (suite.reference if suite else {})
    if isinstance(given, str):
        return _rated_against(store, card, given, every=not suite)
    return _rated(card, given) if given else card


def _rated(card: Scorecard, references: Mapping[str, float]) -> Scorecard:
    def rated(entry: BenchmarkResult, reference: float | None) -> BenchmarkResult:
        return replace(entry, ratios=[reference * entry.copies / t for t in entry.times] if reference else [])

    entries = {key: rated(entry, references.get(key[0])) for key, entry in card.entries.items()}
    return replace(card, entries=entries, printed={})


def _rated_against(store: Store, card: Scorecard, address: str, *, every: bool) -> Scorecard:
    """Rate by the reference's base times. With `every`, whatever the reference ran belongs to the suite."""
    name, _ = split_address(store, address)
    if name not in store:
        raise PerfxError(
            f"The reference experiment {name} is not in this store. Import it, or measure it on the "
            f"reference machine with `{suggested('run', 'RECIPE', '-e', name)}`."
        )
    other = _gather(store, open_sheet(store, address), _suite_of(store, name), None)
    times = {b: e.time / e.copies for (b, tuning), e in other.entries.items() if tuning == "base" and e.time}
    names = list(dict.fromkeys([*card.benchmarks, *(other.benchmarks if every else [])]))
    source = f"{name} in version {other.version}" if other.version else name
    notes = [*card.notes, f"Reference times are the base times of {source} on {other.host}."]
    notes += [f"In {name}: {note}" for note in other.held_up.notes()]
    return _rated(replace(card, benchmarks=names, notes=notes), times)


def _benchmark_column(table: Table) -> str:
    names = table.experiment.parameter_names
    texts = [name for name in names if name not in ("tuning", "flags") and not is_numeric(table, name)]
    texts = [name for name in texts if None not in table.runs.parameters[name].levels]
    if "time" not in table.dimensions or not (texts or "benchmark" in names):
        raise PerfxError(
            f"To be scored, {table.experiment.name} needs times, and a parameter that names them."
        )
    if table.unit("time") != "s":
        raise PerfxError(
            f"To be scored, {table.experiment.name} needs the unit of its times. "
            "Import it again with --unit time=UNIT --replace."
        )
    return (
        "benchmark"
        if "benchmark" in names
        else max(texts, key=lambda n: len(table.runs.parameters[n].levels))
    )


def _gather(store: Store, sheet: Sheet, suite: Suite | None, row: int | None) -> Scorecard:
    column = _benchmark_column(sheet.table)
    measured = scope_of(sheet, "time", row, enough=_MOST_POINTS, with_failed=True, as_measured=True)
    scope, held_up = measured.less_waits(), measured.table.held_up(["time"], measured.rows)
    table, _, rows, notes = scope
    if len(rows) > _MOST_POINTS:
        raise PerfxError(
            f"A suite has at most {_MOST_POINTS:,} points, and {table.experiment.name} has more."
        )
    runs = shown_runs(store, table, rows)
    entries: dict[tuple[str, str], BenchmarkResult] = {}
    seen: dict[tuple[str, str], Run] = {}
    for run, times in zip(runs, _times(table, rows), strict=True):
        key = as_text(run.parameters.get(column)), as_text(run.parameters.get("tuning", "base")).lower()
        if key[1] not in TUNINGS or (
            suite and not suite.has({"flags": None, "tuning": "", **run.parameters})
        ):
            continue
        if (first := seen.setdefault(key, run)) is not run:
            apart = [name for name, value in run.parameters.items() if first.parameters.get(name) != value]
            raise PerfxError(
                f"{key[0]} has several {key[1]} results, which differ in {', '.join(apart) or 'UID'}. "
                "Choose one of each with a filter."
            )
        entries[key] = _entry(run, times)
    if suite and suite.peak is not None:
        repeated = [name for name in suite.names if suite.flags(name, "peak") is None]
        entries |= {
            (n, "peak"): replace(entries[n, "base"], basepeak=True)
            for n in repeated
            if (n, "base") in entries
        }
    if (table.rows.latest[rows] != table.rows.shown[rows]).any():
        notes.append("Where a benchmark's latest run failed, its last successful one counts.")
    reported = _feature(runs[0], "spec", _ReportFacts) or _ReportFacts()
    if not reported.valid:
        notes.append("This result is marked as invalid.")
    # A filter must not make an incomplete suite look complete.
    everything = sorted(as_text(level) for level in table.runs.parameters[column].pruned().levels)
    return Scorecard(
        table.experiment.name,
        table.where_measured(int(rows[0])),
        reported.suite,
        suite.names if suite else reported.benchmarks or everything,
        entries,
        reported.scores,
        _feature(runs[0], "system", dict[str, dict[str, str]]) or {"System": _facts(table, runs[0])},
        notes,
        scope.version,
        held_up,
    )


def _times(table: Table, rows: Ints) -> list[list[float]]:
    """Return each row's samples as the table has them, or its one figure where a source gave a summary."""
    values, counts = table.measurements("time", rows).samples
    samples = [own[~np.isnan(own)].tolist() for own in np.split(values, np.cumsum(counts)[:-1])]
    return [
        own or [typical] for own, typical in zip(samples, table.numbers("time")[rows].tolist(), strict=True)
    ]


def _entry(run: Run, times: list[float]) -> BenchmarkResult:
    reported, flags = _feature(run, "spec", _ReportFacts) or _ReportFacts(), run.parameters.get("flags")
    status: str = run.status
    if status != "ok":
        times = []
    elif not all(time > 0 for time in times):
        status, times = "no time", []
    ratios = run.values("ratio")
    return BenchmarkResult(
        run.uid,
        status,
        times,
        ratios if len(ratios) == len(times) and all(ratio > 0 for ratio in ratios) else [],
        None if flags is None else as_text(flags),
        reported.copies if reported.copies > 0 else 1,
        reported.basepeak,
    )


def _feature(run: Run, name: str, kind: Any) -> Any:
    """Return a feature of the run if it has the expected type, since a bundle may hold anything."""
    try:
        return msgspec.convert(run.details.features.get(name), kind)
    except msgspec.ValidationError:
        return None


def _facts(table: Table, run: Run) -> dict[str, str]:
    facts = {name: value for name, value in run.environment.items() if name in table.dimensions}
    return {name: str(show_value(value, table.dimension(name))) for name, value in facts.items() if value}
