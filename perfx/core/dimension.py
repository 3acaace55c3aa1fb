"""Dimensions: the columns of an experiment."""

from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias

import msgspec

Role: TypeAlias = Literal["parameter", "environment", "metric", "counter"]
Direction: TypeAlias = Literal["lower", "higher"]

WORKLOAD_NAMES = frozenset({"benchmark", "input", "dataset", "size"})
PER_ITERATION = "Per iteration."
"""The note of a `time` that a harness took within a process, which no process's time compares with."""


class Dimension(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    role: Role
    unit: str = ""
    """A base unit (s, B, Hz, J, W, V, B/s, fraction), any other unit as its source gives it, or none."""
    better: Direction | None = None
    label: str = ""
    note: str = ""
    """What a reader must know in order not to misread the values."""
    workload: bool | None = None
    """Of a parameter: whether it changes the job, and not the way of doing it. None: its name decides."""

    @property
    def measured(self) -> bool:
        return self.role in ("metric", "counter")

    @property
    def is_workload(self) -> bool:
        if self.workload is None:
            return self.role == "parameter" and self.name.lower() in WORKLOAD_NAMES
        return self.role == "parameter" and self.workload

    @property
    def title(self) -> str:
        return self.label or self.name


STANDARD_METRICS = {
    dimension.name: dimension
    for dimension in (
        Dimension("time", "metric", "s", "lower"),
        Dimension("user_time", "metric", "s", "lower"),
        Dimension("system_time", "metric", "s", "lower"),
        Dimension("max_rss", "metric", "B", "lower"),
        Dimension("build_time", "metric", "s", "lower"),
        Dimension("binary_size", "metric", "B", "lower"),
        Dimension("object_size", "metric", "B", "lower"),
        Dimension("cpu_freq", "metric", "Hz"),
        Dimension("gpu_freq", "metric", "Hz"),
        Dimension("energy", "metric", "J", "lower"),
        Dimension("power", "metric", "W", "lower"),
    )
}

RESERVED_NAMES = frozenset({"uid", "status", "host", "change", "stand_in", "tags", "note"})
"""Columns that every table has, so no parameter or metric may be called so."""


def free_name(name: str, taken: Collection[str]) -> str:
    """The name, with a suffix if it is reserved or taken."""
    candidate, number = name, 1
    while candidate in taken or candidate in RESERVED_NAMES:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def main_metric(dimensions: Iterable[Dimension]) -> Dimension | None:
    """What rows are ranked by: `time`, or else the first metric that has a direction."""
    metrics = (dimension for dimension in dimensions if dimension.role == "metric")
    return min(metrics, key=lambda metric: (metric.name != "time", not metric.better), default=None)


def compared_metric(dimensions: Iterable[Dimension]) -> Dimension:
    """What new runs are compared by: the main metric, which for a harness need not be time, or else time."""
    return main_metric(dimensions) or STANDARD_METRICS["time"]
