"""One point with its runs, as JSON data and as text."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from perfx.core.columns import Value, as_text
from perfx.core.experiment import Experiment, Statistic, View
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.text import first_few
from perfx.core.uid import starts_with
from perfx.render.bench_text import scaling_note
from perfx.stats.diagnosis import findings_of
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.cells import Cell, show_value
from perfx.tables.history import Entry, entries_of, environment_difference, run_cells
from perfx.tables.loading import table_of_point

_MOST_TWINS_NAMED = 5


def reproduce_command(experiment: str, *uids: str) -> str:
    words = ["perfx", "rerun", "--"] if experiment.startswith("-") else ["perfx", "rerun"]
    return shlex.join([*words, *(f"{experiment}:{uid}" for uid in uids)])


def parameters_of(runs: Sequence[Run]) -> dict[str, Value]:
    return {name: value for run in runs for name, value in run.parameters.items()}


def point_entries(store: Store, address: Address, statistic: Statistic = "median") -> list[Entry]:
    """A point's runs, oldest first, each with the change that the table shows for it."""
    table = table_of_point(store, address, View(statistic=statistic))
    rows = table.runs.in_time_order(np.flatnonzero(starts_with(table.runs.uid, address.uid)))
    return entries_of(table, [table.runs.run(row) for row in rows.tolist()])


def entries_document(experiment: Experiment, entries: Sequence[Entry]) -> dict[str, Any]:
    """A point as `perfx show --json` prints it."""
    uid = entries[0].run.uid
    return {
        "uid": uid,
        "experiment": experiment.name,
        "parameters": parameters_of([entry.run for entry in entries]),
        **msgspec.to_builtins(experiment.annotations.get(uid, {})),
        "reproduce": reproduce_command(experiment.name, uid),
        "runs": [_entry_document(entry) for entry in entries],
    }


def _entry_document(entry: Entry) -> dict[str, Any]:
    return run_document(entry.run) | {
        "version": entry.version or None,
        "change": entry.change,
        "change_within_noise": None if entry.change is None else entry.within_noise,
        "reference": entry.reference.id if entry.reference else None,
        "excluded": entry.run.excluded,
        "disturbed": entry.run.disturbed,
        "twins": list(entry.twins),
    }


def run_document(run: Run) -> dict[str, Any]:
    """`samples` holds each metric of the successful samples; those that failed are listed apart."""
    metrics = sorted({name for sample in run.samples if sample.status == "ok" for name in sample.metrics})
    failed = [
        {"index": index, "round": sample.round, "status": sample.status, "metrics": sample.metrics}
        for index, sample in enumerate(run.samples)
        if sample.status != "ok"
    ]
    optional = {"summaries": msgspec.to_builtins(run.summaries), "failed_samples": failed}
    return {
        "id": run.id,
        "host": run.environment.get("host"),
        "status": run.status,
        "started": run.started,
        "samples": {name: run.values(name) for name in metrics},
        **{name: value for name, value in optional.items() if value},
        "environment": run.environment,
        **msgspec.to_builtins(run.details),
    }


def features(run: Run) -> dict[str, Any]:
    """Everything that is known of a run but its samples, nested."""
    parts = {"parameters": run.parameters, "environment": run.environment, "commands": run.details.commands}
    details = msgspec.to_builtins(run.details)
    details = {name: fact for name, fact in details.items() if name not in ("commands", "features")}
    more = {"details": details, "features": run.details.features}
    return {name: part for name, part in (parts | more).items() if part}


def flattened(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(item, f"{path}.{key}" if path else str(key))
    else:
        yield path, value


def entry_lines(entry: Entry) -> Iterator[str]:
    """A run's result, then what qualifies it."""
    yield "  ".join(filter(None, (entry.when, entry.where, entry.version, entry.result)))
    if entry.change is not None and entry.reference_version not in ("", entry.version):
        yield f"  against version {entry.reference_version}"
    if entry.stand_in:
        yield "  another program on another machine, so not compared with the original"
    if entry.reference and (
        changed := environment_difference(entry.reference.environment, entry.run.environment)
    ):
        known = [
            f"{fact} {as_text(old)} → {as_text(new)}" for fact, old, new in changed if None not in (old, new)
        ]
        yield f"  other environment: {'; '.join(known) or 'the two have no fact in common'}"
    if entry.twins:
        yield f"  the same binary as {first_few([uid[:8] for uid in entry.twins], _MOST_TWINS_NAMED)}"
    for line in entry.run.details.message.splitlines():
        yield f"  {line}"
    if entry.run.status == "ok":
        yield from (f"  ! {finding}" for finding in findings_of(entry.run, entry.time_unit))


def metric_cells(
    experiment: Experiment, run: Run, statistic: Statistic
) -> Iterator[tuple[str, Cell | None, str]]:
    """Each metric's name, cell and note. An unknown one has no cell, and its note says why."""
    present = {name for sample in run.samples for name in sample.metrics} | run.summaries.keys()
    table = RunTable.of([run])
    for metric in experiment.dimensions:
        if metric.name in run.details.unknown:
            yield metric.name, None, f"unknown ({run.details.unknown[metric.name]})"
        elif metric.name in present and metric.measured and run.status == "ok":
            [(_, cell)] = run_cells(table, metric, statistic)
            share = run.details.scaled_counters.get(metric.name)
            yield metric.name, cell, metric.note if share is None else scaling_note(share)


def metric_lines(experiment: Experiment, run: Run, statistic: Statistic) -> Iterator[str]:
    for name, cell, note in metric_cells(experiment, run, statistic):
        if cell is None:
            yield f"{name}: {note}"
        else:
            yield f"{name}: {cell}" + (f"  [{note}]" if note else "")


def sample_rows(experiment: Experiment, run: Run, most: int) -> list[list[str]]:
    """A header, then a row for each of the first samples."""
    samples = run.samples[:most]
    present = {name for sample in samples for name in sample.metrics}
    metrics = [dimension for dimension in experiment.dimensions if dimension.name in present]
    rows = [
        [str(index), sample.status, *(str(show_value(sample.metrics.get(m.name), m)) for m in metrics)]
        for index, sample in enumerate(samples)
    ]
    return [["sample", "status", *(metric.name for metric in metrics)], *rows]
