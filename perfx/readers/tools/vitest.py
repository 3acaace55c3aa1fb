"""`vitest bench --outputJson`. Its times are in milliseconds."""

from msgspec import Struct

from perfx.core.records import Summary
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_json import tool_json


class _Benchmark(Struct, rename="camel"):
    name: str
    sample_count: int | None = None
    samples: list[float | None] = []
    mean: float | None = None
    median: float | None = None
    min: float | None = None
    max: float | None = None
    sd: float | None = None
    p99: float | None = None


class _Group(Struct, rename="camel"):
    full_name: str
    benchmarks: list[_Benchmark]


class _File(Struct):
    groups: list[_Group]


class _Report(Struct):
    files: list[_File]


def read(source: Source, options: Options) -> Imported:
    points = Points("vitest", source)
    for group in (group for file in tool_json(source, _Report).files for group in file.groups):
        for given in group.benchmarks:
            point = points.add(Point({"group": group.full_name, "name": given.name}))
            if given.mean is None:
                point.status, point.message = "failed", "It threw an error or was skipped."
            elif given.samples:
                point.figures = [Figure("time", given.samples, "ms", "lower")]
            else:
                # vitest ranks by the mean, and only newer versions give a median.
                time = Summary(given.sample_count, None, given.mean, given.min, given.max, given.sd)
                point.figures = [Figure("time", time, "ms", "lower")] + [
                    Figure(name, Summary(median=value), "ms", role="counter")
                    for name, value in (("p50", given.median), ("p99", given.p99))
                    if value is not None
                ]
    return points.imported(options, ["group"])
