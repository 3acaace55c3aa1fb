"""The user's corrections of roles and units, applied to what a format has read."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import msgspec
import numpy as np

from perfx.core.columns import Coded, Value, coded, combine
from perfx.core.dataset import Dataset
from perfx.core.dimension import RESERVED_NAMES, Dimension, free_name
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.run_table import SUMMARY_FIELDS, RunTable, environment_key, environment_of
from perfx.core.uid import count_distinct
from perfx.core.units import Unit, find_unit
from perfx.readers.pooling import point_keys
from perfx.readers.source import ColumnRole, Options
from perfx.readers.versions import labelled_versions
from perfx.stats.measurements import Measurements

_T = TypeVar("_T")
_replace = msgspec.structs.replace


def columns_named(
    options: Options, names: Mapping[str, _T], aliases: Iterable[tuple[str, _T]]
) -> dict[str, _T]:
    """Find the column that each word of the options means: by name, then by alias, then in any case."""
    exact = dict(names)
    for alias, column in aliases:
        exact.setdefault(alias, column)
    any_case = {word.lower(): column for word, column in reversed(exact.items())}
    found = {}
    given = [*options.declared, *options.roles, *options.units, *options.better, options.time]
    for word in filter(None, given):
        if word.lower() not in any_case:
            raise PerfxError(f"no column is called {word}. {did_you_mean(word, names)}")
        found[word] = exact.get(word, any_case[word.lower()])
    return found


def corrected(dataset: Dataset, options: Options) -> Dataset:
    if options == Options():
        return dataset
    described = {dimension.name: dimension for dimension in dataset.experiment.dimensions}
    known = {name: Dimension(name, "environment") for name in fact_names(dataset.runs)} | described
    names = columns_named(
        options, {name: name for name in known}, ((d.label, d.name) for d in known.values())
    )
    roles = {names[word]: role for word, role in options.roles.items()}
    runs, versions = dataset.runs, dataset.experiment.versions
    for name, role in roles.items():
        if role == "version":
            if versions:
                raise PerfxError(f"there are versions already, so {name} cannot give them.")
            labels, runs = _taken_out(runs, known[name])
            versions, ids = labelled_versions(name, labels, runs.started)
            runs = replace(runs, version=ids)
            described.pop(name, None)
        elif role == "ignore":
            _, runs = _taken_out(runs, known[name])
            described.pop(name, None)
        else:
            runs, known[name] = _with_role(runs, known[name], role)
            described[name] = known[name]
    if roles and _row_count(runs) < _row_count(dataset.runs):
        raise PerfxError(f"some points differ only in {', '.join(roles)}, so these roles would hide them.")
    for word, unit in options.units.items():
        if roles.get(name := names[word]) not in ("ignore", "version"):
            runs, described[name] = _with_unit(runs, known[name], unit)
    for word, direction in options.better.items():
        described[names[word]] = _replace(_measured(described, names[word]), role="metric", better=direction)
    if options.time and (name := names[options.time]) != "time":
        described[name] = _replace(_measured(described, name), role="metric", better="lower")
        renamed = {name: "time", "time": free_name("time", [*known, "time"])}
        described = {old: _replace(d, name=renamed.get(old, old)) for old, d in described.items()}
        runs = replace(
            runs,
            parameters={renamed.get(old, old): values for old, values in runs.parameters.items()},
            metrics={renamed.get(old, old): values for old, values in runs.metrics.items()},
            summaries={renamed.get(old, old): values for old, values in runs.summaries.items()},
        )
    gone = known.keys() - {d.name for d in described.values()} - set(fact_names(runs))
    views = {
        title: _replace(
            view,
            columns=tuple(column for column in view.columns if column not in gone),
            sort=tuple(key for key in view.sort if key.removeprefix("-") not in gone),
        )
        for title, view in dataset.experiment.views.items()
    }
    dimensions = tuple(described.values())
    return replace(dataset, runs=runs).with_experiment(dimensions=dimensions, views=views, versions=versions)


def fact_names(runs: RunTable) -> list[str]:
    return list(dict.fromkeys(name for key in runs.environment.levels for name in environment_of(key)))


def with_fact(runs: RunTable, name: str, values: Coded) -> RunTable:
    """Set an environment fact in each run, or remove it where its value is unknown."""
    pairs = combine([runs.environment, values], len(runs))
    _, firsts, codes = np.unique(pairs, return_index=True, return_inverse=True)
    keys = (environment_key(environment_of(runs.environment.at(i)) | {name: values.at(i)}) for i in firsts)
    return replace(runs, environment=Coded.from_codes(codes, keys))


def _measured(described: dict[str, Dimension], name: str) -> Dimension:
    if name not in described or not described[name].measured:
        raise PerfxError(f"{name} is not measured. Give it the role metric too.")
    return described[name]


def _row_count(runs: RunTable) -> int:
    return count_distinct(point_keys(runs))


def _taken_out(runs: RunTable, dimension: Dimension) -> tuple[Coded, RunTable]:
    """Return each run's value of the dimension, and the runs without it."""
    name, unknown = dimension.name, Coded.constant(None, len(runs))
    if dimension.role == "environment":
        return runs.environment.map(lambda key: environment_of(key).get(name)), with_fact(runs, name, unknown)
    if dimension.role == "parameter":
        others = {n: column for n, column in runs.parameters.items() if n != name}
        return runs.parameter(name), replace(runs, parameters=others)
    return coded(Measurements(runs, name).centre("median")), replace(
        runs,
        metrics={n: column for n, column in runs.metrics.items() if n != name},
        summaries={n: column for n, column in runs.summaries.items() if n != name},
    )


