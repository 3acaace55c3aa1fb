"""Extra-P's input: text, both JSON layouts, JSON Lines and TaLPas. None of them has units."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from perfx.core.columns import Value
from perfx.core.dimension import Dimension
from perfx.core.records import Run
from perfx.readers.results import Result, assemble, joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.tool_json import as_value, tool_json, tool_json_line
from perfx.readers.values import as_number

_COORDINATE = re.compile(r"[^\s(),]+")
_BRACKETED = re.compile(r"\((?:[^()]++|\([^()]*+\))*+\)")


class _Measured(NamedTuple):
    region: str
    point: dict[str, Value]
    metric: str
    values: Sequence[float | None]


class _Values(Struct):
    point: list[float]
    values: list[float | None]


class _Nested(Struct):
    parameters: list[str]
    measurements: dict[str, dict[str, list[_Values]]]


class _Named(Struct):
    id: int
    name: str


class _Pair(Struct):
    parameter_id: int
    parameter_value: float


class _Coordinate(Struct):
    id: int
    parameter_value_pairs: list[_Pair]


class _Measurement(Struct):
    callpath_id: int
    coordinate_id: int
    metric_id: int
    value: float | None


class _ById(Struct):
    callpaths: list[_Named]
    metrics: list[_Named]
    parameters: list[_Named]
    coordinates: list[_Coordinate]
    measurements: list[_Measurement]


class _Line(Struct):
    value: float | list[float | None] | None
    params: dict[str, Any] = {}
    parameters: dict[str, Any] = {}
    callpath: str = ""
    metric: str = ""


def read(source: Source, options: Options) -> Imported:
    if not source.begins_with("{"):
        measurements = _text(source)
    elif (
        re.match(r'\s*\{.*"value".*\}\s*$', source.head.lstrip().partition("\n")[0])
        and b'"measurements"' not in source.data
    ):
        measurements = _json_lines(source)
    else:
        measurements = _by_id(source) if b'"coordinate_id"' in source.data else _nested(source)
    points: dict[tuple[tuple[str, Value], ...], dict[str, list[float | None]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for region, point, metric, values in measurements:
        parameters = joined_parameters({"region": region} if region else {}, point)
        name = "time" if metric.lower() == "time" else metric
        points[tuple(parameters.items())][name or "value"] += values
    metrics = dict.fromkeys(metric for samples in points.values() for metric in samples)
    results = [Result(Run(parameters=dict(point)), dict(samples)) for point, samples in points.items()]
    dimensions = [Dimension(name, "metric", better="lower") for name in metrics]
    return assemble("Extra-P", source, options, results, dimensions, arguments=["region"])


def _text(source: Source) -> Iterator[_Measured]:
    parameters: list[str] = []
    points: list[list[float]] = []
    current = {"REGION": "", "METRIC": ""}
    position = 0
    for number, line in enumerate([*source.lines(), "REGION"], 1):
        keyword, *words = line.split() or ["#"]
        keyword = keyword.upper()
        if keyword in current:
            if position not in (0, len(points)):
                raise source.error(f"{position} DATA lines end here, for {len(points)} POINTS.", number - 1)
            current[keyword], position = " ".join(words), 0
        elif keyword == "PARAMETER":
            parameters += words
        elif keyword == "POINTS":
            text, size = " ".join(words), len(parameters)
            numbers = _numbers(source, number, _COORDINATE.findall(text))
            bracketed = {len(_COORDINATE.findall(point)) for point in _BRACKETED.findall(text)}
            if not size or len(numbers) % size or bracketed - {size}:
                raise source.error(
                    f"each point needs a value for each of the {size} parameters above.", number
                )
            points += [numbers[start : start + size] for start in range(0, len(numbers), size)]
        elif keyword == "DATA":
            if position == len(points):
                raise source.error(f"there are more DATA lines than the {len(points)} POINTS.", number)
            point: dict[str, Value] = dict(zip(parameters, points[position], strict=False))
            yield _Measured(current["REGION"], point, current["METRIC"], _numbers(source, number, words))
            position += 1
        elif not keyword.startswith("#"):
            raise source.error("a line must start with PARAMETER, POINTS, REGION, METRIC or DATA.", number)


def _numbers(source: Source, line: int, words: list[str]) -> list[float]:
    for word in words:
        if as_number(word) is None and word.lower() != "nan":
            raise source.error(f"{word!r} is not a number.", line)
    return list(map(float, words))


def _json_lines(source: Source) -> Iterator[_Measured]:
    for number, text in enumerate(source.lines(), 1):
        if text.strip():
            # TaLPas has semicolons between the fields.
            line = tool_json_line(source, re.sub(r';(?=\s*"\w+"\s*:)', ",", text), _Line, number)
            point = {name: as_value(item) for name, item in (line.params or line.parameters).items()}
            values = line.value if isinstance(line.value, list) else [line.value]
            yield _Measured(line.callpath, point, line.metric, values)


def _nested(source: Source) -> Iterator[_Measured]:
    given = tool_json(source, _Nested)
    for region, metrics in given.measurements.items():
        for metric, entries in metrics.items():
            for entry in entries:
                if len(entry.point) != len(given.parameters):
                    raise source.error(f"the point {entry.point} of {region} needs one value per parameter.")
                yield _Measured(
                    region, dict(zip(given.parameters, entry.point, strict=True)), metric, entry.values
                )


def _by_id(source: Source) -> Iterator[_Measured]:
    given = tool_json(source, _ById)
    regions, metrics, parameters = (
        {named.id: named.name for named in part}
        for part in (given.callpaths, given.metrics, given.parameters)
    )
    try:
        points: dict[int, dict[str, Value]] = {
            c.id: {parameters[pair.parameter_id]: pair.parameter_value for pair in c.parameter_value_pairs}
            for c in given.coordinates
        }
        for m in given.measurements:
            yield _Measured(regions[m.callpath_id], points[m.coordinate_id], metrics[m.metric_id], [m.value])
    except KeyError as error:
        raise source.error(f"the id {error} is used, but not defined.") from None
