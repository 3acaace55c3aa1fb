"""JMH's `-rf json`, and its tables, which have means alone."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct, convert, field

from perfx.core.columns import Floats, Value
from perfx.core.dimension import Dimension, free_name
from perfx.core.records import Details, Run, Summary
from perfx.core.text import counted
from perfx.core.units import Unit, find_unit
from perfx.readers.results import Result, assemble, check_values, joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.tool_csv import csv_rows, local_number
from perfx.readers.tools.tool_json import as_value, tool_json
from perfx.readers.values import as_number, as_numbers

_Number: TypeAlias = float | str | None
"""JMH writes NaN, +INF and -INF in quotes."""
_TIME = Dimension("time", "metric", "s", "lower", note="Per operation. In mode thrpt, 1 / throughput.")
_THROUGHPUT = Dimension("throughput", "metric", "ops/s", "higher")
_TEXT_HEADER = re.compile(r"(.{0,20}?)Benchmark +((?:\(\S+\) +)*)Mode +Cnt +Score +Error +Units *")
_TEXT_ROW = re.compile(
    r"(\S+) +(.*?) *\b(thrpt|avgt|sample|ss) +(?:(\d+) +)?(≈ \S+|\S+)(?: +(?:±|\?|\+-) +\S+)? +(\S+) *"
)
_PERCENTILE = re.compile(r"(.*[·:])?p[01]\.\d+")


class _Metric(Struct, rename="camel"):
    score_unit: str
    score: _Number = None
    count: int | None = None
    raw_data: list[list[_Number]] = []
    """The scores, by fork and iteration."""
    raw_data_histogram: list[list[list[tuple[float, int]]]] = []
    """Pairs of score and count, by fork and iteration."""

    @property
    def bins(self) -> list[tuple[float, int]]:
        return [pair for fork in self.raw_data_histogram for iteration in fork for pair in iteration]

    @property
    def samples_per_fork(self) -> list[int]:
        forks = self.raw_data_histogram
        sizes = [sum(max(count, 0) for iteration in fork for _, count in iteration) for fork in forks]
        return sizes if self.bins else [len(fork) for fork in self.raw_data]

    def values(self) -> Floats:
        if not (bins := self.bins):
            return as_numbers([value for fork in self.raw_data for value in fork])
        return np.repeat([value for value, _ in bins], [max(count, 0) for _, count in bins])


class _Benchmark(Struct, rename="camel"):
    benchmark: str
    mode: str
    primary_metric: _Metric
    secondary_metrics: dict[str, _Metric] = {}
    threads: int | None = None
    params: dict[str, Any] = {}
    jvm_args: list[str] = []
    jdk: str = field(default="", name="jdkVersion")
    vm_name: str = ""
    forks: int | None = None
    jmh_version: str = ""
    batch_size: int | None = field(default=None, name="measurementBatchSize")
    jvm: str = ""

    @property
    def point(self) -> tuple[object, ...]:
        return self.benchmark, self.mode, self.threads, str(self.params), self.jdk, self.vm_name

    @property
    def settings(self) -> dict[str, Value]:
        return {"jvm_args": " ".join(self.jvm_args), "batch_size": self.batch_size, "jvm": self.jvm}


def read(source: Source, options: Options) -> Imported:
    kind = list[_Benchmark]
    benchmarks = tool_json(source, kind) if source.is_json else convert(_table_records(source), kind)
    check_values(source, sum(abs(count) for b in benchmarks for _, count in b.primary_metric.bins))
    points = {b.point for b in benchmarks}
    # A setting is a parameter only where runs would otherwise be pooled across it.
    differing = [
        name
        for name in (benchmarks[0].settings if benchmarks else ())
        if len({(b.point, b.settings[name]) for b in benchmarks}) > len(points)
    ]
    dimensions = {("time", "s"): _TIME}
    results = []
    arguments: set[str] = set()
    for index, benchmark in enumerate(benchmarks):
        named: dict[str, Value] = {key: getattr(benchmark, key) for key in ("benchmark", "mode", "threads")}
        named |= {name: benchmark.settings[name] for name in differing}
        about = {"jvm_args": benchmark.jvm_args, "forks": benchmark.forks, "jmh": benchmark.jmh_version}
        run = Run(
            parameters=joined_parameters(
                named, {name: as_value(item) for name, item in benchmark.params.items()}
            ),
            environment={"jdk": benchmark.jdk, "vm": benchmark.vm_name},
            details=Details(features=about),
        )
        arguments |= run.parameters.keys() - named.keys()
        primary = benchmark.primary_metric
        result = Result(run, {}, executions=primary.samples_per_fork)
        unit = _unit(primary.score_unit)
        if unit.base not in ("s", "ops/s"):
            raise source.error(
                f"benchmark {index + 1} has the unit {unit.base!r}, which is not one of JMH's."
            )
        _add(result, "time" if unit.base == "s" else "throughput", primary, unit)
        if unit.base == "ops/s":
            dimensions["throughput", unit.base] = _THROUGHPUT
            _add_inverse(result)
        for key, metric in benchmark.secondary_metrics.items():
            if not _PERCENTILE.fullmatch(key) and metric.score_unit != "---":
                unit = _unit(metric.score_unit)
                if (key, unit.base) not in dimensions:
                    taken = ["throughput", *(dimension.name for dimension in dimensions.values())]
                    name = free_name(re.sub(r"\W+", "_", key).strip("_"), taken)
                    dimensions[key, unit.base] = Dimension(name, "counter", unit.base, label=key)
                _add(result, dimensions[key, unit.base].name, metric, unit, raw=not metric.bins)
        results.append(result)
    blank = sum(not {"time", "throughput"} & set(result.metrics) for result in results)
    hint = f"{counted(blank, 'score')} left out: ≈ 10⁻⁴, NaN or the like is no measurement."
    return assemble(
        "JMH", source, options, results, dimensions.values(), [hint] if blank else [], arguments=arguments
    )


def _unit(text: str) -> Unit:
    """Times come out in seconds and rates in operations per second. Other units stay."""
    span = text.removeprefix("ops/").removesuffix("/op")
    unit = Unit("s", 86400) if span == "day" else find_unit(span)
    if not unit or unit.base != "s":
        return Unit(text)
    return Unit("ops/s", unit.per, unit.times) if text.startswith("ops/") else unit


def _add(result: Result, name: str, metric: _Metric, unit: Unit, *, raw: bool = True) -> None:
    if raw and len(values := metric.values()):
        result.samples[name] = unit.to_base(values)
    elif (score := as_number(metric.score)) is not None:
        result.run.summaries[name] = Summary(metric.count, mean=unit.to_base(score))


def _add_inverse(result: Result) -> None:
    if "throughput" in result.samples:
        result.samples["time"] = [1 / each if each else None for each in result.samples["throughput"]]
    elif (rate := result.run.summaries.get("throughput")) and rate.mean:
        result.run.summaries["time"] = Summary(rate.n, mean=1 / rate.mean)


def _table_records(source: Source) -> list[dict[str, Any]]:
    """Read `-rf csv`, `scsv` or `text`, or the end of a run's output. A secondary result has its own row."""
    records: dict[object, dict[str, Any]] = {}
    for line, row in list(_text_rows(source)) or csv_rows(source):
        name, *secondary = re.split("[:·]+", row.get("Benchmark", ""), maxsplit=1)
        params = {
            key.removeprefix("Param: "): text
            for key, text in row.items()
            if key.startswith("Param: ") and text
        }
        threads = int(local_number(row.get("Threads", "")) or 0) or None
        record = {"benchmark": name, "mode": row.get("Mode", ""), "threads": threads, "params": params}
        metric = {"score": local_number(row.get("Score", "")), "scoreUnit": row.get("Unit", "")}
        key = repr(record)
        if not secondary:
            if key in records:
                raise source.error(f"{name} is here twice. Import each run's results as a file.", line)
            count = int(local_number(row.get("Samples", "")) or 1)
            records[key] = record | {"primaryMetric": metric | {"count": count}, "secondaryMetrics": {}}
        elif key in records:
            records[key]["secondaryMetrics"][re.split("[:·]+", secondary[0])[-1]] = metric
    return list(records.values())


def _text_rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    header = None
    for number, text in enumerate(source.lines(), 1):
        header = _TEXT_HEADER.fullmatch(text[:2000]) or header
        # Build tools put something like `[info] ` before each line.
        line = " ".join(text[:2000].removeprefix(header[1]).split()) if header else ""
        if header and (row := _TEXT_ROW.fullmatch(line)):
            names = [f"Param: {name[1:-1]}" for name in header[2].split()]
            values = re.split(" {2,}", text.removeprefix(header[1]).strip())[1 : 1 + len(names)]
            if " ".join(values) != row[2]:
                values = row[2].split()
            if len(values) != len(names):
                raise source.error("this row needs one value for each parameter of the header.", number)
            cells = zip(
                ("Benchmark", "Mode", "Samples", "Score", "Unit"), row.group(1, 3, 4, 5, 6), strict=True
            )
            given = {name: value for name, value in zip(names, values, strict=True) if value != "N/A"}
            yield number, given | {key: cell or "" for key, cell in cells}