def _with_role(runs: RunTable, old: Dimension, role: ColumnRole) -> tuple[RunTable, Dimension]:
    new = _replace(
        old,
        role="parameter" if role == "workload" else role,
        better=old.better if role == "metric" else None,
        workload={"workload": True, "parameter": False}.get(role),
    )
    if new.role == old.role or (new.measured and old.measured):
        return runs, new
    name, (values, runs) = old.name, _taken_out(runs, old)
    if new.role == "environment":
        return with_fact(runs, name, values), new
    if new.role == "parameter":
        if name in RESERVED_NAMES:
            raise PerfxError(f"{name} is a column of every table, and cannot be a parameter.")
        return replace(runs, parameters=runs.parameters | {name: values}), new
    if not values.is_numeric:
        raise PerfxError(f"{name} holds text, so it cannot be a {role}.")
    summary = np.full((len(runs), len(SUMMARY_FIELDS)), np.nan)
    summary[:, SUMMARY_FIELDS.index("n")], summary[:, SUMMARY_FIELDS.index("median")] = 1, values.numbers()
    return replace(runs, summaries=runs.summaries | {name: summary}), new


def _with_unit(runs: RunTable, dimension: Dimension, text: str) -> tuple[RunTable, Dimension]:
    name, unit = dimension.name, find_unit(text) or Unit(text)
    if text == dimension.unit:
        return runs, dimension
    if find_unit(dimension.unit):
        raise PerfxError(f"the format itself gives the unit of {name}, which is already in {dimension.unit}.")

    def convert(value: Value) -> Value:
        return unit.to_base(float(value)) if isinstance(value, int | float) else value

    if dimension.role == "environment":
        runs = with_fact(runs, name, runs.environment.map(lambda key: convert(environment_of(key).get(name))))
    if name in runs.parameters:
        runs = replace(runs, parameters=runs.parameters | {name: runs.parameters[name].map(convert)})
    if name in runs.metrics:
        runs = replace(runs, metrics=runs.metrics | {name: unit.to_base(runs.metrics[name])})
    if name in runs.summaries:
        given = runs.summaries[name]
        summary = np.where(np.array(SUMMARY_FIELDS) == "n", given, unit.to_base(given))
        runs = replace(runs, summaries=runs.summaries | {name: summary})
    return runs, _replace(dimension, unit=unit.base)
