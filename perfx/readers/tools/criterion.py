"""Rust's criterion: its folder, a `raw.csv`, cargo-criterion's JSON messages, or what it prints."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from perfx.readers.results import split_name
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools import cargo_bench
from perfx.readers.tools.points import Figure, Point, Points, figure_by_unit
from perfx.readers.tools.tool_csv import csv_rows
from perfx.readers.tools.tool_json import tool_json, tool_json_line
from perfx.readers.values import as_number

_RATES = {"bytes": "B/s", "bytesdecimal": "B/s", "elements": "elem/s", "bits": "bit/s"}


class _Benchmark(Struct):
    group_id: str
    function_id: str | None = None
    value_str: str | None = None
    throughput: dict[str, Any] | None = None


class _Samples(Struct):
    iters: list[float]
    times: list[float]


class _Amount(Struct):
    per_iteration: float
    unit: str


class _Message(Struct):
    id: str
    iteration_count: list[float]
    measured_values: list[float]
    unit: str
    throughput: list[_Amount] = []


def read(source: Source, options: Options) -> Imported:
    points = Points("criterion", source)
    if source.members:
        _read_folder(points)
    elif b"iteration_count" not in source.data:
        return cargo_bench.read(source, options)
    elif b'"benchmark-complete"' in source.data:
        _read_messages(points)
    else:
        _read_csv(points, source)
    return points.imported(options, arguments=points.parameter_names - {"baseline"})


def _point(source: Source, name: str, samples: _Samples, unit: str, amounts: Mapping[str, Any]) -> Point:
    """A sample is the total of many iterations. `amounts` are what one iteration processes."""
    if len(samples.iters) != len(samples.times) or min(samples.iters, default=0) <= 0:
        raise source.error(f"each sample of {name} needs a time and a count of iterations.")
    times = [time / count for time, count in zip(samples.times, samples.iters, strict=True)]
    figures = [figure_by_unit(times, unit, "lower")]
    for kind, given in amounts.items():
        if unit == "ns" and kind.lower() in _RATES and (amount := as_number(given)):
            rates = [amount * 1e9 / time if time else None for time in times]
            figures.append(Figure("throughput", rates, _RATES[kind.lower()], "higher"))
    return Point(split_name(name, "="), figures, features={"name": name})


def _name(parts: Sequence[str | None]) -> str:
    return "/".join(filter(None, parts))


def _read_folder(points: Points) -> None:
    """`new` holds a benchmark's last run, `base` a copy, and any other folder a baseline saved by name."""
    members = points.source.members
    benchmarks: dict[PurePosixPath, dict[str, PurePosixPath]] = defaultdict(dict)
    for path in map(PurePosixPath, members):
        if path.name == "benchmark.json":
            benchmarks[path.parent.parent][path.parent.name] = path.parent
    for place, folders in benchmarks.items():
        if "new" in folders:
            folders.pop("base", None)
        saved = {baseline: _read_saved(points.source, folder) for baseline, folder in folders.items()}
        if any(point == saved.get("new") for baseline, point in saved.items() if baseline != "new"):
            del saved["new"]
        for baseline, point in saved.items():
            point.context = {"folder": str(place)}
            point.features["baseline"] = baseline
            points.add(point)
    if len({point.features["baseline"] for point in points.found}) > 1:
        for point in points.found:
            point.parameters = {**point.parameters, "baseline": point.features["baseline"]}


def _read_saved(source: Source, folder: PurePosixPath) -> Point:
    # Only raw.csv names the unit, which is not ns with a measurement of the user's own.
    if raw := source.members.get(str(folder / "raw.csv")):
        found = Points("criterion", source)
        _read_csv(found, raw())
        if len(found.found) == 1:
            return found.found[0]
    if not (load := source.members.get(str(folder / "sample.json"))):
        raise source.error(f"{folder} has no sample.json. Run that benchmark again, or remove its folder.")
    benchmark = tool_json(source.members[str(folder / "benchmark.json")](), _Benchmark)
    file = load()
    if file.begins_with("["):  # Before version 0.3.3 the file is a pair of lists.
        samples = _Samples(*tool_json(file, tuple[list[float], list[float]]))
    else:
        samples = tool_json(file, _Samples)
    name = _name([benchmark.group_id, benchmark.function_id, benchmark.value_str])
    return _point(file, name, samples, "ns", benchmark.throughput or {})


def _read_csv(points: Points, source: Source) -> None:
    benchmarks: dict[tuple[str, str, str, str], _Samples] = defaultdict(lambda: _Samples([], []))
    for line, row in csv_rows(source):
        if row.get("iteration_count") == "iteration_count":
            continue  # Several files were joined.
        total = as_number(row.get("sample_measured_value") or row.get("sample_time_nanos"))
        count = as_number(row.get("iteration_count"))
        if total is None or count is None:
            raise source.error("this row needs a measured value and an iteration_count.", line)
        name = _name([row.get("group"), row.get("function"), row.get("value")])
        key = (name, row.get("unit", "ns"), row.get("throughput_type", ""), row.get("throughput_num", ""))
        benchmarks[key].iters.append(count)
        benchmarks[key].times.append(total)
    for (name, unit, kind, amount), samples in benchmarks.items():
        points.add(_point(source, name, samples, unit, {kind: amount}))


def _read_messages(points: Points) -> None:
    for number, line in enumerate(points.source.lines(), 1):
        if '"benchmark-complete"' in line:
            message = tool_json_line(points.source, line, _Message, number)
            samples = _Samples(message.iteration_count, message.measured_values)
            amounts = {amount.unit: amount.per_iteration for amount in message.throughput}
            points.add(_point(points.source, message.id, samples, message.unit, amounts))
