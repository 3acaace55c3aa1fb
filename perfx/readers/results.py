"""What every reader of a tool's output shares: from its runs to an experiment."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Value, offsets_of, spans
from perfx.core.dataset import Dataset
from perfx.core.dimension import STANDARD_METRICS, Dimension, free_name, main_metric
from perfx.core.direction import with_direction
from perfx.core.experiment import Experiment
from perfx.core.recipe import PackedRecipe
from perfx.core.records import OK, STATUSES, Run, Status, Summary
from perfx.core.run_table import RunTable, environment_key, environment_of
from perfx.core.text import counted
from perfx.core.value_order import are_release_numbers
from perfx.readers.corrections import corrected
from perfx.readers.pooling import pooled, sample_rounds
from perfx.readers.source import MOST_COLUMNS, MOST_SAMPLES, Imported, Options, Source
from perfx.readers.workloads import with_default_workloads

Numbers: TypeAlias = Sequence[float | None] | Floats
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_SHORT_RUN = 10


class Result(NamedTuple):
    """A run, and beside it its samples as columns: a file may hold millions, too many for `Sample`s.

    The columns may differ in length. What is measured only once belongs to the first sample.
    """

    run: Run
    samples: dict[str, Numbers]
    statuses: Sequence[Status] = ()
    """The status of each sample, if that is not the run's. A failed sample fails the run."""
    executions: Sequence[int] = ()
    """How many of the samples came from each process, in order. If empty, each had a process to itself."""

    @property
    def sample_count(self) -> int:
        return max([len(self.statuses), *map(len, self.samples.values())])

    @property
    def metrics(self) -> list[str]:
        return [*self.samples, *self.run.summaries]

    def add_figure(self, metric: str, value: float) -> None:
        """Add a figure for the whole run. It makes no sample where the source gives none."""
        if self.samples:
            self.samples[metric] = [value]
        else:
            self.run.summaries[metric] = Summary(n=1, median=value)


def assemble(
    format: str,
    source: Source,
    options: Options,
    results: Sequence[Result],
    dimensions: Iterable[Dimension] = (),
    messages: Iterable[str] = (),
    *,
    arguments: Collection[str] = (),
    recipe: PackedRecipe | None = None,
    pool: bool = True,
    **about: Any,
) -> Imported:
    """Make an experiment of the results, with repeats pooled and the user's corrections applied.

    `dimensions` describe what is not a plain parameter, a standard metric or a counter without a unit.
    `arguments` are the parameters that a harness passed to its benchmarks, and so are workloads.
    Without `pool`, the repeats of a point stay runs of their own, as the entries of a log over months do.
    `about` holds further fields of the experiment.
    """
    if not results:
        raise source.error(f"it is in the {format} format, but holds no results.")
    given = list(dimensions)
    measured = {d.name: d for d in given if d.measured}
    for name in _names(result.metrics for result in results):
        measured.setdefault(name, STANDARD_METRICS.get(name, Dimension(name, "counter")))
    parameters = {d.name: d for d in given if d.role == "parameter"}
    for name in _names(result.run.parameters for result in results):
        parameters.setdefault(name, Dimension(name, "parameter"))
    if len(measured) + len(parameters) > MOST_COLUMNS:
        raise source.error(f"it has more than {MOST_COLUMNS:,} columns.")
    counts = np.array([result.sample_count for result in results])
    check_values(
        source, max(int(counts.sum()), len(results)) * len(measured) + len(results) * len(parameters)
    )

    runs = _table(results, counts.astype(np.int32))
    if pool:
        runs = pooled(runs)
    metric_names = _free_names(measured, ())
    parameter_names = _free_names(parameters, metric_names.values())
    columns = {parameter_names[name]: column for name, column in runs.parameters.items()}
    spelled = options.version_column.lower()  # Version 1.10 must not become the number 1.1.
    runs = replace(
        runs,
        parameters={name: c if name.lower() == spelled else _as_numbers(c) for name, c in columns.items()},
        metrics={metric_names[name]: values for name, values in runs.metrics.items()},
        summaries={metric_names[name]: values for name, values in runs.summaries.items()},
    )
    described = (
        *(msgspec.structs.replace(d, name=parameter_names[name]) for name, d in parameters.items()),
        *(
            with_direction(msgspec.structs.replace(d, name=metric_names[name]))
            for name, d in measured.items()
        ),
    )
    names = {d.name for d in described}
    facts = (d for d in given if d.role == "environment" and d.name not in names)
    experiment = Experiment(
        name=source.stem, first_name=source.stem, dimensions=(*described, *facts), **about
    )
    workloads = {new for old, new in parameter_names.items() if old in arguments}
    dataset = with_default_workloads(Dataset(experiment, runs, recipe), workloads)
    with source.named_in_errors():
        dataset = corrected(dataset, options)
    return Imported(format, dataset, (*messages, *_remarks(dataset.experiment, dataset.runs)))


