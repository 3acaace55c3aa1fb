"""Experiments with known answers."""

from perfx.core.experiment import View
from perfx.operations.selection import Selection
from perfx.storage.adding import add_dataset
from perfx.tables.sheet import make_sheet
from tests.builders import dataset, table


def sheet(runs, where="", **options):
    return make_sheet(table(runs, **options), View(where=where))


def selection(runs, **options):
    """Loaded rows, which an operation analyses without reading its store."""
    return Selection.of(sheet(runs, **options))


def keep(store, runs, name="demo", **options):
    add_dataset(store, dataset(runs, name, **options))
