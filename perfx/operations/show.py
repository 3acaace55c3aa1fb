"""Showing one point with all its runs."""

from collections.abc import Iterator

from perfx.core.columns import as_text
from perfx.core.experiment import Experiment, Statistic
from perfx.operations.views import check_statistic
from perfx.render import point_details
from perfx.render.document import Answer, Block, Preformatted
from perfx.render.styled import Styled, painted, styled_printable
from perfx.storage.address import Address, locate
from perfx.storage.store import Store
from perfx.tables.history import Entry

_MOST_SAMPLES = 20
_MOST_RUNS = 20


def show_point(
    store: Store, uid: str, *, stat: Statistic = "median", features: bool = False, all_runs: bool = False
) -> Answer:
    """A point and its runs, oldest first. With `features`, the text lists all that is known of each run.

    The JSON has every run, and the text only the latest ones unless `all_runs` is set.
    """
    check_statistic(stat)
    with store.transaction(write=False):
        address = locate(store, uid)
        experiment = store.experiment(address.experiment)
        entries = point_details.point_entries(store, address, stat)
    return Answer(
        blocks=lambda: _point_blocks(experiment, entries, stat, features, all_runs),
        data=lambda: point_details.entries_document(experiment, entries),
    )


def _point_blocks(
    experiment: Experiment, entries: list[Entry], stat: Statistic, features: bool, all_runs: bool
) -> list[Block]:
    runs = [entry.run for entry in entries]
    address = Address(experiment.name, runs[0].uid)
    lines: list[str] = [painted(str(address), "heading")]
    lines += [f"  {name} = {as_text(value)}" for name, value in point_details.parameters_of(runs).items()]
    if annotation := experiment.annotations.get(address.uid):
        lines += filter(None, (" ".join(f"#{tag}" for tag in annotation.tags), annotation.note))
    if not all_runs and len(entries) > _MOST_RUNS:
        left_out = f"The latest {_MOST_RUNS} of {len(entries):,} runs follow. --all lists every one."
        lines += ["", painted(left_out, "faint")]
        entries = entries[-_MOST_RUNS:]
    for entry in entries:
        result, *remarks = point_details.entry_lines(entry)
        lines += ["", painted(result, "strong" if entry.run.status == "ok" else "bad")]
        lines += [painted(line, "warning") if line.startswith("  !") else line for line in remarks]
        lines += map(_named_line, _run_lines(experiment, entry, stat, features))
    reproduce = f"Reproduce: {point_details.reproduce_command(*address)}"
    return [
        Preformatted(list(map(styled_printable, lines)), wraps=True),
        Preformatted([styled_printable(reproduce)]),
    ]


def _named_line(line: str) -> str:
    name, colon, value = line.partition(": ")
    return Styled("  ", (name + colon, "faint"), value)


def _run_lines(experiment: Experiment, entry: Entry, stat: Statistic, features: bool) -> Iterator[str]:
    run = entry.run
    yield f"run: {run.id}"
    (_, _, *metrics), *rows = point_details.sample_rows(experiment, run, _MOST_SAMPLES)
    if metrics:
        listed = [first_value if status == "ok" else status for _, status, first_value, *_ in rows]
        if len(run.samples) > _MOST_SAMPLES:
            listed.append("…")
        yield f"samples of {metrics[0]}: {', '.join(listed)}"
    yield from point_details.metric_lines(experiment, run, stat)
    facts = point_details.features(run) if features else {**run.environment, **run.details.commands}
    yield from (f"{path}: {value}" for path, value in point_details.flattened(facts) if path)
