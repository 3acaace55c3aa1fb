"""What the report opens with: the main finding, each analysis's conclusion, and what casts doubt on them."""

from collections.abc import Sequence

import numpy as np

from perfx.core.text import counted
from perfx.render.document import Block, Paragraph, Section, notes
from perfx.render.styled import Styled
from perfx.stats.measurements import NOISY_SPREAD
from perfx.tables.headline import headline
from perfx.tables.marks import has_failed
from perfx.tables.sheet import Sheet

_MOST_HEADLINES = 4


def findings(sheet: Sheet, analyses: Sequence[Section]) -> list[Block]:
    conclusions = [
        Paragraph(Styled((f"{section.heading}:", "strong"), " ", text))
        for section in analyses
        if (text := _conclusion(section))
    ]
    return [*_headlines(sheet), *conclusions, *notes([_doubts(sheet)], "warning")]


def _headlines(sheet: Sheet) -> list[Block]:
    """Give one for each environment and workload. Of many, any few would be an arbitrary choice."""
    rows = sheet.points[np.unique(sheet.table.cohort[sheet.points], return_index=True)[1]]
    if len(rows) > _MOST_HEADLINES:
        return []
    found = dict.fromkeys(filter(None, (headline(sheet, row) for row in rows.tolist())))
    return [
        Paragraph(Styled(f"{one.subject} ", (one.figure, one.tone), f"{one.doubt} {one.aside}".rstrip()))
        for one in found
    ]


def _conclusion(section: Section) -> str:
    """Join an analysis's sentences and warnings, without its notes on method."""
    return " ".join(
        block.text if block.text.endswith(".") else f"{block.text}:"
        for block in section.blocks
        if isinstance(block, Paragraph) and block.colour != "faint"
    )


def _doubts(sheet: Sheet) -> str:
    table, rows = sheet.table, sheet.points
    if not table.main_metric or not len(rows):
        return ""
    kinds = {
        "did not succeed": has_failed(table, rows),
        "disturbed by other programs": table.runs.disturbed[table.rows.shown[rows]],
        f"noisy, with an sd above {NOISY_SPREAD:.0%}": table.noisy(rows),
        "not measured in the newest version": table.rows.outdated[rows],
    }
    counts = [f"{np.count_nonzero(which):,} {kind}" for kind, which in kinds.items() if which.any()]
    return f"Of {counted(len(rows), 'row')}: {'; '.join(counts)}." if counts else ""
