"""The signs in front of a row, and the lines under a table."""

from typing import Literal

import numpy as np

from perfx.core.columns import Ints, Mask
from perfx.core.records import OK, STATUSES
from perfx.core.text import printable
from perfx.core.texts import Texts
from perfx.stats.measurements import NOISY_SPREAD
from perfx.tables.cells import show_value
from perfx.tables.layout import default_layout
from perfx.tables.table import Table

BEST, NOISY, FAILED, RUNNING, STAND_IN, FOLLOWS, OLDER, BASELINE = "★!✗…◇↳+="
OUTDATED, TWIN, EXCLUDED, DISTURBED = "«≡⊘≈"
_SYSTEM = ("host", "cpu", "compiler")
LEGEND = {
    BEST: "best in its environment",
    NOISY: f"noisy: sd above {NOISY_SPREAD:.0%}, outliers included",
    FAILED: "its latest run did not succeed",
    RUNNING: "running",
    DISTURBED: "disturbed: other programs held it up, so rerun it",
    STAND_IN: "stand-in: another program on another machine, not ranked",
    OUTDATED: "not measured in the newest version, so ranked apart",
    EXCLUDED: "excluded from every figure",
    TWIN: "twin: another point has the same binary",
    FOLLOWS: "the same point in another environment",
    BASELINE: "the baseline",
    OLDER: "has older runs",
    "†": "the source gives a summary, not samples",
}


SIGN_COLOURS: dict[str, Literal["good", "bad", "warning"]] = {
    BEST: "good",
    FAILED: "bad",
    NOISY: "warning",
    DISTURBED: "warning",
}


def has_failed(table: Table, rows: Ints) -> Mask:
    """Whether each row's latest run went wrong. Cancelling a rerun says nothing against a good run."""
    latest, shown = (table.runs.status[runs[rows]] for runs in (table.rows.latest, table.rows.shown))
    is_harmless = (latest == STATUSES.index("cancelled")) & (shown == OK)
    return np.asarray((latest != OK) & (latest != STATUSES.index("running")) & ~is_harmless)


def marks(table: Table, rows: Ints) -> list[str]:
    return list(mark_texts(table, rows))


def mark_texts(table: Table, rows: Ints) -> Texts:
    """Per row, the signs that apply, the most urgent first."""
    latest = table.runs.status[table.rows.latest[rows]]
    running = latest == STATUSES.index("running")
    excluded = table.runs.excluded[table.rows.shown[rows]]
    signs = {
        RUNNING: running,
        FAILED: has_failed(table, rows),
        DISTURBED: table.runs.disturbed[table.rows.shown[rows]] & ~excluded,
        STAND_IN: table.rows.stand_in[rows],
        EXCLUDED: excluded,
        OUTDATED: table.rows.outdated[rows],
        BASELINE: np.isin(rows, table.baseline),
        BEST: np.isin(rows, table.best),
        NOISY: table.noisy(rows),
        TWIN: table.rows.twin_set[rows] > 0,
        FOLLOWS: table.rows.original[rows] != rows,
        OLDER: table.rows.run_count[rows] > 1,
    }
    patterns, codes = np.unique(
        2 ** np.arange(len(signs)) @ np.array(list(signs.values())), return_inverse=True
    )
    return Texts(codes, ["".join(sign for bit, sign in enumerate(signs) if p >> bit & 1) for p in patterns])


def folded_line(table: Table, shown: list[str]) -> str:
    """What is equal in every row. The system speaks for itself, but all else needs its name."""
    parts: dict[str, None] = {}
    folded = default_layout(table).folded
    first = [name for name in _SYSTEM if name in folded]
    for name, value in ({name: folded[name] for name in first} | folded).items():
        dimension = table.dimension(name)
        if name not in shown:
            cell = show_value(value, dimension)
            plain = name in _SYSTEM and isinstance(value, str) and len(value) > 3
            parts[str(cell) if plain else f"{printable(name)} {cell}"] = None
    rows = "row but the stand-ins" if table.rows.stand_in.any() and not table.rows.stand_in.all() else "row"
    return f"same in every {rows}: {' · '.join(parts)}" if parts else ""
