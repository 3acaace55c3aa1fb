"""Small experiments for tests."""

from perfx.core.dataset import Dataset
from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.experiment import Experiment
from perfx.core.records import Run, Sample
from perfx.core.run_table import RunTable
from perfx.tables.rows import Rows
from perfx.tables.table import Table


def run(times, host="a", started=None, status="ok", metrics=None, facts=None, **parameters):
    """`metrics` go into the first sample."""
    samples = [Sample({"time": t, **(metrics or {} if i == 0 else {})}, round=i) for i, t in enumerate(times)]
    environment = {"host": host, **(facts or {})}
    return Run(
        parameters=parameters, environment=environment, started=started, status=status, samples=samples
    )


def dataset(runs, name="demo", dimensions=(), **fields):
    table = RunTable.of(runs).identified(name)
    described = {
        **{name: Dimension(name, "parameter") for name in table.parameters},
        **{m: STANDARD_METRICS.get(m, Dimension(m, "metric")) for m in (*table.metrics, *table.summaries)},
        **{dimension.name: dimension for dimension in dimensions},
    }
    return Dataset(
        Experiment(name=name, first_name=name, dimensions=tuple(described.values()), **fields), table
    )


def table(runs, view=None, **options):
    made = dataset(runs, **options)
    return Table(made.experiment, Rows(made.runs), view)
