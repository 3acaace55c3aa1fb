"""What every reader of a tool's output shares: from its results to an experiment."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any, TypeAlias

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Ints, Value, offsets_of, spans
from perfx.core.dataset import Dataset
from perfx.core.dimension import STANDARD_METRICS, Dimension, free_name
from perfx.core.experiment import Experiment
from perfx.core.recipe import PackedRecipe
from perfx.core.records import OK, STATUSES, Details, Environment, Status, Summary
from perfx.core.run_table import RunTable, details_key, environment_key
from perfx.core.text import counted
from perfx.core.uid import ids_from_text
from perfx.readers.source import MOST_COLUMNS, MOST_SAMPLES, Imported, Source

Numbers: TypeAlias = Sequence[float | None] | Floats
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_SHORT_RUN = 10
_NO_DETAILS = Details()
_NO_SUMMARY = Summary()


@dataclass(slots=True)
class Result:
    """One run, with its samples by metric."""

    parameters: Mapping[str, Value]
    samples: dict[str, Numbers] = field(default_factory=dict)
    """Lists may differ in length: what is measured once belongs to the first sample."""
    summaries: dict[str, Summary] = field(default_factory=dict)
    status: Status = "ok"
    statuses: Sequence[Status] = ()
    """Of each sample, where they differ from the run's. One failure fails the run."""
    environment: Environment = field(default_factory=dict)
    started: float | None = None
    details: Details = _NO_DETAILS
    uid: str = ""

    @property
    def count(self) -> int:
        return max([len(self.statuses), *map(len, self.samples.values())])

    def measured_once(self, metric: str, value: float) -> None:
        """A figure for the whole run. It makes no sample where the source gives none."""
        if self.samples:
            self.samples[metric] = [value]
        else:
            self.summaries[metric] = Summary(n=1, median=value)


def assemble(
    format: str,
    source: Source,
    results: Sequence[Result],
    dimensions: Iterable[Dimension] = (),
    messages: Iterable[str] = (),
    recipe: PackedRecipe | None = None,
    **about: Any,
) -> Imported:
    """`dimensions` describe what is not a plain parameter, standard metric or counter without a unit.

    `about` holds further fields of the experiment.
    """
    if not results:
        raise source.error(f"it is in the {format} format, but holds no results.")
    given = list(dimensions)
    measured = {d.name: d for d in given if d.measured}
    for name in _names(part for result in results for part in (result.samples, result.summaries)):
        measured.setdefault(name, STANDARD_METRICS.get(name, Dimension(name, "counter")))
    parameters = {d.name: d for d in given if d.role == "parameter"}
    for name in _names(result.parameters for result in results):
        parameters.setdefault(name, Dimension(name, "parameter"))
    if len(measured) + len(parameters) > MOST_COLUMNS:
        raise source.error(f"it has more than {MOST_COLUMNS:,} columns.")
    samples = sum(result.count for result in results)
    check_values(source, max(samples, len(results)) * len(measured) + len(results) * len(parameters))

    runs = _table(_pooled(results, list(parameters)))
    metric_names = _free_names(measured, ())
    parameter_names = _free_names(parameters, metric_names.values())
    runs = replace(
        runs,
        parameters={parameter_names[name]: _typed(column) for name, column in runs.parameters.items()},
        metrics={metric_names[name]: values for name, values in runs.metrics.items()},
        summaries={metric_names[name]: values for name, values in runs.summaries.items()},
    )
    described = (
        *(msgspec.structs.replace(d, name=parameter_names[name]) for name, d in parameters.items()),
        *(msgspec.structs.replace(d, name=metric_names[name]) for name, d in measured.items()),
    )
    names = {d.name for d in described}
    facts = (d for d in given if d.role == "environment" and d.name not in names)
    experiment = Experiment(
        name=source.stem, first_name=source.stem, dimensions=(*described, *facts), **about
    )
    return Imported(format, Dataset(experiment, runs, recipe), (*messages, *_remarks(experiment, runs)))


def check_values(source: Source, count: int) -> None:
    if count > MOST_SAMPLES:
        raise source.error(f"it would make a table of more than {MOST_SAMPLES:,} values. Split it.")


def _remarks(experiment: Experiment, runs: RunTable) -> Iterator[str]:
    if failed := int(np.count_nonzero(runs.status != OK)):
        yield f"{counted(failed, 'point')} did not succeed, and will not be ranked."
    main = next((d for d in experiment.dimensions if d.role == "metric"), None)
    if main and not main.unit:
        yield f"The file gives no unit for {main.name}. Give it with --unit {main.name}=UNIT."
    if main and main.name in runs.summaries and main.name not in runs.metrics:
        yield f"The file summarises {main.name}, and has no samples of it."


def _names(parts: Iterable[Iterable[str]]) -> Iterable[str]:
    return dict.fromkeys(chain.from_iterable(parts))


def _pooled(results: Sequence[Result], parameters: list[str]) -> Sequence[Result]:
    """Repeats of a point in one environment are samples of one run."""
    if len({tuple(map(result.parameters.get, parameters)) for result in results}) == len(results):
        return results
    points: dict[object, list[Result]] = {}
    for result in results:
        # True equals 1, but is another value.
        values = [(n, v, v is True or v is False) for n, v in result.parameters.items() if v is not None]
        key = (result.uid, frozenset(values), *result.environment.items())
        points.setdefault(key, []).append(result)
    return [repeats[0] if len(repeats) == 1 else _joined(repeats) for repeats in points.values()]


