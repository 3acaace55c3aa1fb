"""The flame graphs in the report."""

from contextlib import suppress

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.profile import Sampling
from perfx.core.run_table import RunTable
from perfx.core.uid import id_text
from perfx.operations.profile_answer import ProfileAnswer
from perfx.operations.profile_files import flame_graph
from perfx.operations.profile_stored import stored_profiles
from perfx.operations.profile_subjects import profiled_rows
from perfx.render.document import Block, Paragraph, Picture, Section, notes
from perfx.render.flame.svg import flame_svg
from perfx.storage.store import Store
from perfx.tables.sheet import Sheet
from perfx.tables.table import Table

_MOST_ROWS, _MOST_GRAPHS, _MOST_FUNCTIONS = 1000, 10, 10


def profile_blocks(store: Store, sheet: Sheet) -> list[Block]:
    """A section for each of the first rows that have a profile. Nothing is profiled for it."""
    rows = sheet.shown_points[:_MOST_ROWS]
    uids = sheet.table.uids[rows]
    runs = store.runs_of(sheet.table.experiment.name, uids)
    profiled = runs.take(profiled_rows(runs))
    blocks: list[Block] = []
    drawn: set[tuple[str, Sampling]] = set()
    for row in rows[np.isin(uids, profiled.uid)].tolist():
        if len(blocks) == _MOST_GRAPHS:
            return [*blocks, *notes([f"Only the first {_MOST_GRAPHS} profiles are drawn."])]
        try:
            answer = _answer(store, sheet.table, row, profiled)
        except PerfxError as error:
            blocks.append(Paragraph(str(error), "warning"))
            continue
        if answer and (key := (answer.title, answer.sides[-1].profile.sampling)) not in drawn:
            drawn.add(key)
            picture = Picture(flame_svg(flame_graph(answer), answer.title), "A flame graph.")
            content = [picture, *answer.blocks, *notes(answer.messages)]
            blocks.append(Section(answer.title, content, "closed" if blocks else "open"))
    return blocks


def _answer(store: Store, table: Table, row: int, profiled: RunTable) -> ProfileAnswer | None:
    """The row's profile, against its older version's if the two were taken by turns.

    A row without one has its point's last comparison of earlier versions, such as a bisection leaves.
    """
    point = f"{table.experiment.name}:{id_text(table.uids[row])}"
    shown, older = table.rows.shown[row], table.rows.reference[row]
    if older >= 0 and (both := _by_turns(store, point, table.runs.id[[older, shown]].tolist())):
        return both
    if alone := stored_profiles(store, [f"{point}@{id_text(table.runs.id[shown])}"], _MOST_FUNCTIONS):
        return alone
    places = {version.id: place for place, version in enumerate(table.experiment.versions)}
    own = np.flatnonzero(profiled.uid == table.uids[row]).tolist()
    own.sort(key=lambda run: places.get(str(profiled.version.at(run)), -1))
    return _by_turns(store, point, profiled.id[own[-2:]].tolist()) if len(own) > 1 else None


def _by_turns(store: Store, point: str, run_ids: list[int]) -> ProfileAnswer | None:
    with suppress(PerfxError):  # The two cannot be compared.
        both = stored_profiles(store, [f"{point}@{id_text(run)}" for run in run_ids], _MOST_FUNCTIONS)
        if both and not flame_graph(both).lacks_noise:
            return both
    return None
