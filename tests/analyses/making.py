"""Experiments with known answers."""

from perfx.core.experiment import View
from perfx.storage.adding import add_dataset
from perfx.tables.sheet import make_sheet
from tests.builders import dataset, table


def sheet(runs, where="", **options):
    return make_sheet(table(runs, **options), View(where=where))


def keep(store, runs, name="demo", **options):
    add_dataset(store, dataset(runs, name, **options))
