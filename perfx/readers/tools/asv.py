"""airspeed velocity's results, in versions 1 and 2 of its format: a folder of them, or one file."""

from itertools import product
from math import prod
from typing import Any

import msgspec
from msgspec import Struct

from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.readers.results import joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points, figure_by_unit
from perfx.readers.tools.tool_json import as_value, at, tool_json
from perfx.readers.values import as_number

_KINDS = {
    "time": ("time", "s"),
    "timeraw": ("time", "s"),
    "mem": ("memory", "B"),
    "peakmem": ("peak_memory", "B"),
}
_MACHINE_FACTS = {"machine": "host", "num_cpu": "cores"}
_SKIPPED = "skipped"


class _File(Struct):
    commit_hash: str
    results: dict[str, Any]
    date: float | None = None
    """Of the commit, in milliseconds."""
    params: dict[str, Any] = {}
    env_vars: dict[str, Any] = {}
    result_columns: list[str] = []
    benchmark_version: dict[str, str | None] = {}


class _Entry(Struct):
    """Each list has an item for each combination of the parameters."""

    result: list[Any] | None = None
    params: list[list[str]] | None = None
    samples: list[list[float | None] | None] | None = None
    version: str | None = None
    started_at: float | None = None


def read(source: Source, options: Options) -> Imported:
    points = Points("asv", source)
    described = tool_json(load(), dict[str, Any]) if (load := source.members.get("benchmarks.json")) else {}
    files = sorted(_files(points), key=lambda pair: pair[1].date or 0)
    entries = [
        (file, given, name, _entry(file, given, name)) for file, given in files for name in given.results
    ]
    newest = {name: entry.version for _, _, name, entry in entries if entry.version}
    for file, given, name, entry in entries:
        version = points.commit(given.commit_hash, given.date and given.date / 1000)
        facts = given.params | given.env_vars
        environment = {_MACHINE_FACTS.get(key, key): as_value(fact) for key, fact in facts.items()}
        current = at(described.get(name), "version") or newest.get(name)
        for point in _points(file, name, entry, described.get(name)):
            point.version, point.environment, point.repeat = version, environment, len(points.found)
            if entry.version and entry.version != current:
                point.parameters = joined_parameters(point.parameters, {"old_code": entry.version[:8]})
                points.messages.append(
                    "Results from before a benchmark's code changed are apart, by `old_code`."
                )
            points.add(point)
    return points.imported(options, arguments=points.parameter_names)


def _files(points: Points) -> list[tuple[Source, _File]]:
    source = points.source
    if not source.members:
        return [(source, _decoded(source))]
    files = []
    for path, load in source.members.items():
        if path != "benchmarks.json" and not path.endswith("machine.json"):
            file = load()
            try:
                files.append((file, _decoded(file)))
            except PerfxError as error:
                points.messages.append(f"Skipped {error}")
    return files


def _decoded(file: Source) -> _File:
    """In asv's files null is a failure, and NaN a benchmark that was skipped."""
    return tool_json(file, _File, not_a_number=f'"{_SKIPPED}"'.encode())


def _entry(file: Source, given: _File, name: str) -> _Entry:
    item = given.results[name]
    if given.result_columns and isinstance(item, list):
        fields = dict(zip(given.result_columns, item, strict=False))
    else:
        fields = dict(item) if isinstance(item, dict) else {"result": item}
        fields["version"] = given.benchmark_version.get(name)
    if fields.get("result") is not None and not isinstance(fields["result"], list):
        fields["result"] = [fields["result"]]
    try:
        return msgspec.convert(fields, _Entry)
    except msgspec.ValidationError as error:
        raise file.error(f"the result of {name} is not as asv writes it: {error}.") from None


def _points(file: Source, name: str, entry: _Entry, description: object) -> list[Point]:
    axes, names = entry.params or [], at(description, "param_names")
    if not isinstance(names, list) or len(names) != len(axes):
        names = [f"param{place + 1}" for place in range(len(axes))]
    count = prod(map(len, axes))
    if count > 100_000 or (entry.result is not None and len(entry.result) != count):
        raise file.error(f"{name} needs one result for each combination of its parameters.")
    points = []
    for index, values in enumerate(product(*axes)):
        own: dict[str, Value] = {str(key): value.strip("'") for key, value in zip(names, values, strict=True)}
        point = Point(joined_parameters({"benchmark": name}, own))
        point.started = entry.started_at and entry.started_at / 1000
        given = entry.result[index] if entry.result else None
        if given == _SKIPPED:
            point.status, point.message = "cancelled", "The benchmark skipped itself."
        elif (value := as_number(given)) is None:
            point.status, point.message = "failed", "asv has no result for it."
        else:
            samples = entry.samples[index] if entry.samples and index < len(entry.samples) else None
            point.figures = [_figure(name, samples or value, description)]
        points.append(point)
    return points


def _figure(name: str, value: float | list[float | None], description: object) -> Figure:
    """The start of a function's name tells asv what to measure. A `track_` benchmark names its own unit."""
    if kind := _KINDS.get(name.rpartition(".")[2].partition("_")[0]):
        return Figure(kind[0], value, kind[1], "lower")
    unit = str(at(description, "unit") or "")
    return figure_by_unit(value, "" if unit == "unit" else unit, None)
