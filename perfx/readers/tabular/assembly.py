"""Rows into runs: the rows of one point in one environment are the samples of one run."""

import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, coded, combine, spans
from perfx.core.dataset import Dataset
from perfx.core.dimension import Dimension, main_metric
from perfx.core.experiment import Experiment
from perfx.core.records import OK
from perfx.core.run_table import RunTable, environment_key
from perfx.core.uid import point_uids
from perfx.readers.tabular import row_facts
from perfx.readers.tabular.fields import Field, used_as
from perfx.readers.tabular.grid import Grid, check_size
from perfx.readers.tabular.measures import Measure, read_measure
from perfx.readers.tabular.vocabulary import IDENTIFIERS, has


def assemble(grid: Grid, fields: list[Field]) -> Dataset:
    measures = {field: read_measure(grid, field) for field in fields if field.measured}
    dimensions = {field: measure.dimension for field, measure in measures.items()}
    values, unplaced = {}, np.zeros(len(grid), bool)
    for field in used_as(fields, "parameter", "environment"):
        values[field], unit, bad = _values(grid, field)
        dimensions[field] = Dimension(
            field.name, "parameter" if field.use == "parameter" else "environment", unit
        )
        unplaced |= bad
    parameters = {field.name: values[field] for field in used_as(fields, "parameter")}
    environment = _environments(
        {field.name: values[field] for field in used_as(fields, "environment")}, len(grid)
    )
    uids = row_facts.row_uids(grid, fields)
    if unplaced.any():
        # Which point such a row measured is not known, so it is pooled with no other.
        own = point_uids(grid.source.stem, {**parameters, "": coded(grid.lines * 1.0)}, len(grid))
        uids = np.where(unplaced & (uids == 0), own, uids)
    experiment = Experiment(
        name=grid.source.stem,
        first_name=grid.source.stem,
        dimensions=tuple(dimensions[field] for field in fields if field in dimensions),
        notes=grid.title,
        annotations=row_facts.annotations(grid, fields, uids),
    )
    return Dataset(experiment, _runs(grid, fields, list(measures.values()), parameters, environment, uids))


def _values(grid: Grid, field: Field) -> tuple[Coded, str, Mask]:
    """The values, their unit, and the rows whose cell could not be read."""
    none = np.zeros(len(grid), bool)
    if grid.written:
        return field.as_written(grid), field.unit, none
    if field.name == "host" or has(field.name, IDENTIFIERS):
        return field.cells.texts(), "", none
    values, unit, bad = field.cells.values(field.unit)
    field.report(grid, bad)
    return values, unit, bad


def _environments(facts: dict[str, Coded], length: int) -> Coded:
    if not facts:
        return Coded.constant(environment_key({}), length)
    _, firsts, codes = np.unique(
        combine(list(facts.values()), length), return_index=True, return_inverse=True
    )
    each = ({name: column.at(row) for name, column in facts.items()} for row in firsts)
    return Coded.from_codes(codes, map(environment_key, each))


def _runs(
    grid: Grid,
    fields: list[Field],
    measures: list[Measure],
    parameters: dict[str, Coded],
    environment: Coded,
    uids: Ids,
) -> RunTable:
    summaries = {m.dimension.name: m.summary for m in measures if m.summary is not None}
    rows: Ints | slice = slice(None)
    starts: Ints = np.arange(len(grid))
    if not summaries:  # Those cannot be pooled, so then each row is a run.
        key = combine([environment, *parameters.values(), *([coded(uids)] if uids.any() else [])], len(grid))
        rows, starts = _grouped(key)
    firsts = starts if isinstance(rows, slice) else rows[starts]
    states, present = _sample_states(grid, fields, measures)
    width = present.shape[1]
    states, present = states[rows].ravel(), present[rows].ravel()
    counts = np.add.reduceat(present, starts * width, dtype=np.int32)
    kept = slice(None) if present.all() else present

    def samples(values: Floats) -> Floats:
        if missing := width - values.shape[1]:
            values = np.pad(values, ((0, 0), (0, missing)), constant_values=np.nan)
        return values[rows].ravel()[kept]

    return RunTable(
        uid=uids[firsts],
        id=np.zeros(len(starts), np.uint64),
        status=np.maximum.reduceat(states, starts * width),
        started=np.fmin.reduceat(row_facts.row_moments(grid, fields)[rows], starts),
        environment=environment[firsts],
        details=row_facts.run_details(fields, rows, starts),
        parameters={name: column[firsts] for name, column in parameters.items()},
        counts=counts,
        sample_status=states[kept],
        sample_round=spans(np.zeros_like(counts), counts).astype(np.int32),
        metrics={measure.dimension.name: samples(measure.samples) for measure in measures},
        summaries={name: summary[firsts] for name, summary in summaries.items()},
    )


def _grouped(key: Ints) -> tuple[Ints | slice, Ints]:
    """The rows, with those of equal key together, and where each such run starts among them."""
    ordered = np.sort(key)
    if (ordered[1:] != ordered[:-1]).all():
        return slice(None), np.arange(len(key))
    _, firsts, group = np.unique(key, return_index=True, return_inverse=True)
    order = np.argsort(firsts[group], kind="stable")
    return order, np.flatnonzero(np.diff(group[order], prepend=-1))


def _sample_states(grid: Grid, fields: list[Field], measures: list[Measure]) -> tuple[Ints, Mask]:
    """Per row and repeat: the sample's status, and whether there is a sample."""
    dimension = main_metric([measure.dimension for measure in measures])
    main = next((measure for measure in measures if measure.dimension is dimension), measures[0])
    width = max(measure.samples.shape[1] for measure in measures)
    check_size(grid.source, len(grid) * width, len(measures))
    states = np.pad(main.states, ((0, 0), (0, width - main.states.shape[1])))
    present = states != OK
    summarised = np.zeros(len(grid), bool)
    for measure in measures:
        present[:, : measure.samples.shape[1]] |= ~np.isnan(measure.samples)
        if measure.summary is not None:
            summarised |= ~np.isnan(measure.summary).all(axis=1)
    status = row_facts.row_states(grid, fields)
    if (empty := ~present.any(axis=1) & ~summarised & (status == OK)).any() and not grid.written:
        grid.messages.append(f"Nothing is measured in {grid.places(empty)}.")
    return np.where(status[:, None] == OK, states, status[:, None]), present
