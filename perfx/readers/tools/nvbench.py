"""NVBench's `--json`. `time` is a kernel's mean time on the GPU in isolated runs."""

from typing import Any

from msgspec import Struct

from perfx.core.columns import Value
from perfx.core.records import Summary
from perfx.readers.results import joined_parameters
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.points import Figure, Point, Points
from perfx.readers.tools.tool_json import as_value, at, tool_json
from perfx.readers.values import as_number

_FIGURES = {
    "nv/batch/time/gpu/mean": Figure("batch_time", None, "s", "lower"),
    "nv/cold/bw/item_rate": Figure("item_rate", None, "elem/s", "higher"),
    "nv/cold/bw/global/bytes_per_second": Figure("bandwidth", None, "B/s", "higher"),
    "nv/cold/bw/global/utilization": Figure("bandwidth_utilization", None, "fraction", role="counter"),
}
_UNITS = {"duration": "s", "bytes": "B", "byte_rate": "B/s", "item_rate": "elem/s", "percentage": "fraction"}


class _Named(Struct):
    name: str
    value: Any = None
    type: str = ""


class _Summary(Struct):
    tag: str
    hint: str = ""
    data: list[_Named] | None = None


class _State(Struct):
    name: str
    device: int | None = None
    axis_values: list[_Named] | None = None
    summaries: list[_Summary] | None = None
    is_skipped: bool = False
    skip_reason: str = ""


class _Benchmark(Struct):
    name: str
    states: list[_State] | None = None


class _Report(Struct):
    benchmarks: list[_Benchmark]
    devices: list[dict[str, Any]] | None = None
    meta: dict[str, Any] = {}


def read(source: Source, options: Options) -> Imported:
    report, points = tool_json(source, _Report), Points("nvbench", source)
    devices = {as_value(device.get("id")): as_value(device.get("name")) for device in report.devices or ()}
    for benchmark in report.benchmarks:
        for state in benchmark.states or ():
            axes = {axis.name: _axis_value(axis) for axis in state.axis_values or ()}
            point = points.add(
                Point(joined_parameters({"benchmark": benchmark.name, "Device": state.device}, axes))
            )
            point.features = {
                "state": state.name,
                "gpu": devices.get(state.device),
                "argv": at(report.meta, "argv"),
            }
            point.environment = {"gpu": ", ".join(dict.fromkeys(map(str, devices.values())))}
            if not state.is_skipped:
                point.figures = _figures(state.summaries or [])
            else:
                # A state that throws is recorded as skipped, too.
                point.status = "failed" if state.skip_reason.startswith("Unexpected error") else "cancelled"
                point.message = state.skip_reason
    return points.imported(options, arguments=points.parameter_names - {"Device"})


def _axis_value(axis: _Named) -> Value:
    return as_number(axis.value) if axis.type == "float64" else as_value(axis.value)


def _figures(summaries: list[_Summary]) -> list[Figure]:
    values = {
        s.tag: as_number(item.value) for s in summaries for item in s.data or () if item.name == "value"
    }
    figures = []
    kinds = [("nv/cold", "gpu", "time"), ("nv/cold", "cpu", "cpu_time"), ("nv/cpu_only", "cpu", "time")]
    for measure, clock, name in kinds:
        mean, low, high, noise = (
            values.get(f"{measure}/time/{clock}/{key}") for key in ("mean", "min", "max", "stdev/relative")
        )
        if mean is not None:
            count = int(values.get(f"{measure}/sample_size") or 0)
            figures.append(
                Figure(name, Summary(count, None, mean, low, high, noise and noise * mean), "s", "lower")
            )
    for summary in summaries:
        if (value := values.get(summary.tag)) is None:
            continue
        if summary.tag in _FIGURES:
            figures.append(_FIGURES[summary.tag]._replace(value=Summary(mean=value)))
        elif not summary.tag.startswith("nv/"):
            figures.append(
                Figure(summary.tag, Summary(mean=value), _UNITS.get(summary.hint, ""), role="counter")
            )
    return figures
