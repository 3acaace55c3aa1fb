"""What a row says beside its values: its UID, status, date and remarks."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, Value, as_text
from perfx.core.records import OK, STATUSES, Details, Status
from perfx.core.run_table import NO_ID, details_key
from perfx.core.uid import UID_PATTERN, ids_from_text
from perfx.core.vocabulary import EXIT_CODES, FAULTS, words
from perfx.readers.tabular.fields import Field, used_as
from perfx.readers.tabular.grid import Grid
from perfx.readers.tabular.notation import is_gap, read_status, read_truth
from perfx.readers.values import timestamp


def row_uids(grid: Grid, fields: list[Field]) -> Ids:
    """Return each row's UID, or zero where it has none."""
    if not (given := used_as(fields, "uid")):
        return np.zeros(len(grid), np.uint64)
    column = given[0].cells.distinct
    texts = [as_text(cell).lower().removeprefix("'") or NO_ID for cell in column.levels]
    is_uid = re.compile(UID_PATTERN).fullmatch
    wrong = np.array([not is_uid(text) for text in texts])[column.codes]
    if wrong.any():
        row = int(wrong.argmax())
        raise grid.error(
            f"{column.at(row)} is not a UID of 16 hex digits. A spreadsheet may have read it as a "
            "number: restore it, or empty the cell.",
            row,
        )
    return ids_from_text(texts)[column.codes]


def row_states(grid: Grid, fields: list[Field]) -> Ints:
    status = np.zeros(len(grid), np.uint8)
    for field in used_as(fields, "status"):
        name = "".join(words(field.name))
        if name in FAULTS:
            states = _fault_states(grid, field, read_status(name) or "failed")
        elif name in EXIT_CODES:
            states = _states(field.cells.distinct, _exit_outcome)
        else:
            states = _outcomes(grid, field)
        status = np.where(status == OK, states, status)
    return status


def _fault_states(grid: Grid, field: Field, status: Status) -> Ints:
    if (faults := _faults(field)).any():
        grid.messages.append(
            f"{field.heading}: taken as {status} in {grid.places(faults, field.cells.distinct)}."
        )
    return np.where(faults, STATUSES.index(status), OK).astype(np.uint8)


def _faults(field: Field) -> Mask:
    fine = ("0", "false", "no", "ok", "success")
    return field.cells.distinct.where(lambda cell: not is_gap(cell) and as_text(cell).lower() not in fine)


def _outcomes(grid: Grid, field: Field) -> Ints:
    """An unknown word is a failure, unless the column has no other word for success."""
    column = field.cells.distinct
    known = {cell: _outcome(cell) for cell in column.levels if cell is not None}
    other: Status = "failed" if "ok" in known.values() else "ok"
    if (unknown := column.where(lambda cell: cell is not None and not known[cell])).any():
        grid.messages.append(f"{field.heading}: taken as {other} in {grid.places(unknown, column)}.")
    return _states(column, lambda cell: "ok" if cell is None else known[cell] or other)


def failures(column: Coded) -> Ints:
    """Read the statuses in a measured column, where a word such as `timeout` may stand for a number."""
    return _states(column, lambda cell: read_status(cell) or "ok")


def _states(column: Coded, read: Callable[[Value], Status]) -> Ints:
    return np.array([STATUSES.index(read(level)) for level in column.levels], np.uint8)[column.codes]


def _outcome(cell: Value) -> Status | None:
    word = as_text(cell).lower()
    if word in ("true", "1", "yes"):
        return "ok"
    return "failed" if word in ("false", "0", "no") else read_status(cell)


def _exit_outcome(cell: Value) -> Status:
    return "ok" if cell in (None, 0, "0", "0.0") else "failed"


def row_moments(grid: Grid, fields: list[Field]) -> Floats:
    if not (given := used_as(fields, "started")):
        return np.full(len(grid), np.nan)
    cells = given[0].cells
    if not cells.is_numeric:
        return cells.text.map(timestamp).numbers()
    moments = cells.amounts("").values
    # They count seconds, or thousandths or less of them: only one of these gives a date of our time.
    return np.asarray(moments / 1000.0 ** np.floor(np.log10(moments / 1e8) / 3))


def row_details(grid: Grid, fields: list[Field]) -> Coded:
    """A row's remarks and errors are its message."""
    remarks: dict[int, dict[str, None]] = defaultdict(dict)
    for field in used_as(fields, "remark", "status"):
        if field.use == "status" and "".join(words(field.name)) not in FAULTS:
            continue
        texts = field.cells.texts()
        found = texts.where(bool)
        if field.use == "status":
            found &= _faults(field) & texts.where(lambda text: read_truth(text) is None and text != "1")
        for row in np.flatnonzero(found).tolist():
            remarks[row][as_text(texts.at(row))] = None
    codes = np.zeros(len(grid), np.int32)
    codes[list(remarks)] = np.arange(len(remarks)) + 1
    messages = Coded.from_codes(codes, ["", *("\n".join(texts) for texts in remarks.values())])
    return messages.map(lambda message: details_key(Details(message=message)))
