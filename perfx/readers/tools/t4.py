"""T4, the results format that the autotuners Kernel Tuner and KTT share."""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from perfx.core.dimension import Dimension, free_name
from perfx.core.records import Details, Run, Status, Summary
from perfx.core.units import Unit, find_unit
from perfx.readers.results import Result, assemble
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.kernel_tuner import KNOWN, SUCCESS, failure
from perfx.readers.tools.tool_json import as_value, facts_at, tool_json
from perfx.readers.values import as_number, as_numbers, timestamp

_STATUSES: dict[str, Status] = {
    "correct": "ok",
    "compile": "build-failed",
    "correctness": "wrong-output",
    "timeout": "timeout",
}
_TIMES = ("time", "TotalDuration")


class _Measurement(Struct):
    name: str
    value: Any = None
    unit: str | None = None


class _Times(Struct):
    runtimes: Any = None
    compilation: Any = None
    compilation_time: Any = None


class _Result(Struct):
    configuration: dict[str, Any]
    invalidity: str = "correct"
    correctness: float | bool | None = None
    times: _Times | None = None
    measurements: list[_Measurement] = []
    objectives: list[str] = []
    timestamp: Any = None

    @property
    def time(self) -> _Measurement:
        return next((m for m in self.measurements if m.name in _TIMES), _Measurement("time"))


class _Report(Struct):
    results: list[_Result]
    metadata: dict[str, Any] = {}


def read(source: Source, options: Options) -> Imported:
    report = tool_json(source, _Report)
    stated = find_unit(str(report.metadata.get("timeunit", "")))
    units = (
        find_unit(m.unit or "") for result in report.results for m in result.measurements if m.name in _TIMES
    )
    usual = stated or next(filter(None, units), Unit(""))
    facts = facts_at(report.metadata, host="device", compute_api="compute_api", tuner="autotuner")
    dimensions = {"time": Dimension("time", "metric", usual.base, "lower")}
    results = []
    for given in report.results:
        status, details = _outcome(given)
        run = Run(
            parameters={name: as_value(item) for name, item in given.configuration.items()},
            status=status,
            environment=facts,
            started=timestamp(given.timestamp),
            details=details,
        )
        results.append(Result(run, {}))
        if status == "ok":
            _measure(results[-1], given, stated, usual, dimensions)
    if len(dimensions) > 1 and not any("time" in result.metrics for result in results):
        del dimensions["time"]
    return assemble("T4", source, options, results, dimensions.values())


def _outcome(given: _Result) -> tuple[Status, Details]:
    status = _STATUSES.get(given.invalidity, "failed")
    if status != "ok":
        return status, Details(message=f"Invalid: {given.invalidity}.")
    if given.correctness == 0:
        return "wrong-output", Details()
    # Kernel Tuner can call a failed configuration correct, with the error as its time.
    return failure(given.time.value, (m.value for m in given.measurements)) or SUCCESS


def _measure(
    result: Result, given: _Result, stated: Unit | None, usual: Unit, dimensions: dict[str, Dimension]
) -> None:
    times = given.times or _Times()
    main = given.time
    own = find_unit(main.unit or "")
    unit = stated or own or usual
    if times.runtimes and isinstance(times.runtimes, list):
        result.samples["time"] = unit.to_base(as_numbers(times.runtimes))
    elif main.value and isinstance(main.value, list):
        result.samples["time"] = (own or usual).to_base(as_numbers(main.value))
    elif (mean := as_number(main.value)) is not None:
        result.run.summaries["time"] = Summary(mean=(own or usual).to_base(mean))
    for measurement in given.measurements:
        if measurement is not main and (number := as_number(measurement.value)) is not None:
            dimension, scale = _described(
                measurement.name, measurement.unit, measurement.name in given.objectives
            )
            dimensions.setdefault(dimension.name, dimension)
            result.add_figure(dimension.name, scale.to_base(number))
    if build := as_number(times.compilation or times.compilation_time):
        dimensions.setdefault("build_time", Dimension("build_time", "metric", unit.base, "lower"))
        result.add_figure("build_time", unit.to_base(build))


@lru_cache(maxsize=1024)
def _described(name: str, unit_name: str | None, objective: bool) -> tuple[Dimension, Unit]:
    """Objectives, rates such as GFLOP/s and what Kernel Tuner observes are metrics. The rest are counters."""
    if name in KNOWN and not unit_name:
        return KNOWN[name]
    name, unit = free_name(name, ("time", "build_time")), find_unit(unit_name or "") or Unit(unit_name or "")
    if objective or "/" in name:
        return Dimension(name, "metric", unit.base), unit
    return Dimension(name, "counter", unit.base), unit
