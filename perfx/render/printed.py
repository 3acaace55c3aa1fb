"""A sheet as the texts that people read, ready to be set in any markup."""

from typing import NamedTuple

import numpy as np

from perfx.core.text import printable
from perfx.render.document import GridColumn
from perfx.tables.cells import aligner, distinct_cells, is_numeric
from perfx.tables.marks import LEGEND, folded_line, marks
from perfx.tables.sheet import Sheet


class Printed(NamedTuple):
    caption: str
    columns: list[GridColumn]
    footnotes: list[str]


def printed(sheet: Sheet, *, aligned: bool = False) -> Printed:
    """Turn the sheet into texts. `aligned` pads the parts of numeric cells, for a fixed-width font."""
    table, frame = sheet.table, sheet.frame
    signs = marks(table, sheet.rows) if frame is table else []
    columns = [GridColumn("", signs)] if any(signs) else []
    used = set("".join(signs))
    for name in sheet.columns:
        distinct, codes = distinct_cells(frame, name, sheet.rows)
        numeric = is_numeric(frame, name)
        texts = np.array(list(map(aligner(distinct) if aligned and numeric else str, distinct)), object)
        columns.append(GridColumn(printable(name), texts[codes].tolist(), numeric))
        used.update("†" for cell in distinct if "†" in cell.size)
    notes = {name: frame.dimension(name).note for name in sheet.columns}
    footnotes = [
        folded_line(table, sheet.columns),
        " · ".join(f"{sign} {meaning}" for sign, meaning in LEGEND.items() if sign in used),
        *(printable(f"{name}: {note}") for name, note in notes.items() if note),
    ]
    caption = f"{printable(table.experiment.name)} · {sheet.extent} · {sheet.meaning}"
    return Printed(caption, columns, list(filter(None, footnotes)))