def _joined(repeats: list[Result]) -> Result:
    def padded(result: Result, metric: str) -> Floats:
        values = np.asarray(result.samples.get(metric, ()), float)
        return np.concatenate([values, np.full(result.count - len(values), np.nan)])

    return replace(
        next((result for result in repeats if result.details.message), repeats[0]),
        samples={
            metric: np.concatenate([padded(result, metric) for result in repeats])
            for metric in dict.fromkeys(metric for result in repeats for metric in result.samples)
        },
        summaries={
            metric: _joined_summary([r.summaries[metric] for r in repeats if metric in r.summaries])
            for metric in dict.fromkeys(metric for result in repeats for metric in result.summaries)
        },
        status=next((result.status for result in repeats if result.status != "ok"), "ok"),
        statuses=[s for r in repeats for s in (*r.statuses, *[r.status] * (r.count - len(r.statuses)))],
    )


def _joined_summary(parts: list[Summary]) -> Summary:
    """Only a count and a mean carry over."""
    centres = [(part.median if part.mean is None else part.mean, max(part.n or 1, 1)) for part in parts]
    known = [(centre, n) for centre, n in centres if centre is not None]
    if len(parts) == 1 or not known:
        return parts[0]
    total = sum(n for _, n in known)
    return Summary(
        total if all(part.n for part in parts) else None, mean=sum(c * n for c, n in known) / total
    )


def _table(results: Sequence[Result]) -> RunTable:
    counts = np.array([result.count for result in results], np.int32)
    offsets = offsets_of(counts)
    own = np.array([STATUSES.index(result.status) for result in results], np.uint8)
    states = np.repeat(own, counts)
    for row, result in enumerate(results):
        if result.statuses:
            codes = [*map(STATUSES.index, result.statuses)]
            states[offsets[row] : offsets[row] + len(codes)] = codes
            own[row] = next((code for code in codes if code != OK), own[row])
    return RunTable(
        uid=ids_from_text([result.uid or "0" * 16 for result in results]),
        id=np.zeros(len(results), np.uint64),
        status=own,
        started=_finite([result.started for result in results]),
        environment=_keys(_stated_key, [result.environment for result in results]),
        details=_keys(details_key, [result.details for result in results]),
        parameters={
            name: Coded.of([result.parameters.get(name) for result in results])
            for name in _names(result.parameters for result in results)
        },
        counts=counts,
        sample_status=states,
        sample_round=(np.arange(len(states)) - np.repeat(offsets[:-1], counts)).astype(np.int32),
        metrics={
            name: _sample_column([result.samples.get(name, ()) for result in results], offsets)
            for name in _names(result.samples for result in results)
        },
        summaries={
            name: _finite([msgspec.structs.astuple(r.summaries.get(name, _NO_SUMMARY)) for r in results])
            for name in _names(result.summaries for result in results)
        },
    )


def _stated_key(environment: Environment) -> str:
    return environment_key({name: fact for name, fact in environment.items() if fact != ""})


def _keys(key: Callable[[Any], str], items: list[Any]) -> Coded:
    """Results often share one object, which is then encoded once."""
    distinct = dict(zip(map(id, items), items, strict=True))
    positions = {identity: position for position, identity in enumerate(distinct)}
    return Coded.from_codes(np.array([positions[id(item)] for item in items]), map(key, distinct.values()))


def _finite(values: list[Any]) -> Floats:
    array = np.array(values, float)
    return np.where(np.isinf(array), np.nan, array)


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


def _typed(column: Coded) -> Coded:
    """Numbers, for a column that a tool wrote as text. Versions such as 1.9 and 1.10 stay text."""
    texts = [level for level in column.levels if isinstance(level, str)]
    if not texts or not all(map(_DECIMAL.fullmatch, texts)):
        return column
    decimals = [text.partition(".")[2] for text in texts]
    if len({len(d) for d in decimals if d}) > 1 and any(len(d) > 1 and d.endswith("0") for d in decimals):
        return column
    numbers = column.map(lambda v: (float(v) if "." in v else int(v)) if isinstance(v, str) else v)
    return numbers if len(numbers.levels) == len(column.levels) else column


def by_metric(rows: Sequence[Mapping[str, float | None]]) -> dict[str, Numbers]:
    """Samples given one by one, as a list per metric."""
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(n for row in rows for n in row)}


def as_number(item: object) -> float | None:
    """A finite number, also from text. All else is unknown."""
    if type(item) is float:
        return item if item - item == 0 else None
    if isinstance(item, bool) or not isinstance(item, (float, int, str)):
        return None
    try:
        return as_number(float(item))
    except (ValueError, OverflowError):
        return None


def as_numbers(items: list[Any]) -> Floats:
    return np.array(items if set(map(type, items)) == {float} else list(map(as_number, items)), float)


def timestamp(text: object) -> float | None:
    """Of an ISO date. One without a zone counts as UTC, so that a file reads the same everywhere."""
    try:
        moment = datetime.fromisoformat(str(text).removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def joined_parameters(ours: Mapping[str, Value], theirs: Mapping[str, Value]) -> dict[str, Value]:
    """A format's own parameters and the user's, which get a suffix where a name is taken."""
    parameters = dict(ours)
    for name, value in theirs.items():
        parameters[free_name(name, parameters)] = value
    return parameters


def split_name(name: str, separator: str) -> dict[str, Value]:
    """`sort/quick/64/threads:2` as the benchmark `sort/quick`, with `arg2` and `threads`."""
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
