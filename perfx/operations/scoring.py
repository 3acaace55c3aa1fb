"""Gathering a suite's results: from a SPEC report, a recipe's `[suite]`, or beside a reference experiment."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from perfx.analyses.score.scorecard import TUNINGS, BenchmarkResult, Scorecard, has_ratios
from perfx.core.columns import Ints, as_text
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.records import Run
from perfx.core.suite import Suite
from perfx.storage.store import Store
from perfx.tables.cells import is_numeric, show_value
from perfx.tables.loading import open_sheet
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
    """Whether it can be scored without being given a reference."""
    packed = store.recipe(table.experiment.name)
    return bool(packed and packed.recipe.suite) or has_ratios(table)


def card_at(store: Store, address: str, reference: str = "", sheet: Sheet | None = None) -> Scorecard:
    """`address` is EXPERIMENT or EXPERIMENT@HOST, and `sheet` some of its rows."""
    name, host = split_address(store, address)
    sheet = sheet or open_sheet(store, name)
    return score_card(store, sheet, reference, _row_on(sheet, host))


def split_address(store: Store, address: str) -> tuple[str, str]:
    name, _, host = address.rpartition("@")
    return (address, "") if address in store or not name else (name, host)


def score_card(store: Store, sheet: Sheet, reference: str = "", row: int | None = None) -> Scorecard:
    """In the environment of `row`, or else the latest of those with most points."""
    name = sheet.table.experiment.name
    if not reference and not is_suite(store, sheet.table):
        raise PerfxError(
            f"{name} has no reference times. Declare a [suite] in its recipe, or name an experiment that "
            "ran the same benchmarks with --reference."
        )
    packed = store.recipe(name)
    suite = packed.recipe.suite if packed else None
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
    """Rated by the reference's base times. With `every`, whatever it ran belongs to the suite."""
    name, host = split_address(store, address)
    if name not in store:
        raise PerfxError(
            f"The reference experiment {name} is not in this store. Import it, or measure it on the "
            f"reference machine with `perfx run RECIPE -e {name}`."
        )
    sheet, packed = open_sheet(store, name), store.recipe(name)
    other = _gather(store, sheet, packed.recipe.suite if packed else None, _row_on(sheet, host))
    times = {b: e.time / e.copies for (b, tuning), e in other.entries.items() if tuning == "base" and e.time}
    names = list(dict.fromkeys([*card.benchmarks, *(other.benchmarks if every else [])]))
    notes = [*card.notes, f"Reference times are the base times of {name} on {other.host}."]
    return _rated(replace(card, benchmarks=names, notes=notes), times)


def _row_on(sheet: Sheet, host: str) -> int | None:
    """The row of the latest environment on that host."""
    if not host:
        return None
    table = sheet.table
    rows = {
        table.where_measured(int(group[0])): int(group[0]) for group in table.by_environment(sheet.points)
    }
    if host not in rows:
        raise PerfxError(f"{table.experiment.name} has no results from {host}. {did_you_mean(host, rows)}")
    return rows[host]


def _environment_rows(sheet: Sheet, row: int | None) -> tuple[Ints, list[str]]:
    table = sheet.table
    groups = list(table.by_environment(np.sort(sheet.points)))
    if not len(sheet.points):
        raise PerfxError(f"No point of {table.experiment.name} matches, so there is nothing to score.")
    rows = max(reversed(groups), key=lambda group: (row in group, len(group)))
    if len(rows) > _MOST_POINTS:
        raise PerfxError(
            f"A suite has at most {_MOST_POINTS:,} points, and {table.experiment.name} has more."
        )
    other = f"One of {len(groups)} environments. {table.experiment.name}@HOST chooses another."
    return rows, [other] * (len(groups) > 1)


def _benchmark_column(table: Table) -> str:
    names = table.experiment.parameter_names
    texts = [name for name in names if name not in ("tuning", "flags") and not is_numeric(table, name)]
    texts = [name for name in texts if None not in table.runs.parameters[name].levels]
    if "time" not in table.dimensions or not (texts or "benchmark" in names):
        raise PerfxError(
            f"To be scored, {table.experiment.name} needs times, and a parameter that names them."
        )
    return (
        "benchmark"
        if "benchmark" in names
        else max(texts, key=lambda n: len(table.runs.parameters[n].levels))
    )


def _gather(store: Store, sheet: Sheet, suite: Suite | None, row: int | None) -> Scorecard:
    table, column = sheet.table, _benchmark_column(sheet.table)
    rows, notes = _environment_rows(sheet, row)
    stored = store.runs_of(table.experiment.name, table.uids[rows])
    places = {run_id: place for place, run_id in enumerate(stored.id.tolist())}
    runs = [stored.run(places[run_id]) for run_id in table.runs.id[table.rows.shown[rows]].tolist()]
    entries: dict[tuple[str, str], BenchmarkResult] = {}
    seen: dict[tuple[str, str], Run] = {}
    for run, typical in zip(runs, table.numbers("time")[rows].tolist(), strict=True):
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
        entries[key] = _entry(run, typical)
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
    )


def _entry(run: Run, typical: float) -> BenchmarkResult:
    """`typical` serves where the source gave only a summary."""
    reported, flags = _feature(run, "spec", _ReportFacts) or _ReportFacts(), run.parameters.get("flags")
    times = (run.values("time") or [typical]) if run.status == "ok" else []
    times = times if all(time > 0 for time in times) else []
    ratios = run.values("ratio")
    return BenchmarkResult(
        run.uid,
        run.status if run.status != "ok" or times else "no time",
        times,
        ratios if len(ratios) == len(times) and all(ratio > 0 for ratio in ratios) else [],
        None if flags is None else as_text(flags),
        reported.copies if reported.copies > 0 else 1,
        reported.basepeak,
    )


def _feature(run: Run, name: str, kind: Any) -> Any:
    """A bundle may hold anything under these names."""
    try:
        return msgspec.convert(run.details.features.get(name), kind)
    except msgspec.ValidationError:
        return None


def _facts(table: Table, run: Run) -> dict[str, str]:
    facts = {name: value for name, value in run.environment.items() if name in table.dimensions}
    return {name: str(show_value(value, table.dimension(name))) for name, value in facts.items() if value}
