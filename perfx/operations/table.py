"""An experiment's table of results."""

from collections.abc import Iterable

from perfx.operations.views import ViewOptions, chosen_sheet
from perfx.render.document import Answer, Results
from perfx.render.json_table import json_table
from perfx.storage.store import Store
from perfx.tables.sheet import Sheet


class _Rows(Answer):
    def __init__(self, sheet: Sheet) -> None:
        super().__init__(blocks=[Results(sheet)], data=sheet.records)
        self._sheet = sheet

    def json_parts(self) -> Iterable[str]:
        return json_table(self._sheet)


def table(store: Store, name: str, options: ViewOptions) -> Answer:
    """The rows that the options choose, best first."""
    return _Rows(chosen_sheet(store, name, options))
