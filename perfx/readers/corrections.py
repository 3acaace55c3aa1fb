"""The user's corrections of roles and units, applied to what any format has read."""

from dataclasses import replace

import msgspec
import numpy as np

from perfx.core.columns import Coded, Value, coded, combine
from perfx.core.dataset import Dataset
from perfx.core.dimension import Dimension, free_name
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.run_table import SUMMARY_FIELDS, RunTable, environment_key, environment_of
from perfx.core.units import Unit, find_unit
from perfx.readers.source import ColumnRole, Options
from perfx.stats.measurements import Measurements

_replace = msgspec.structs.replace


def corrected(dataset: Dataset, options: Options) -> Dataset:
    if options == Options():
        return dataset
    runs = dataset.runs
    known = {name: Dimension(name, "environment") for name in fact_names(runs)}
    described = {dimension.name: dimension for dimension in dataset.experiment.dimensions}
    known |= described
    names = {d.label.lower(): d.name for d in known.values()} | {name.lower(): name for name in known}

    def find(word: str) -> str:
        if word not in known and word.lower() not in names:
            raise PerfxError(f"there is no column {word}. {did_you_mean(word, known)}")
        return word if word in known else names[word.lower()]

    roles = {find(word): role for word, role in options.roles.items()}
    for name, role in roles.items():
        runs = _with_role(runs, known[name], role)
        if role == "ignore":
            described.pop(name, None)
        else:
            better = known[name].better if role == "metric" else None
            described[name] = known[name] = _replace(known[name], role=role, better=better)
    if roles and _row_count(runs) < _row_count(dataset.runs):
        raise PerfxError(f"some points differ only in {', '.join(roles)}, so these roles would hide them.")
    for name, text in ((find(word), text) for word, text in options.units.items()):
        if roles.get(name) != "ignore":
            runs, described[name] = _with_unit(runs, known[name], text)
    for name, direction in ((find(word), direction) for word, direction in options.better.items()):
        described[name] = _replace(_measured(described, name), role="metric", better=direction)
    if options.time and (name := find(options.time)) != "time":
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
        title: _replace(view, columns=tuple(column for column in view.columns if column not in gone))
        for title, view in dataset.experiment.views.items()
    }
    experiment = _replace(dataset.experiment, dimensions=tuple(described.values()), views=views)
    return replace(dataset, experiment=experiment, runs=runs)


def fact_names(runs: RunTable) -> list[str]:
    return list(dict.fromkeys(name for key in runs.environment.levels for name in environment_of(key)))


def with_fact(runs: RunTable, name: str, values: Coded) -> RunTable:
    """With an environment fact set in each run, or removed where its value is unknown."""
    _, firsts, codes = np.unique(combine([runs.environment, values], len(runs)), True, True)
    keys = (environment_key(environment_of(runs.environment.at(i)) | {name: values.at(i)}) for i in firsts)
    return replace(runs, environment=Coded.from_codes(codes, keys))


def _measured(described: dict[str, Dimension], name: str) -> Dimension:
    if name not in described or not described[name].measured:
        raise PerfxError(f"{name} is not measured. Give it the role metric too.")
    return described[name]


def _row_count(runs: RunTable) -> int:
    columns = [coded(runs.uid), runs.environment, *runs.parameters.values()]
    return len(np.unique(combine(columns, len(runs))))


def _with_role(runs: RunTable, dimension: Dimension, role: ColumnRole) -> RunTable:
    name, nothing = dimension.name, Coded.constant(None, len(runs))
    if role == dimension.role or (dimension.measured and role in ("metric", "counter")):
        return runs
    if dimension.role == "environment":
        values = runs.environment.map(lambda key: environment_of(key).get(name))
        runs = with_fact(runs, name, nothing)
    elif dimension.role == "parameter":
        values = runs.parameters.get(name) or nothing
        runs = replace(runs, parameters={n: column for n, column in runs.parameters.items() if n != name})
    else:
        values = coded(Measurements(runs, name).centre("median"))
        runs = replace(
            runs,
            metrics={n: column for n, column in runs.metrics.items() if n != name},
            summaries={n: column for n, column in runs.summaries.items() if n != name},
        )
    if role == "ignore":
        return runs
    if role == "environment":
        return with_fact(runs, name, values)
    if role == "parameter":
        if free_name(name, ()) != name:
            raise PerfxError(f"{name} is a column of every table, and cannot be a parameter.")
        return replace(runs, parameters=runs.parameters | {name: values})
    if not values.is_numeric:
        raise PerfxError(f"{name} holds text, so it cannot be a {role}.")
    summary = np.full((len(runs), len(SUMMARY_FIELDS)), np.nan)
    summary[:, SUMMARY_FIELDS.index("n")], summary[:, SUMMARY_FIELDS.index("median")] = 1, values.numbers()
    return replace(runs, summaries=runs.summaries | {name: summary})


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