def check_values(source: Source, count: int) -> None:
    if count > MOST_SAMPLES:
        raise source.error(f"it would make a table of more than {MOST_SAMPLES:,} values. Split it.")


def _remarks(experiment: Experiment, runs: RunTable) -> Iterator[str]:
    if failed := int(np.count_nonzero(runs.status != OK)):
        noun = "run" if experiment.versions else "point"
        yield f"{counted(failed, noun)} did not succeed, and will not be ranked."
    main = main_metric(experiment.dimensions)
    if main and not main.unit:
        correction = shlex.quote(f"{main.name}=UNIT")
        yield f"The file gives no unit for {main.name}. Give it with --unit {correction}."
    if main and main.name in runs.summaries and main.name not in runs.metrics:
        yield f"The file summarises {main.name}, and has no samples of it."


def _names(parts: Iterable[Iterable[str]]) -> Iterable[str]:
    return dict.fromkeys(chain.from_iterable(parts))


def _table(results: Sequence[Result], counts: Ints) -> RunTable:
    runs, offsets = RunTable.of([result.run for result in results]), offsets_of(counts)
    status, sample_status = runs.status.copy(), np.repeat(runs.status, counts)
    executions = np.zeros(offsets[-1], np.int32)
    for row, result in enumerate(results):
        if result.statuses:
            codes = [*map(STATUSES.index, result.statuses)]
            sample_status[offsets[row] :][: len(codes)] = codes
            status[row] = max(codes) or status[row]
        if result.executions:
            sizes = [size for size in result.executions if size]
            executions[offsets[row] :][: sum(sizes)] = np.repeat(np.arange(len(sizes)) + 1, sizes)
    return replace(
        runs,
        status=status,
        environment=runs.environment.map(_without_empty_facts),
        counts=counts,
        sample_status=sample_status,
        sample_round=sample_rounds(counts),
        sample_execution=executions,
        metrics={
            name: _sample_column([result.samples.get(name, ()) for result in results], offsets)
            for name in _names(result.samples for result in results)
        },
    )


def _without_empty_facts(key: Value) -> str:
    return environment_key({name: fact for name, fact in environment_of(key).items() if fact != ""})


def _sample_column(given: list[Numbers], offsets: Ints) -> Floats:
    lengths = np.fromiter(map(len, given), np.int64, len(given))
    column = np.full(offsets[-1], np.nan)
    # An array for each run is quicker for long runs, and one list of all values for short ones.
    if lengths.mean() > _SHORT_RUN:
        column[spans(offsets[:-1], lengths)] = np.concatenate([np.asarray(values, float) for values in given])
    else:
        column[spans(offsets[:-1], lengths)] = np.array([*chain.from_iterable(given)], float)
    column[np.isinf(column)] = np.nan
    return column


def _free_names(names: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    used, free = set(taken), {}
    for name in names:
        free[name] = free_name(name.strip() or "unnamed", used)
        used.add(free[name])
    return free


def _as_numbers(column: Coded) -> Coded:
    """Turn numbers that a tool wrote as text into numbers, unless their spelling tells them apart."""
    texts = [level for level in column.levels if isinstance(level, str)]
    if not texts or not all(map(_DECIMAL.fullmatch, texts)) or are_release_numbers(texts):
        return column

    def number(value: Value) -> Value:
        if not isinstance(value, str):
            return value
        return float(value) if "." in value else int(value)

    numbers = column.map(number)
    return numbers if len(numbers.levels) == len(column.levels) else column


def by_metric(samples: Sequence[Mapping[str, float | None]]) -> dict[str, Numbers]:
    """Turn samples that are given one by one into a list per metric."""
    return {name: [sample.get(name) for sample in samples] for name in _names(samples)}


def joined_parameters(ours: Mapping[str, Value], theirs: Mapping[str, Value]) -> dict[str, Value]:
    """Join a format's own parameters and the user's, which get a suffix where a name is taken."""
    parameters = dict(ours)
    for name, value in theirs.items():
        parameters[free_name(name, parameters)] = value
    return parameters


def split_name(name: str, separator: str) -> dict[str, Value]:
    """Read `sort/quick/64/threads:2` as the benchmark `sort/quick`, with `arg2` and `threads`."""
    first, *parts = name.split("/")
    words = [first]
    parameters: dict[str, Value] = {"benchmark": ""}
    for position, part in enumerate(parts, 1):
        key, found, value = part.partition(separator)
        if _DECIMAL.fullmatch(part):
            parameters[free_name(f"arg{position}", parameters)] = part
        elif found and key.isidentifier() and key not in parameters and not value.startswith(separator):
            parameters[key] = value
        else:
            words.append(part)
    return parameters | {"benchmark": "/".join(words)}
