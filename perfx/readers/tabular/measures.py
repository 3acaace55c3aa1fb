"""A measured field's samples, or the summary that the table gives in their place."""

from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, Ints
from perfx.core.dimension import Dimension
from perfx.core.records import OK, STATUSES
from perfx.core.run_table import SUMMARY_FIELDS
from perfx.core.units import FRACTION
from perfx.readers.tabular.cells import Cells
from perfx.readers.tabular.fields import Field
from perfx.readers.tabular.grid import Grid
from perfx.readers.tabular.row_facts import failures


class Measure(NamedTuple):
    """Each array has a row per row of the table."""

    dimension: Dimension
    samples: Floats
    states: Ints
    """Each sample's status is `ok`, unless a word such as `timeout` stands in its place."""
    summary: Floats | None


def read_measure(grid: Grid, field: Field) -> Measure:
    unit = field.base_unit
    columns = [_column(grid, member, unit) for member in (field, *field.repeats)]
    samples, states = (np.hstack(parts) for parts in zip(*columns, strict=True))
    if field.negative_fails:
        _fail_sentinels(grid, field, samples, states)
    summary = None
    if field.statistics:
        samples, summary = _summarised(grid, field, samples)
    dimension = Dimension(
        field.name, "metric" if field.use == "metric" else "counter", unit, field.better, field.label
    )
    return Measure(dimension, samples, states, summary)


def _fail_sentinels(grid: Grid, field: Field, samples: Floats, states: Ints) -> None:
    """Scripts write -1 for a run that failed. As a time, it would be the best."""
    negative = samples < 0
    if negative.any() and np.ptp(samples[negative]) == 0:
        samples[negative], states[negative] = np.nan, STATUSES.index("failed")
        places = grid.places(np.asarray(negative.any(axis=1)))
        grid.messages.append(f"{field.heading}: a negative time is taken as a failure, in {places}.")


def _column(grid: Grid, field: Field, unit: str | None = None) -> tuple[Floats, Ints]:
    values, own_unit, bad = field.cells.amounts(field.unit)
    if unit not in (None, own_unit) and field.cells.has_numbers:
        raise grid.source.error(
            f"{field.heading} is in {own_unit or 'no unit'}, but the other repeats are in {unit or 'none'}."
        )
    values = values.reshape(len(values), -1)
    states = np.zeros(values.shape, np.uint8)
    if bad.any():
        states[:, 0] = failures(field.cells.text)
        field.report(grid, bad & (states[:, 0] == OK))
    return values, states


def _summarised(grid: Grid, field: Field, values: Floats) -> tuple[Floats, Floats | None]:
    """Return the values that are samples, and the summary."""
    parts, unknown = field.statistics, np.full(len(values), np.nan)
    given = {
        part: (values if member is field else _column(grid, member)[0])[:, 0]
        for part, member in parts.items()
        if part != "kind"
    }
    if field.deviation:
        given["stdev"] = _deviations(field, field.deviation, values[:, 0])
    count = given.get("n", unknown)
    given["n"] = np.where((count >= 0) & (count < 2**53), count.round(), np.nan)
    lone = np.zeros(len(values), bool)
    if "spread" in given:
        kind = parts["kind"].cells.text if "kind" in parts else Coded.constant(None, len(values))
        # The median of one sample is that sample.
        lone = (count == 1) & kind.where(lambda name: name is None)
        given |= _from_spread(given["median"], given["spread"], kind)
    summary = np.column_stack([given.get(name, unknown) for name in SUMMARY_FIELDS])
    summary[lone | np.isnan(summary[:, 1:]).all(axis=1)] = np.nan
    samples = np.where(lone[:, None], values, np.nan) if field in parts.values() else values
    return samples, None if np.isnan(summary).all() else summary


def _deviations(field: Field, cells: Cells, values: Floats) -> Floats:
    """Deviations are in the unit of the values, or a percentage of them."""
    cells.decimal_comma = field.cells.decimal_comma
    amounts, unit, _ = cells.amounts(cells.unit or field.unit)
    if unit == field.base_unit:
        return amounts
    with np.errstate(over="ignore"):
        return np.nan_to_num(amounts * abs(values), nan=np.nan) if unit == FRACTION else values * np.nan


def _from_spread(value: Floats, spread: Floats, kind: Coded) -> dict[str, Floats]:
    """Work out the summary that a table shows as this value and this relative spread."""
    is_min, is_mean = kind.where(lambda name: name == "min"), kind.where(lambda name: name == "mean")
    with np.errstate(over="ignore"):
        width = np.nan_to_num(spread * abs(value), nan=np.nan)
    return {
        "median": np.where(is_min | is_mean, np.nan, value),
        "mean": np.where(is_mean, value, np.nan),
        "min": np.where(is_min, value, np.nan),
        "max": np.where(is_min, value + width, np.nan),
        "stdev": np.where(is_min, np.nan, width),
    }
