"""pytest-benchmark's `--benchmark-json`, and the runs that it saves, which mostly lack raw samples."""

from collections import Counter
from typing import Any

from msgspec import Struct

from perfx.core.columns import Value
from perfx.core.dimension import STANDARD_METRICS, Dimension, free_name
from perfx.core.records import Details, Run, Summary
from perfx.readers.results import Result, assemble, joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.namesakes import number_namesakes
from perfx.readers.tools.tool_json import as_value, at, facts_at, tool_json
from perfx.readers.values import as_number, timestamp


class _Stats(Struct):
    rounds: int | None = None
    median: float | None = None
    mean: float | None = None
    min: float | None = None
    max: float | None = None
    stddev: float | None = None
    data: list[float] | None = None


class _Benchmark(Struct):
    fullname: str
    stats: _Stats
    group: Any = None
    params: dict[str, Any] | None = None
    extra_info: dict[str, Any] = {}
    options: dict[str, Any] = {}

    @property
    def test(self) -> str:
        return self.fullname.partition("[")[0]

    @property
    def plain_params(self) -> dict[str, Value]:
        """Objects are saved as their address in memory, which names nothing."""
        values = {name: as_value(item) for name, item in (self.params or {}).items()}
        return {name: value for name, value in values.items() if "UNSERIALIZABLE[" not in str(value)}


class _Report(Struct):
    benchmarks: list[_Benchmark]
    machine_info: dict[str, Any] = {}
    commit_info: dict[str, Any] = {}
    datetime: str = ""


def read(source: Source, options: Options) -> Imported:
    report = tool_json(source, _Report)
    machine = report.machine_info
    facts = facts_at(machine, host="node", cpu="cpu.brand_raw", os="system", python="python_version")
    facts["cpu"] = facts["cpu"] or as_value(at(machine, "cpu.brand"))
    # The test's id is a parameter too wherever the values do not say it all.
    cases = Counter((b.test, *b.plain_params.items()) for b in report.benchmarks)
    unclear = {case[0] for case, count in cases.items() if count > 1}
    unclear |= {b.test for b in report.benchmarks if not b.params or len(b.plain_params) < len(b.params)}

    results, extras = [], {}
    for benchmark in report.benchmarks:
        stats, case = benchmark.stats, benchmark.fullname.partition("[")[2].removesuffix("]")
        named: dict[str, Value] = {"benchmark": benchmark.test}
        if case and benchmark.test in unclear:
            named["id"] = case
        features = {
            "name": benchmark.fullname,
            "group": benchmark.group,
            "options": benchmark.options,
            "extra_info": benchmark.extra_info,
            "commit_info": report.commit_info,
        }
        run = Run(
            parameters=joined_parameters(named, benchmark.plain_params),
            environment=facts,
            started=timestamp(report.datetime),
            details=Details(features=features),
        )
        result = Result(run, {}, executions=[len(stats.data or ())])  # pytest's one process runs every round.
        if stats.data:
            result.samples["time"] = stats.data
        else:
            figures = (stats.median, stats.mean, stats.min, stats.max, stats.stddev)
            run.summaries["time"] = Summary(stats.rounds, *figures)
        for key, item in benchmark.extra_info.items():
            if not isinstance(item, str) and (number := as_number(item)) is not None:
                name = free_name(key, ["time"])
                extras[name] = Dimension(name, "counter")
                run.summaries[name] = Summary(n=1, median=number)
        results.append(result)
    dimensions = [STANDARD_METRICS["time"], *extras.values()]
    messages = number_namesakes(results)
    arguments = {name for result in results for name in result.run.parameters}
    return assemble("pytest-benchmark", source, options, results, dimensions, messages, arguments=arguments)
