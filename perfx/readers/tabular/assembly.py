"""A table's rows as runs: the rows of one point in one environment are the samples of one run."""

from dataclasses import replace

import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, coded, combine
from perfx.core.dataset import Dataset
from perfx.core.dimension import Dimension, main_metric
from perfx.core.experiment import Experiment
from perfx.core.records import OK
from perfx.core.run_table import RunTable, environment_key
from perfx.core.uid import point_uids
from perfx.readers.consistency import check_points
from perfx.readers.corrections import corrected
from perfx.readers.pooling import pooled, sample_rounds
from perfx.readers.source import Options
from perfx.readers.tabular import row_facts
from perfx.readers.tabular.fields import Field, used_as
from perfx.readers.tabular.grid import Grid, check_size
from perfx.readers.tabular.measures import Measure, read_measure


def rows_as_runs(grid: Grid, fields: list[Field]) -> Dataset:
    """Make a run of each row."""
    measures = {field: read_measure(grid, field) for field in fields if field.measured}
    if not measures:
        raise grid.source.error("no column looks measured. Name one with --role COLUMN=metric.")
    dimensions = {field: measure.dimension for field, measure in measures.items()}
    parameters: dict[str, Coded] = {}
    facts: dict[str, Coded] = {}
    unplaced = np.zeros(len(grid), bool)
    for field in used_as(fields, "parameter", "environment"):
        column, unit, unreadable = field.values(grid)
        if field.use == "parameter":
            parameters[field.name], dimensions[field] = column, Dimension(field.name, "parameter", unit)
        else:
            facts[field.name], dimensions[field] = column, Dimension(field.name, "environment", unit)
        unplaced |= unreadable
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
    )
    environment = _environments(facts, len(grid))
    return Dataset(experiment, _runs(grid, fields, list(measures.values()), parameters, environment, uids))


def with_points(rows: Dataset, grid: Grid, fields: list[Field]) -> Dataset:
    """Pool the rows of each point, and tell the workloads and the version from the other parameters."""
    # Pooling would lose the summaries' spread, so a table that has any keeps a run for each row.
    dataset = rows if rows.runs.summaries else replace(rows, runs=pooled(rows.runs))
    roles = {field.name: field.stated_role for field in used_as(fields, "parameter") if field.stated_role}
    with grid.source.named_in_errors():
        dataset = corrected(dataset, Options(roles))
        check_points(dataset.runs.take(np.flatnonzero(dataset.runs.uid)))
    return dataset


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
    states, present = _sample_states(grid, fields, measures)
    counts, width = present.sum(axis=1, dtype=np.int32), present.shape[1]
    kept = slice(None) if present.all() else present.ravel()

    def samples(values: Floats) -> Floats:
        if missing := width - values.shape[1]:
            values = np.pad(values, ((0, 0), (0, missing)), constant_values=np.nan)
        return values.ravel()[kept]

    return RunTable(
        uid=uids,
        id=np.zeros(len(grid), np.uint64),
        status=states.max(axis=1),
        started=row_facts.row_moments(grid, fields),
        environment=environment,
        details=row_facts.row_details(grid, fields),
        parameters=parameters,
        counts=counts,
        sample_status=states.ravel()[kept],
        sample_round=sample_rounds(counts),
        metrics={measure.dimension.name: samples(measure.samples) for measure in measures},
        summaries={m.dimension.name: m.summary for m in measures if m.summary is not None},
    )


def _sample_states(grid: Grid, fields: list[Field], measures: list[Measure]) -> tuple[Ints, Mask]:
    """Return, for each row and repeat, the sample's status and whether there is a sample."""
    dimension = main_metric([measure.dimension for measure in measures])
    main = next((measure for measure in measures if measure.dimension is dimension), measures[0])
    width = max(measure.samples.shape[1] for measure in measures)
    check_size(grid.source, len(grid) * width, len(measures))
    states = np.pad(main.states, ((0, 0), (0, width - main.states.shape[1])))
    present = states != OK
    for measure in measures:
        present[:, : measure.samples.shape[1]] |= ~np.isnan(measure.samples)
    status = row_facts.row_states(grid, fields)
    return np.where(status[:, None] == OK, states, status[:, None]), present
