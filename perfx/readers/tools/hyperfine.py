"""hyperfine's `--export-json`, of versions 1 and 2, and its `--export-csv`."""

from typing import Any

from msgspec import Struct

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.core.records import Details, Run, Summary
from perfx.readers.results import Numbers, Result, assemble, by_metric, joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.namesakes import number_namesakes
from perfx.readers.tools.tool_csv import csv_rows, local_number
from perfx.readers.tools.tool_json import as_value, at, tool_json
from perfx.readers.values import as_number

_NAMES = {
    "time_wall_clock": "time",
    "time_user": "user_time",
    "time_system": "system_time",
    "memory_peak_resident": "max_rss",
}
_UNITS = {"second": "s", "byte": "B"}
_RECIPE = PackedRecipe(Recipe(name="bench", run="{!command}", directory="."))


class _Figures(Struct, kw_only=True):
    count: int | None = None
    median: float | None = None
    mean: float | None = None
    min: float | None = None
    max: float | None = None
    stddev: float | None = None
    unit: str | None = None

    def as_summary(self) -> Summary:
        return Summary(self.count, self.median, self.mean, self.min, self.max, self.stddev)


class _Result(_Figures, kw_only=True):
    command: str
    parameters: dict[str, Any] = {}
    # Version 1.
    parameter: str | float | None = None
    user: float | None = None
    system: float | None = None
    times: list[float] | None = None
    memory_usage_byte: list[float] | None = None
    exit_codes: list[int | None] = []
    # Version 2.
    name: str | None = None
    measurements: list[dict[str, Any]] = []
    summary: dict[str, _Figures] = {}


class _Export(Struct):
    results: list[_Result]


def read(source: Source, options: Options) -> Imported:
    given = tool_json(source, _Export).results if source.is_json else _rows(source)
    units = {_NAMES.get(key, key): figures.unit or "" for r in given for key, figures in r.summary.items()}
    further = [
        Dimension(name, "counter", _UNITS.get(unit, unit))
        for name, unit in units.items()
        if name not in STANDARD_METRICS
    ]
    results = list(map(_result, given))
    messages = number_namesakes(results)
    if any(result.memory_usage_byte for result in given):
        messages.append("hyperfine 1 may give as max_rss the peak of an earlier command, if that was higher.")
    dimensions = [STANDARD_METRICS["time"], *further]
    return assemble("hyperfine", source, options, results, dimensions, messages, recipe=_RECIPE)


def _result(given: _Result) -> Result:
    own = {key: as_value(at(v, "value") if isinstance(v, dict) else v) for key, v in given.parameters.items()}
    named = {"name": given.name, "command": given.command, "parameter": given.parameter}
    parameters = joined_parameters({key: value for key, value in named.items() if value is not None}, own)
    codes = given.exit_codes or [run.get("exit_code", 0) for run in given.measurements]
    reasons = ("killed by a signal" if code is None else f"exit status {code}" for code in codes if code != 0)
    samples, summaries = _version_2(given) if given.measurements or given.summary else _version_1(given)
    details = Details(message=", ".join(dict.fromkeys(reasons)))
    run = Run(parameters=parameters, summaries=summaries, details=details)
    return Result(run, samples, ["ok" if code == 0 else "failed" for code in codes])


def _version_1(given: _Result) -> tuple[dict[str, Numbers], dict[str, Summary]]:
    samples = {"time": given.times, "max_rss": given.memory_usage_byte}
    summaries = {} if given.times else {"time": given.as_summary()}
    for name, mean in (("user_time", given.user), ("system_time", given.system)):
        if mean is not None:
            summaries[name] = Summary(n=len(given.times or ()) or None, mean=mean)
    return {name: values for name, values in samples.items() if values}, summaries


def _version_2(given: _Result) -> tuple[dict[str, Numbers], dict[str, Summary]]:
    def sample(measurement: dict[str, Any]) -> dict[str, float | None]:
        figures = {key: item for key, item in measurement.items() if key != "exit_code"}
        return {_NAMES.get(key, key): as_number(at(item, "value")) for key, item in figures.items()}

    samples = by_metric([sample(measurement) for measurement in given.measurements])
    summaries = {_NAMES.get(key, key): figures.as_summary() for key, figures in given.summary.items()}
    return samples, {name: summary for name, summary in summaries.items() if name not in samples}


def _rows(source: Source) -> list[_Result]:
    results = []
    for line, row in csv_rows(source):
        figures = ("mean", "stddev", "median", "user", "system", "min", "max")
        numbers: dict[str, Any] = {name: local_number(row.get(name, "")) for name in figures}
        if numbers["mean"] is None:
            raise source.error("this row needs a mean in seconds.", line)
        if not numbers["stddev"] and numbers["min"] == numbers["max"]:
            numbers["stddev"] = None  # It writes 0 for that of a single run.
        own = {key.removeprefix("parameter_"): row[key] for key in row if key.startswith("parameter")}
        results.append(_Result(command=row.get("command", ""), parameters=own, **numbers))
    return results
