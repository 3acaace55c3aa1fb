"""An experiment's table of results."""

from perfx.operations.views import ViewOptions, chosen_sheet
from perfx.render.document import Answer, Results
from perfx.storage.store import Store


def table(store: Store, name: str, options: ViewOptions) -> Answer:
    """The rows that the options choose, best first."""
    sheet = chosen_sheet(store, name, options)
    return Answer(blocks=[Results(sheet)], data=sheet.records)
