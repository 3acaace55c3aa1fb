"""Which columns a model may use, and which rows are held out together."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats, Ints, coded
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError, did_you_mean
from perfx.tables.cells import is_numeric
from perfx.tables.scope import Scope
from perfx.tables.table import Table

FEWEST_GROUPS = 5
_FREQUENCY = re.compile(r"freq|[kmg]hz", re.IGNORECASE)
_VOLTAGE = re.compile(r"volt|vdd|vcore", re.IGNORECASE)
_MOST_SETTINGS = 16
"""A numeric parameter with more values than this is more likely a label than a setting."""
_MOST_MISSING = 0.2
_REDUNDANT = 0.999
_MOST_COUNTERS = 64


class InputRoles(NamedTuple):
    """What the inputs are. One that is none of these is treated as a counter."""

    frequencies: list[str]
    """The inputs that are frequencies. If none is, these are the parameters, which may stand for one."""
    voltages: list[str]
    duration: str
    """The input that turns counts into rates."""
    timing: bool
    """Whether the target is a time, which falls as the frequency rises."""


class ScreenedInputs(NamedTuple):
    frequency: str
    voltage: str
    counters: list[str]
    per_second: bool
    """Whether the counters rise with the frequency, as rates do, and counts per cycle or per run do not."""
    dropped: dict[str, str]
    """The reason for which each dropped input was dropped."""


def is_frequency(dimension: Dimension) -> bool:
    return dimension.unit == "Hz" or bool(_FREQUENCY.search(dimension.name))


def is_voltage(dimension: Dimension) -> bool:
    return dimension.unit == "V" or bool(_VOLTAGE.search(dimension.name))


def input_names(scope: Scope, patterns: Sequence[str]) -> list[str]:
    """The default inputs are counters, settings, frequency, voltage and time, unless in the target's unit."""
    table, target, rows, _ = scope
    numeric = [
        dimension
        for name, dimension in table.dimensions.items()
        if name not in (target, "change") and dimension.role != "environment" and is_numeric(table, name)
    ]
    if patterns:
        return list(dict.fromkeys(name for pattern in patterns for name in _matching(numeric, pattern)))
    if not any(dimension.role == "counter" for dimension in numeric):
        raise PerfxError(
            f"{table.experiment.name} has no counters. Measure some with `counters` in a recipe, or name "
            "other columns as the inputs."
        )

    def wanted(d: Dimension) -> bool:
        if d.role == "parameter" and len(np.unique(table.numbers(d.name)[rows])) <= _MOST_SETTINGS:
            return True
        return d.role == "counter" or d.name == "time" or is_frequency(d) or is_voltage(d)

    return [d.name for d in numeric if wanted(d) and not (d.unit and d.unit == table.unit(target))]


def _matching(dimensions: list[Dimension], pattern: str) -> list[str]:
    typed = pattern.strip().strip("`").lower()
    exact = [d.name for d in dimensions if typed in (d.name.lower(), d.label.lower())]
    if found := exact or [d.name for d in dimensions if fnmatchcase(d.name.lower(), typed)]:
        return found
    hint = did_you_mean(pattern, (dimension.name for dimension in dimensions))
    raise PerfxError(f"No numeric column other than the target matches {pattern}. {hint}")


def complete_inputs(scope: Scope, names: list[str]) -> tuple[Ints, dict[str, Floats], dict[str, str]]:
    """Return the rows that have every input, the inputs at those rows, and why some inputs were dropped."""
    columns = {name: scope.table.numbers(name)[scope.rows] for name in names}
    kept = [name for name, values in columns.items() if np.isnan(values).mean() <= _MOST_MISSING]
    whole = np.ones(len(scope.rows), bool)
    for name in kept:
        whole &= np.isfinite(columns[name])
    dropped = {name: "often unknown" for name in names if name not in kept}
    return scope.rows[whole], {name: columns[name][whole] for name in kept}, dropped


def roles_of(table: Table, target: str, inputs: Mapping[str, Floats]) -> InputRoles:
    positive = [table.dimension(name) for name, values in inputs.items() if values.min() > 0]
    frequencies = [d.name for d in positive if is_frequency(d) and np.ptp(inputs[d.name])]
    timing = table.unit(target) == "s"
    return InputRoles(
        frequencies or [d.name for d in positive if d.role == "parameter" and not is_voltage(d)],
        [d.name for d in positive if is_voltage(d)],
        next((d.name for d in positive if d.name == "time" and not timing), ""),
        timing,
    )


def held_out_groups(table: Table, rows: Ints, name: str) -> tuple[str, Ints]:
    """Group rows by `name`, or else by the text parameter with most repeated values: likely the workload."""
    if name:
        name = table.resolve(name)
    else:
        texts = [name for name in table.experiment.parameter_names if not is_numeric(table, name)]
        sizes = {name: np.bincount(coded(table.take(name, rows)).pruned().codes) for name in texts}
        fitting = [
            name
            for name, size in sizes.items()
            if len(size) >= FEWEST_GROUPS and max(len(size), size.max()) <= len(rows) / 2
        ]
        name = max(fitting, key=lambda name: len(sizes[name]), default="uid")
    return name, np.unique(coded(table.take(name, rows)).codes, return_inverse=True)[1]


def _correlations(rows: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(np.abs(np.atleast_2d(np.corrcoef(rows)))))


def screen_inputs(inputs: Mapping[str, Floats], y: Floats, roles: InputRoles) -> ScreenedInputs:
    """Drop the constant inputs, and those that repeat an earlier one."""
    dropped = {name: "constant" for name, v in inputs.items() if np.ptp(v) <= 1e-9 * np.abs(v).max()}
    names = [name for name in inputs if name not in dropped]
    values = np.array([*map(inputs.__getitem__, names), y])
    alike = _correlations(values)
    relevance = dict(zip(names, alike[-1].tolist(), strict=False))
    # One huge workload makes any two counters correlate, but not their roots.
    alike = np.minimum(alike, _correlations(np.sqrt(np.abs(values))))
    frequency, voltage = (
        max((name for name in group if name in relevance), key=relevance.__getitem__, default="")
        for group in (roles.frequencies, roles.voltages)
    )
    kept = [names.index(name) for name in (frequency, voltage) if name]
    for place, name in enumerate(names):
        if place not in kept:
            twin = next((other for other in kept if alike[place, other] > _REDUNDANT), None)
            if twin is None:
                kept.append(place)
            else:
                dropped[name] = f"repeats {names[twin]}"
    counters = [names[place] for place in kept if names[place] not in (frequency, voltage)]
    for name in sorted(counters, key=lambda name: -relevance[name])[_MOST_COUNTERS:]:
        dropped[name] = "among the least related of very many"
    counters = [name for name in counters if name not in dropped]
    logs = [np.log(inputs[name]) for name in counters if frequency and inputs[name].min() > 0]
    rising = bool(logs and np.median(np.polyfit(np.log(inputs[frequency]), np.transpose(logs), 1)[0]) > 0.5)
    return ScreenedInputs(frequency, voltage, counters, rising, dropped)
