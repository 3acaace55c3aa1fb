"""Importing a table from memory, and looking at what came of it."""

from dataclasses import dataclass

import numpy as np

from perfx.readers.registry import TABLE, recognise
from perfx.readers.source import Imported, Options, Source
from perfx.tables.rows import Rows
from perfx.tables.sheet import records
from perfx.tables.table import Table


@dataclass
class Read:
    imported: Imported

    def __post_init__(self):
        dataset = self.imported.dataset
        runs = dataset.runs.identified("t")
        self.table = Table(dataset.experiment, Rows(runs))
        self.runs = runs
        self.dimensions = {dimension.name: dimension for dimension in dataset.experiment.dimensions}
        self.messages = "\n".join(self.imported.messages)

    def named(self, role):
        return [name for name, dimension in self.dimensions.items() if dimension.role == role]

    def column(self, name):
        """In the file's order."""
        return [row[name] for row in self.rows]

    @property
    def rows(self):
        return records(self.table, np.arange(len(self.table)))

    @property
    def best(self):
        return records(self.table, self.table.default_order[:1])[0]


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    source = Source("t.csv", data)
    reader = recognise(source) if data.startswith(b"uid,") else TABLE
    return Read(reader.read(source, Options(**options)))
