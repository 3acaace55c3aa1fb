"""A sheet as the texts that people read, ready to be set in any markup."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from perfx.core.columns import values_of
from perfx.core.text import printable
from perfx.core.texts import Spliced, Texts
from perfx.render.document import GridColumn
from perfx.render.styled import Piece
from perfx.tables.cells import CodedCells, aligner, halves_of_cells, is_numeric
from perfx.tables.marks import LEGEND, SIGN_COLOURS, folded_line, mark_texts
from perfx.tables.sheet import Sheet

_QUALIFIER = re.compile(r"[±(]|$")


class Printed(NamedTuple):
    caption: str
    columns: list[GridColumn]
    footnotes: list[str]


def printed(sheet: Sheet, *, aligned: bool = False) -> Printed:
    """Turn the sheet into texts. `aligned` pads the parts of numeric cells, for a fixed-width font."""
    table, frame = sheet.table, sheet.frame
    signs = mark_texts(table, sheet.rows) if frame is table else Texts.of([])
    columns = [GridColumn("", signs)] if any(signs.levels) else []
    used = set("".join(signs.levels))
    for name in sheet.columns:
        if name == "uid":
            uids = cast(list[str], values_of(frame.take(name, sheet.rows)))
            columns.append(GridColumn(name, Texts.of(uids)))
            continue
        values, qualifiers = halves_of_cells(frame, name, sheet.rows)
        numeric = is_numeric(frame, name)
        parts = [_texts(values, aligned and numeric)]
        if qualifiers:
            parts.append(_texts(qualifiers, aligned and numeric).map(lambda text: text and f" {text}"))
            used.update("†" for cell in qualifiers.levels if "†" in cell.size)
        columns.append(GridColumn(printable(name), Spliced(*parts), numeric))
    notes = {name: frame.dimension(name).note for name in sheet.columns}
    footnotes = [
        folded_line(table, sheet.columns),
        " · ".join(f"{sign} {meaning}" for sign, meaning in LEGEND.items() if sign in used),
        *(printable(f"{name}: {note}") for name, note in notes.items() if note),
        *_held_up_notes(sheet),
    ]
    caption = f"{printable(table.experiment.name)} · {sheet.extent} · {sheet.meaning}"
    return Printed(caption, columns, list(filter(None, footnotes)))


def _held_up_notes(sheet: Sheet) -> list[str]:
    if sheet.frame is not sheet.table:
        return sheet.held_up.notes()
    uses = {"the frontier": sheet.view.pareto, "the changes against the baseline": sheet.view.baseline}
    decided = " and ".join(name for name, used in uses.items() if used)
    return sheet.held_up.notes(f"the times that decide {decided}")


def _texts(cells: CodedCells, aligned: bool) -> Texts:
    return Texts(cells.codes, list(map(aligner(cells.levels) if aligned else str, cells.levels)))


def cell_painter(sheet: Sheet, heading: str) -> Callable[[str], list[Piece]] | None:
    """Return what colours the cells of a printed column, or None if they are plain."""
    frame = sheet.frame
    if not heading:
        return lambda signs: [(sign, SIGN_COLOURS.get(sign, "plain")) for sign in signs]
    if heading == "uid":
        return lambda uid: [(uid, "faint")]
    if heading == "status":
        harmless = ("ok", "running", "excluded")
        return lambda status: [(status, "plain" if status.strip() in harmless else "bad")]
    if heading == "change" and frame is sheet.table and (better := frame.dimension(heading).better):
        return partial(_painted_change, "+" if better == "higher" else "-")
    if heading == sheet.table.main_metric:
        return _painted_measurement
    return None


def _painted_change(good_sign: str, text: str) -> list[Piece]:
    """A change that could be noise, which has a tilde, gets no colour."""
    if "~" in text or "%" not in text:
        return [(text, "faint")]
    return [(text, "good" if text.lstrip().startswith(good_sign) else "bad")]


def _painted_measurement(text: str) -> list[Piece]:
    value = _QUALIFIER.split(text, maxsplit=1)[0]
    return [(value, "strong"), (text[len(value) :], "faint")]
