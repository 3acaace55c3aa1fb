"""Bencher Metric Format: each benchmark's measures. Only Bencher's built-in measures have units."""

from msgspec import Struct

from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_json import tool_json

_BUILT_IN = {
    "latency": Figure("time", None, "ns", "lower"),
    "throughput": Figure("throughput", None, "ops/s", "higher"),
    "build-time": Figure("build_time", None, "s", "lower"),
    "file-size": Figure("file_size", None, "B", "lower"),
}


class _Metric(Struct):
    value: float
    lower_value: float | None = None
    upper_value: float | None = None


def read(source: Source, options: Options) -> Imported:
    points = Points("Bencher Metric Format", source)
    for name, measures in tool_json(source, dict[str, dict[str, _Metric]]).items():
        figures = [
            _BUILT_IN.get(measure.lower().replace(" ", "-"), Figure(measure, None))._replace(
                value=metric.value
            )
            for measure, metric in measures.items()
        ]
        # The format does not say whether these are extremes, an interval or a deviation.
        bounds = {
            key: [m.lower_value, m.upper_value] for key, m in measures.items() if m.lower_value is not None
        }
        points.add(Point({"name": name}, figures, features={"bounds": bounds} if bounds else {}))
    return points.imported(options, ["name"])
