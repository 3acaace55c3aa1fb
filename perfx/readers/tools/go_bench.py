"""The text of `go test -bench`, also as wrapped by `-json`. Go's proposal 14313 defines it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from perfx.core.dimension import STANDARD_METRICS, Dimension, free_name
from perfx.core.records import Details, Environment, Run, Status
from perfx.core.units import Unit, find_unit
from perfx.readers.results import Result, assemble, by_metric, split_name
from perfx.readers.source import Imported, Options, Source
from perfx.readers.values import as_number

_SETTING = re.compile(r"([a-z][^\sA-Z:]*):(?:\s+(.*))?")
_NAME = re.compile(r"Benchmark(?![a-z])\S*")
_FAILURE = re.compile(r"--- FAIL: (Benchmark\S*)")
_CRASH = re.compile(r"^(?:Benchmark\S* *\t)?(?:panic: |fatal error: |signal: )")
_PACKAGE_END = re.compile(r"(ok|FAIL) *\t(\S+).*")
_SUFFIX = re.compile(r"(.*)-(\d{1,9})")
_UNNAMED = "(go test)"
_MACHINE = ("goos", "goarch", "cpu")
_CRASHES = ("panic", "signal", "ok", "go")
_KNOWN = {
    "ns/op": STANDARD_METRICS["time"],
    "sec/op": STANDARD_METRICS["time"],
    "MB/s": Dimension("throughput", "metric", "B/s", "higher"),
    "B/op": Dimension("bytes_per_op", "metric", "B", "lower"),
    "allocs/op": Dimension("allocs_per_op", "metric", better="lower"),
}
_Point = tuple[str, tuple[tuple[str, str], ...]]


class _Line(NamedTuple):
    """One result of a benchmark."""

    process: int
    """`go test` runs all of a package's repetitions in one process."""
    values: dict[str, float] | None
    """By unit. A failure has none."""


class _Event(Struct, rename="pascal"):
    package: str = ""
    output: str = ""


def read(source: Source, options: Options) -> Imported:
    points, directions = _parse(source)
    units = dict.fromkeys(unit for lines in points.values() for line in lines for unit in line.values or ())
    dimensions, scales = {}, {}
    for unit in units:
        dimensions[unit], scales[unit] = _metric(unit, directions.get(unit))
    # A setting that changes within the file tells points apart. One that does not describes the whole run.
    settings = [dict(pairs) for _, pairs in points]
    keys = {key for setting in settings for key in setting} - set(_MACHINE)
    varying = {key for key in keys if key == "pkg" or len({setting.get(key) for setting in settings}) > 1}

    processors = _processors(
        {name for (name, _), lines in points.items() if any(line.values for line in lines)},
        {name for name, _ in points},
    )
    results, arguments = [], {"pkg"}
    for ((name, _), lines), setting in zip(points.items(), settings, strict=True):
        suffix = _SUFFIX.fullmatch(name) if name in processors else None
        parameters = split_name(suffix[1] if suffix else name, "=")
        arguments.update(parameters)
        own = {key: text for key, text in setting.items() if key in varying}
        for key, value in (own | ({"gomaxprocs": suffix[2]} if suffix else {})).items():
            parameters[free_name(key, parameters)] = value
        samples = [
            {dimensions[unit].name: scales[unit].to_base(v) for unit, v in (line.values or {}).items()}
            for line in lines
        ]
        facts: Environment = {
            "host": setting.get("cpu"),
            **{k: v for k, v in setting.items() if k not in own},
        }
        run = Run(parameters=parameters, environment=facts, details=Details(features={"name": name}))
        statuses: list[Status] = ["failed" if line.values is None else "ok" for line in lines]
        executions = list(Counter(line.process for line in lines).values())
        results.append(Result(run, by_metric(samples), statuses, executions))
    return assemble("Go benchmarks", source, options, results, dimensions.values(), arguments=arguments)


