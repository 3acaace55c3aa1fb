"""Kernel Tuner's cache files. Its times are in milliseconds."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.records import Details, Run, Status, Summary
from perfx.core.units import Unit
from perfx.readers.results import Result, assemble
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.tool_json import as_value, tool_json
from perfx.readers.values import as_number, timestamp

_MILLISECONDS = Unit("s", per=1000)
_FAILED_TIME = 1e20
"""Old versions wrote this time for a configuration that did not run."""
SUCCESS: tuple[Status, Details] = ("ok", Details())
_OVERHEADS = ("verification_time", "benchmark_time", "strategy_time", "framework_time")
# Its own timings, and what its observers measure.
KNOWN = {
    "compile_time": (STANDARD_METRICS["build_time"], _MILLISECONDS),
    **{key: (Dimension(key, "counter", "s"), _MILLISECONDS) for key in _OVERHEADS},
    **{key: (Dimension(key, "counter", "Hz"), Unit("Hz", 1e6)) for key in ("core_freq", "mem_freq")},
    **{key: (Dimension(key, "metric", "J", "lower"), Unit("J")) for key in ("nvml_energy", "ps_energy")},
    **{key: (Dimension(key, "metric", "W", "lower"), Unit("W")) for key in ("nvml_power", "ps_power")},
    "temperature": (Dimension("temperature", "counter", "°C"), Unit("°C")),
}


class _Cache(Struct):
    tune_params_keys: list[str]
    cache: dict[str, dict[str, Any]]
    device_name: str = ""
    kernel_name: str = ""
    problem_size: Any = None


def read(source: Source, options: Options) -> Imported:
    # While tuning runs, or if it was stopped, the file ends after an entry's comma.
    if (data := source.data.rstrip()).endswith(b"},"):
        source = Source(source.name, data[:-1] + b"}}")
    cache = tool_json(source, _Cache)
    facts = {
        "host": cache.device_name,
        "kernel": cache.kernel_name,
        "problem_size": as_value(cache.problem_size),
    }
    parameters = dict.fromkeys(cache.tune_params_keys)
    known: dict[str, tuple[str, float, float]] = {}
    dimensions = {"time": STANDARD_METRICS["time"]}
    results = []
    for key, entry in cache.cache.items():
        try:
            point = {name: as_value(entry.pop(name)) for name in parameters}
        except KeyError as error:
            raise source.error(f"the cache entry {key} lacks the parameter {error.args[0]}.") from None
        started = timestamp(entry.pop("timestamp", None))
        status, details = failure(entry.get("time"), entry.values()) or SUCCESS
        result = Result(
            Run(parameters=point, environment=facts, status=status, started=started, details=details), {}
        )
        results.append(result)
        if status != "ok":
            continue
        _add_time(result, entry.pop("time", None), entry.pop("times", None))
        for name, item in entry.items():
            if type(item) is float or (type(item) is int and (item := as_number(item)) is not None):
                if name not in known:
                    dimension, unit = KNOWN.get(name) or (Dimension(name, "metric"), Unit(""))
                    dimensions[dimension.name] = dimension
                    known[name] = dimension.name, unit.times, unit.per
                metric, times, per = known[name]
                result.add_figure(metric, item * times / per)
    return assemble("Kernel Tuner cache", source, options, results, dimensions.values())


def _add_time(result: Result, time: object, times: object) -> None:
    """`time` is a mean, and not always of `times`, so it counts only where they are missing."""
    if times and isinstance(times, list):
        result.samples["time"] = [t / 1000 if type(t) is float else _seconds(t) for t in times]
    elif (mean := _seconds(time)) is not None:
        result.run.summaries["time"] = Summary(mean=mean)


def _seconds(milliseconds: object) -> float | None:
    number = as_number(milliseconds)
    return number and _MILLISECONDS.to_base(number)


def failure(time: object, values: Iterable[object]) -> tuple[Status, Details] | None:
    """An error's name may stand in place of any value, and any text or a huge number in place of the time."""
    for value in values:
        if type(value) is str and value.endswith("Config"):
            return "build-failed" if value == "CompilationFailedConfig" else "failed", Details(message=value)
    number = as_number(time)
    if (number is None and isinstance(time, str)) or (number or 0) >= _FAILED_TIME:
        return "failed", Details(message=f"Its time is {time}.")
    return None
