"""A sheet alone, for callers that have no answer."""

from perfx.render.document import Answer, Results
from perfx.render.formats import formatted
from perfx.tables.sheet import Sheet


def latex_table(sheet: Sheet) -> str:
    return formatted(Answer(blocks=[Results(sheet)]), "latex")