def _processors(measured: set[str], names: set[str]) -> set[str]:
    """Find the names whose ending gives GOMAXPROCS. Go adds none for 1, so `size-16` may be a whole name."""
    endings: dict[str, set[str]] = defaultdict(set)
    for found in filter(None, map(_SUFFIX.fullmatch, measured)):
        endings[found[1]].add(found[2])
    # `-cpu 1,2` gives both `size-16` and `size-16-2`, and a function's own name cannot hold a hyphen.
    counts = {end for stem, ends in endings.items() if stem in measured or "/" not in stem for end in ends}
    if not counts and sum(map(len, endings.values())) == len(measured) > 0:
        # Every benchmark runs with each count of processors.
        counts = set.intersection(*endings.values())
        if len(counts) > 1 and not any(stem[-1].isdigit() or "=" in stem for stem in endings):
            counts = set()  # `size-16` and `size-256` could be either, and as names they say nothing false.
    suffixed = filter(None, map(_SUFFIX.fullmatch, names))
    return {
        found[0]
        for found in suffixed
        if (found[2] in counts or "/" not in found[1]) and not counts & endings.get(found[0], set())
    }


def _lines(source: Source) -> Iterator[tuple[int | None, str]]:
    if not source.begins_with("{"):
        yield from enumerate(source.lines(), 1)
        return
    outputs: dict[str, list[str]] = defaultdict(list)
    for number, line in enumerate(source.lines(), 1):
        if line.startswith("{"):
            event = source.decode(line.encode(), _Event, number)
            outputs[event.package].append(event.output)
    for pieces in outputs.values():
        yield from ((None, line) for line in "".join(pieces).splitlines())


def _parse(source: Source) -> tuple[dict[_Point, list[_Line]], dict[str, str]]:
    """Return each point's results, and the units' directions."""
    points: dict[_Point, list[_Line]] = defaultdict(list)
    directions: dict[str, str] = {}
    settings: tuple[tuple[str, str], ...] = ()
    waiting = failed = crashed = ""
    process = 0

    for number, line in _lines(source):
        words = line.split()
        process += line.startswith("goos:")  # Each process begins by printing this.
        if _CRASH.search(line):
            # Go prints a benchmark's name only after a first trial, so the one that crashed may have none.
            crashed = crashed or (words[0] if _NAME.fullmatch(words[0]) else waiting) or _UNNAMED
        if end := _PACKAGE_END.fullmatch(line):
            if end[1] == "FAIL" and (crashed or not failed):
                points[crashed or _UNNAMED, settings].append(_Line(process, None))
            waiting = failed = crashed = ""
        if failure := _FAILURE.search(line):
            # A failure is reported again for each enclosing benchmark.
            if not failed.startswith(f"{failure[1]}/"):
                failed = failure[1]
                points[failed, settings].append(_Line(process, None))
        elif words and _NAME.fullmatch(words[0]):
            # If a benchmark prints anything, its figures follow on a line of their own.
            waiting, words = words[0], words[1:]
        elif (setting := _SETTING.fullmatch(line.rstrip())) and setting[1] not in _CRASHES:
            changed = dict(settings) | {setting[1]: setting[2]}
            settings = tuple(sorted((key, text) for key, text in changed.items() if text))
        elif words[:1] == ["Unit"]:
            directions |= re.findall(r"Unit\s+(\S+)\s.*\bbetter=(\w+)", line)
        if waiting and len(words) > 1 and words[0].isdigit() and (line.startswith(waiting) or "/op" in line):
            points[waiting, settings].append(_Line(process, _figures(source, words, number)))
            waiting = crashed = ""
    if crashed:
        points[crashed, settings].append(_Line(process, None))
    return points, directions


def _figures(source: Source, words: list[str], line: int | None) -> dict[str, float]:
    """Read a count of iterations and the pairs that follow it, as values by unit."""
    values = [as_number(word) for word in words[1::2]]
    if len(words) % 2 == 0 or (values[0] is None and words[1].strip("+-") not in ("NaN", "Inf")):
        raise source.error("a count of iterations must be followed by pairs of value and unit.", line)
    return {unit: value for value, unit in zip(values, words[2::2], strict=True) if value is not None}


def _metric(text: str, better: str | None) -> tuple[Dimension, Unit]:
    """A unit names its metric: `p50-ns` is a time, `text-bytes` a size and `frames/s` a rate."""
    last = text.removesuffix("/op").rpartition("-")[2]
    unit = find_unit(last) if last in ("ns", "us", "µs", "ms", "sec", "B", "bytes", "MB/s", "B/s") else None
    name = free_name(re.sub(r"\W", "_", text.replace("/", "_per_")), [d.name for d in _KNOWN.values()])
    dimension = _KNOWN.get(text) or Dimension(name, "metric", unit.base if unit else "", label=text)
    if better in ("lower", "higher"):
        dimension = replace(dimension, better=better)
    return dimension, unit or Unit("")
