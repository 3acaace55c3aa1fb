"""Reading files as `perfx import` does, without a store."""

from pathlib import Path

from perfx.core.columns import values_of
from perfx.operations.importing import preview
from perfx.readers.consistency import check_dataset
from perfx.readers.source import Options
from perfx.tables.rows import Rows
from perfx.tables.table import Table

FILES = Path(__file__).parent / "files"


class Read:
    def __init__(self, *paths, **corrections):
        previewed = preview([str(FILES / path) for path in paths], options=Options(**corrections))
        [imported] = previewed.imports
        self.format, self.messages = imported.format, "\n".join(imported.messages)
        self.experiment, self.recipe = imported.dataset.experiment, imported.dataset.recipe
        runs = imported.dataset.runs.identified("test")
        check_dataset(type(imported.dataset)(self.experiment, runs))
        self.table = Table(self.experiment, Rows(runs))
        self.dimensions = {dimension.name: dimension for dimension in self.experiment.dimensions}

    def __getitem__(self, column):
        return values_of(self.table.column(column))

    def run(self, row):
        return self.table.runs.run(row)
