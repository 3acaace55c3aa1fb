"""Google Benchmark's `--benchmark_format`: json, csv and console."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from perfx.core.dimension import Dimension, free_name
from perfx.core.records import Details, Run, Status, Summary
from perfx.core.units import find_unit
from perfx.readers.results import Result, assemble, by_metric, split_name
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import log_lines
from perfx.readers.tools.namesakes import number_namesakes
from perfx.readers.tools.tool_csv import csv_rows, local_number
from perfx.readers.tools.tool_json import facts_at, tool_json
from perfx.readers.values import as_number, timestamp

_SUFFIX = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_BOOKKEEPING = ("family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads")
_SAMPLING = {"iterations", "repeats", "min_time", "min_warmup_time"}
"""These parts of a name say how long the library measures, and are no arguments."""
_CONSOLE_TIMES = re.compile(r"(\S.*?) +(\S+) (ns|us|ms|s) +(\S+) \3 +(\d+)(?: .*)?")
_CONSOLE_FAILURE = re.compile(r"(\S.*?) +(ERROR OCCURRED|SKIPPED): '(.*)'")
_TEXT_COLUMNS = ("name", "time_unit", "label", "error_message")
_DESCRIBED = (
    Dimension("time", "metric", "s", "lower"),
    Dimension("cpu_time", "metric", "s", "lower"),
    Dimension("bytes_per_second", "metric", "B/s", "higher"),
    Dimension("items_per_second", "metric", "items/s", "higher"),
    Dimension("max_bytes_used", "metric", "B", "lower"),
)
_Row = dict[str, Any]


class _Report(Struct):
    benchmarks: list[_Row]
    context: dict[str, Any] = {}


def read(source: Source, options: Options) -> Imported:
    messages = []
    if source.is_json:
        report = tool_json(source, _Report)
    elif re.search("Time +CPU +Iterations", source.head):
        report = _Report(list(_console_rows(source)))
        messages.append("The console rounds times, and its counters are left out. JSON has both in full.")
    else:
        report = _Report(list(_csv_rows(source)))
    # By benchmark, then by aggregate. Repetitions are under "".
    groups: dict[tuple[str, str], dict[str, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    seen: dict[tuple[str, str], list[object]] = defaultdict(list)
    for index, row in enumerate(_with_user_aggregates(report.benchmarks)):
        name, aggregate = row.get("run_name") or row.get("name"), str(row.get("aggregate_name") or "")
        unit = find_unit(str(row.get("time_unit", "ns")))
        if not isinstance(name, str) or not unit or unit.base != "s":
            raise source.error(f"benchmarks[{index}] needs a name, and a time_unit such as ns.")
        if "big_o" in row or "rms" in row:
            continue
        # Old versions mark an aggregate only by the end of its name.
        if (
            not aggregate
            and row.get("run_type") != "iteration"
            and (old := _SUFFIX.fullmatch(str(row.get("name"))))
        ):
            name, aggregate = old.groups()
        elif not aggregate and row.get("run_type") == "aggregate":
            continue
        groups[name, _identity(row, name, aggregate, seen)][aggregate].append(row)

    context = report.context
    results = [_result(name, rows, context) for (name, _), rows in groups.items()]
    messages += number_namesakes(results)
    used = {name for result in results for name in result.metrics}
    dimensions = [dimension for dimension in _DESCRIBED if dimension.name in used]
    counters = [Dimension(name, "counter") for name in sorted(used - {d.name for d in _DESCRIBED})]
    if context.get("cpu_scaling_enabled"):
        messages.append("CPU frequency scaling was on, so the times may be noisy.")
    arguments = {name for result in results for name in result.run.parameters} - _SAMPLING
    return assemble(
        "Google Benchmark", source, options, results, dimensions + counters, messages, arguments=arguments
    )


def _identity(row: _Row, name: str, aggregate: str, seen: dict[tuple[str, str], list[object]]) -> str:
    """Tell benchmarks of one name apart: by the library's numbers, or else by their order in one output.

    All repetitions of a benchmark have one count of iterations, and each of its aggregates comes once.
    """
    if "family_index" in row:
        return f"{row['family_index']} {row.get('per_family_instance_index')}"
    earlier = seen[f"{row.get('output', '')} {name}", aggregate]
    if aggregate or not earlier or earlier[-1] != row.get("iterations"):
        earlier.append(row.get("iterations"))
    return f"{row.get('origin', '')} {len(earlier)}"


def _with_user_aggregates(rows: list[_Row]) -> Iterator[_Row]:
    """Mark the aggregates that users add, such as `_max`, where the format gives only their names.

    They follow the library's own aggregates, and like those have the number of repetitions as their
    iterations. A benchmark whose name merely begins alike has a `_stddev` of its own, or other iterations.
    """
    names = {str(row.get("name")) for row in rows}
    benchmark, repetitions = "", None
    for row in rows:
        name = str(row.get("name"))
        own = _SUFFIX.fullmatch(name)
        follows = benchmark and name.startswith(f"{benchmark}_") and row.get("iterations") == repetitions
        if "run_type" in row:
            yield row
        elif follows and f"{own[1] if own else name}_stddev" not in names:
            yield row | {"run_name": benchmark, "aggregate_name": name.removeprefix(f"{benchmark}_")}
        else:
            benchmark, repetitions = own[1] if own else "", row.get("iterations")
            yield row


def _result(name: str, rows: dict[str, list[_Row]], context: dict[str, Any]) -> Result:
    repetitions = rows.get("", [])
    first = next(iter(rows.values()))[0]
    message = next(filter(None, (r.get("error_message") or r.get("skip_message") for r in repetitions)), "")
    features = {"name": name, "context": context} | ({"label": first["label"]} if "label" in first else {})
    run = Run(
        parameters=split_name(name, ":"),
        environment=facts_at(context, host="host_name", cores="num_cpus", library_build="library_build_type"),
        started=timestamp(context.get("date")),
        details=Details(message=str(message), features=features),
    )
    if not repetitions:
        given = {kind: _metrics(found[0]) for kind, found in rows.items()}
        count = as_number(first.get("repetitions"))
        for metric in sorted((given.get("mean") or given.get("median") or {}).keys() - {"iterations"}):
            figures = [given.get(kind, {}).get(metric) for kind in ("median", "mean", "min", "max", "stddev")]
            run.summaries[metric] = Summary(int(count) if count else None, *figures)
    # A row that failed or was skipped has a time of 0, which is no measurement.
    samples = [_metrics(row) if _status(row) == "ok" else {} for row in repetitions]
    # The library runs all the repetitions in one process.
    return Result(run, by_metric(samples), [_status(row) for row in repetitions], executions=[len(samples)])


def _status(row: _Row) -> Status:
    if row.get("error_occurred"):
        return "failed"
    return "cancelled" if row.get("skipped") else "ok"


def _metrics(row: _Row) -> dict[str, float | None]:
    unit = find_unit(str(row.get("time_unit", "ns")))
    metrics: dict[str, float | None] = {}
    for key, item in row.items():
        if isinstance(item, str) or key in _BOOKKEEPING or (number := as_number(item)) is None:
            continue
        if unit and key in ("real_time", "cpu_time"):
            metrics[key.removeprefix("real_")] = unit.to_base(number)
        else:
            metrics[free_name(key, ["time"])] = number
    return metrics


def _csv_rows(source: Source) -> Iterator[_Row]:
    for _, row in csv_rows(source):
        # These aggregates have something else in the place of the times.
        if not re.search("_(cv|BigO|RMS)$", row.get("name", "")):
            record: _Row = {
                key: text if key in _TEXT_COLUMNS else local_number(text) for key, text in row.items() if text
            }
            yield record | {"error_occurred": row.get("error_occurred", "").lower() == "true"}


def _console_rows(source: Source) -> Iterator[_Row]:
    """Read the console's rows without their counters, which are rounded and abbreviated there."""
    outputs = 0  # A log may hold several, and those of other programs or machines are no repeats.
    origin = {"Running": "", "Run on": ""}
    for _, text in log_lines(source):
        line = " ".join(text.split())
        outputs += "Time CPU Iterations" in line
        if said := re.match(r"(Running|Run on) (\(\d+ X|\S+$)", line):
            origin[said[1]] = said[2]
        place = {"output": str(outputs), "origin": str(origin)}
        if failure := _CONSOLE_FAILURE.fullmatch(line):
            kind = "skipped" if failure[2] == "SKIPPED" else "error_occurred"
            yield {"name": failure[1], kind: True, "error_message": failure[3], **place}
        elif row := _CONSOLE_TIMES.fullmatch(line):
            figures = map(local_number, row.group(2, 4, 5))
            named = dict(zip(("real_time", "cpu_time", "iterations"), figures, strict=True))
            yield {"name": row[1], "time_unit": row[3], **place, **named}
