"""github-action-benchmark: the history in its `data.js`, and the custom JSON that it takes."""

import re
from dataclasses import replace

from msgspec import Struct

from perfx.core.dimension import Direction
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points, figure_by_unit
from perfx.readers.tools.tool_json import tool_json
from perfx.readers.tools.tool_units import metric_name
from perfx.readers.values import timestamp

_BIGGER_IS_BETTER = ("benchmarkjs", "pytest", "customBiggerIsBetter")
_UNIT_DECIDES = ("jmh", "go")
"""The action takes lower for better in all results of these tools, although some are rates."""


class _Bench(Struct):
    name: str
    value: float | None
    unit: str = ""
    range: str | float | None = None
    extra: object = None


class _Commit(Struct):
    id: str
    message: str = ""
    timestamp: str | None = None


class _Entry(Struct):
    commit: _Commit
    date: float
    tool: str
    benches: list[_Bench]


class _History(Struct):
    entries: dict[str, list[_Entry]]


def read(source: Source, options: Options) -> Imported:
    points = Points("github-action-benchmark", source)
    if source.begins_with("["):
        for bench in tool_json(source, list[_Bench]):
            points.add(_point({"name": bench.name}, bench, None))
        return points.imported(options, ["name"])
    script = re.sub(rb"\A[^{\n]*BENCHMARK_DATA *=", b"", source.data).rstrip().removesuffix(b";")
    for suite, entries in tool_json(replace(source, data=script), _History).entries.items():
        for repeat, entry in enumerate(entries):
            date = timestamp(entry.commit.timestamp) or entry.date / 1000
            version = points.commit(entry.commit.id, date, entry.commit.message.partition("\n")[0])
            better: Direction = "higher" if entry.tool in _BIGGER_IS_BETTER else "lower"
            for bench in entry.benches:
                names = {"suite": suite, "benchmark": bench.name}
                point = points.add(_point(names, bench, None if entry.tool in _UNIT_DECIDES else better))
                point.version, point.repeat, point.started = version, repeat, entry.date / 1000
    return points.imported(options, ["suite"])


def _point(names: dict[str, str], bench: _Bench, better: Direction | None) -> Point:
    unit = bench.unit.partition("\t")[0]  # Go's further metrics may follow the unit.
    if better is None and metric_name(unit, None) != "value":
        better = "lower" if metric_name(unit, None) == "time" else "higher"
    figures: list[Figure] = [figure_by_unit(bench.value, unit, better)]
    features = {key: item for key, item in (("range", bench.range), ("extra", bench.extra)) if item}
    if bench.value is None:
        return Point(names, status="failed", message="It has no value.")
    return Point(names, figures, features=features)
