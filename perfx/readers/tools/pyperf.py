"""pyperf's JSON, which pyperformance writes too. Metadata is inherited from file to benchmark to run."""

from typing import Any

from msgspec import Struct

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.records import Details, Run
from perfx.readers.results import Result, assemble, by_metric
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.namesakes import number_namesakes
from perfx.readers.tools.tool_json import as_value, facts_at, tool_json
from perfx.readers.values import as_number, timestamp

_METRICS = {
    "second": STANDARD_METRICS["time"],
    "byte": Dimension("memory", "metric", "B", "lower"),
    "integer": Dimension("count", "metric"),
}


class _Process(Struct):
    metadata: dict[str, Any] = {}
    values: list[float] = []
    samples: list[float] = []
    """Before version 1.0, `values` had this name."""


class _Benchmark(Struct):
    runs: list[_Process]
    metadata: dict[str, Any] = {}
    common_metadata: dict[str, Any] = {}


class _Suite(Struct):
    benchmarks: list[_Benchmark]
    metadata: dict[str, Any] = {}


def read(source: Source, options: Options) -> Imported:
    suite = tool_json(source, _Suite)
    results, dimensions = [], []
    for index, benchmark in enumerate(suite.benchmarks):
        shared = suite.metadata | benchmark.common_metadata | benchmark.metadata
        metadata = shared | (benchmark.runs[0].metadata if benchmark.runs else {})
        if not (metric := _METRICS.get(str(metadata.get("unit", "second")))):
            raise source.error(f"the unit of benchmarks[{index}] must be one of {', '.join(_METRICS)}.")
        samples: list[dict[str, float | None]] = []
        # A calibration run has warm-ups only.
        for process in benchmark.runs:
            own = [{metric.name: as_number(value)} for value in process.values or process.samples]
            if own and (peak := as_number((shared | process.metadata).get("command_max_rss"))):
                own[0]["max_rss"] = peak
            samples += own
        dimensions.append(metric)
        facts = facts_at(
            metadata, host="hostname", cpu="cpu_model_name", os="platform", python="python_version"
        )
        run = Run(
            parameters={"benchmark": as_value(metadata.get("name"))},
            environment=facts,
            started=timestamp(metadata.get("date")),
            details=Details(features={"metadata": shared}),
        )
        executions = [len(process.values or process.samples) for process in benchmark.runs]
        results.append(Result(run, by_metric(samples), executions=executions))
    return assemble("pyperf", source, options, results, dimensions, number_namesakes(results))
