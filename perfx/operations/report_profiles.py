"""The flame graphs in the report."""

from contextlib import suppress

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.profile import ATTACHMENT
from perfx.core.run_table import details_of
from perfx.core.uid import id_text
from perfx.operations.profile_answer import ProfileAnswer
from perfx.operations.profile_files import flame_graph
from perfx.operations.profile_stored import stored_profiles
from perfx.render.document import Block, Paragraph, Picture, Section, notes
from perfx.render.flame.svg import flame_svg
from perfx.storage.store import Store
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_MOST_ROWS, _MOST_GRAPHS, _MOST_FUNCTIONS = 1000, 10, 10


def profile_blocks(store: Store, sheet: Sheet) -> list[Block]:
    """A section for each of the first rows that have a profile. Nothing is profiled for it."""
    rows = (sheet.rows if sheet.frame is sheet.table else sheet.points)[:_MOST_ROWS]
    uids = sheet.table.uids[rows]
    runs = store.runs_of(sheet.table.experiment.name, uids)
    has_profile = runs.details.where(lambda key: ATTACHMENT in details_of(key).attachments)
    blocks: list[Block] = []
    for row in rows[np.isin(uids, runs.uid[has_profile])].tolist():
        if len(blocks) == _MOST_GRAPHS:
            return [*blocks, *notes([f"Only the first {_MOST_GRAPHS} profiles are drawn."])]
        try:
            answer = _answer(store, sheet.table, row)
        except PerfxError as error:
            blocks.append(Paragraph(str(error), "warning"))
            continue
        if answer:
            picture = Picture(flame_svg(flame_graph(answer), answer.title), "A flame graph.")
            content = [picture, *answer.blocks, *notes(answer.messages)]
            blocks.append(Section(answer.title, content, "closed" if blocks else "open"))
    return blocks


def _answer(store: Store, table: Table, row: int) -> ProfileAnswer | None:
    """The row's profile, against its older version's if the two were taken by turns."""

    def target(run: int) -> str:
        return f"{table.experiment.name}:{id_text(table.uids[row])}@{id_text(table.runs.id[run])}"

    shown, older = table.rows.shown[row], table.rows.reference[row]
    if older >= 0:
        with suppress(PerfxError):  # The two cannot be compared.
            both = stored_profiles(store, [target(older), target(shown)], _MOST_FUNCTIONS)
            if both and not flame_graph(both).lacks_noise:
                return both
    return stored_profiles(store, [target(shown)], _MOST_FUNCTIONS)
