"""BenchmarkDotNet's JSON and CSV reports, and the table that it prints or saves as Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct

from perfx.core.columns import Value
from perfx.core.records import Summary
from perfx.readers.results import joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import log_lines
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_csv import csv_rows
from perfx.readers.tools.tool_json import at, facts_at, tool_json
from perfx.readers.tools.tool_units import tool_unit
from perfx.readers.values import as_number

_FAILED = "BenchmarkDotNet has no result for it."
_RANDOM_JOB = "Job-[A-Z]{6}"
"""A job without a name gets one like this, which differs from run to run."""
_JOB_COLUMNS = re.compile(
    "Job|Runtime|Jit|Platform|Toolchain|Server|Concurrent|Force|Affinity|EnvironmentVariables|Arguments|Clock"
    "|BuildConfiguration|NuGetReferences|PowerPlanMode|RunStrategy|UnrollFactor|OutlierMode|IterationTime"
    "|(Min|Max)?(Invocation|Iteration|Launch|Warmup|WarmupIteration)Count"
)
_AMOUNT = re.compile(r"(\d(?:[\d,.' \xa0\u202f]*\d)?) ?([^\d\s.,]{1,2})")
_BYTES = {"B": 1, "KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}


class _Measurement(Struct, rename="pascal"):
    iteration_mode: str
    operations: float
    nanoseconds: float
    iteration_stage: str = ""
    launch_index: int = 0


class _Benchmark(Struct, rename="pascal"):
    method: str
    type: str = ""
    namespace: str | None = None
    display_info: str = ""
    parameters: str = ""
    statistics: dict[str, Any] | None = None
    memory: dict[str, Any] | None = None
    measurements: list[_Measurement] | None = None


class _Report(Struct, rename="pascal"):
    benchmarks: list[_Benchmark]
    host_environment_info: dict[str, Any] = {}


def read(source: Source, options: Options) -> Imported:
    points = Points("BenchmarkDotNet", source)
    if source.is_json:
        report = tool_json(source, _Report)
        for benchmark in report.benchmarks:
            points.add(_from_json(benchmark, report.host_environment_info))
        compared = False
    else:
        rows = list(_printed_rows(source)) or list(csv_rows(source))
        _add_rows(points, rows)
        is_one_table = len(re.findall(r" Mean +\|", source.text)) < 2
        compared = is_one_table and any("Ratio" in row for _, row in rows)
    arguments = {name for name in points.parameter_names if not _JOB_COLUMNS.fullmatch(name)}
    # Methods are ways of doing one job only where the report compares them with a baseline.
    return points.imported(options, () if compared else ["Method"], arguments=arguments)


def _from_json(benchmark: _Benchmark, host: dict[str, Any]) -> Point:
    pairs = (pair.partition("=") for pair in re.split(r"&(?=\w+=)", benchmark.parameters) if pair)
    own: dict[str, Value] = {"Type": benchmark.type or None, "Method": benchmark.method}
    # The job stands between the name and the parameters: `Type.Method: Job(Runtime=.NET 8.0) [N=10]`.
    if job := benchmark.display_info.partition(": ")[2].partition(" [")[0]:
        own["Job"] = re.sub(rf"^{_RANDOM_JOB}\((.*)\)$", r"\1", job)
    point = Point(
        joined_parameters(own, {name: value for name, _, value in pairs}),
        context={"Namespace": benchmark.namespace},
        environment=facts_at(host, cpu="ProcessorName", cores="LogicalCoreCount", os="OsVersion"),
    )
    if not (given := benchmark.statistics):
        point.status, point.message = "failed", _FAILED
        return point
    results = [
        m
        for m in benchmark.measurements or ()
        if (m.iteration_mode, m.iteration_stage) == ("Workload", "Result")
    ]
    time: list[float | None] | Summary
    if results:
        time = [m.nanoseconds / m.operations if m.operations else None for m in results]
        point.executions = [len(list(launch)) for _, launch in groupby(m.launch_index for m in results)]
    elif isinstance(values := given.get("OriginalValues"), list) and values:
        time = list(map(as_number, values))
    else:
        figures = (as_number(given.get(key)) for key in ("Median", "Mean", "Min", "Max", "StandardDeviation"))
        time = Summary(int(as_number(given.get("N")) or 0), *figures)
    point.figures = [Figure("time", time, "ns", "lower")]
    # Without the memory diagnoser, some versions write 0 bytes in 0 operations.
    if at(benchmark.memory, "TotalOperations"):
        allocated = as_number(at(benchmark.memory, "BytesAllocatedPerOperation"))
        point.figures = [*point.figures, Figure("allocated", allocated, "B", "lower")]
    return point


def _printed_rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    headings: list[str] = []
    for number, line in log_lines(source):
        cells = [cell.strip().strip("*") for cell in line.strip().removeprefix("|").split("|")[:-1]]
        cells = [cell.replace("&#39;", "'").replace("&quot;", '"') for cell in cells]
        if not cells:
            headings = []
        elif "Method" in cells and "Mean" in cells:
            headings = cells
        elif headings and "".join(cells).strip("-: "):
            if len(cells) != len(headings):
                raise source.error("this row needs one cell for each heading.", number)
            yield number, dict(zip(headings, cells, strict=True))


def _add_rows(points: Points, rows: list[tuple[int, dict[str, str]]]) -> None:
    """The columns before `Mean` describe a benchmark. A CSV file has all settings of the job among them."""
    values = defaultdict(set)
    for line, row in rows:
        if "Mean" not in row or "Method" not in row:
            raise points.source.error("a report needs the columns Method and Mean.", line)
        for heading in list(row)[: list(row).index("Mean")]:
            values[heading].add(row[heading])
    names = list(values)
    settings = (
        names[names.index("Job") : names.index("WarmupCount") + 1]
        if {"Job", "AnalyzeLaunchVariance", "WarmupCount"} <= set(names)
        else []
    )
    kept = [name for name in names if name not in settings or len(values[name]) > 1]
    if "Job" in kept and all(re.fullmatch(_RANDOM_JOB, job) for job in values["Job"]):
        kept.remove("Job")
    mark = _decimal_mark(
        points.source, [row.get(key, "") for _, row in rows for key in ("Mean", "Error", "StdDev")]
    )
    for line, row in rows:
        point = points.add(Point({name: row[name] for name in kept if row.get(name, "?") != "?"}))
        if row["Mean"] == "NA":
            point.status, point.message = "failed", _FAILED
            continue
        times = {key: _amount(row.get(key, ""), mark) for key in ("Mean", "Min", "Max", "StdDev")}
        if times["Mean"] is None:
            raise points.source.error(
                f"the mean {row['Mean']!r} is not a time with its unit. Import the JSON report.", line
            )
        allocated = 0 if row.get("Allocated") == "-" else _amount(row.get("Allocated", ""), mark)
        point.figures = [
            Figure("time", Summary(None, None, *times.values()), "s", "lower"),
            Figure("allocated", None if allocated is None else Summary(mean=allocated), "B", "lower"),
        ]


def _decimal_mark(source: Source, times: list[str]) -> str:
    """Times are written in the user's culture, and always with decimals."""
    marks = {found[1] for time in times if (found := re.search(r"([.,])\d+ ?\D*$", time[:40]))}
    if len(marks) > 1:
        raise source.error("its times have both . and , as the decimal mark. Import the JSON report.")
    return next(iter(marks), ".")


def _amount(cell: str, mark: str) -> float | None:
    """Read a time in seconds or a size in bytes. A KB is 1024 bytes here."""
    if not (match := _AMOUNT.fullmatch(cell[:40])):
        return None
    number, unit = as_number(re.sub(rf"[^\d{mark}]", "", match[1]).replace(",", ".")), tool_unit(match[2])
    if number is None:
        return None
    if match[2] in _BYTES:
        return number * _BYTES[match[2]]
    if match[2] == "m":
        return number * 60
    return unit.to_base(number) if unit.base == "s" else None
