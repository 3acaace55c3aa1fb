"""A sheet's records as JSON, written from its columns."""

from collections.abc import Iterator, Sequence

import msgspec

from perfx.core.columns import Coded, Column, Value, values_of
from perfx.core.texts import Spliced, Texts, in_batches
from perfx.tables.sheet import Sheet, exported_columns


def json_table(sheet: Sheet) -> Iterator[str]:
    """Yield, in parts, what `sheet.records()` reads as when it is indented by two spaces."""
    if not len(sheet.rows):
        yield "[]\n"
        return
    columns = exported_columns(sheet.frame, sheet.rows, sheet.record_names)
    members = [
        Spliced(Texts.constant(f"    {key}: ", len(column)), _cells(column))
        for key, column in zip(json_texts(list(columns)), columns.values(), strict=True)
    ]
    before = "[\n"
    for batch in in_batches(Spliced.beside(members, ",\n", start="  {\n", end="\n  }"), ",\n"):
        yield from (before, batch)
        before = ",\n"
    yield "\n]\n"


def json_texts(values: Sequence[Value]) -> list[str]:
    return msgspec.json.Encoder().encode_lines(values).decode().split("\n")[:-1]


def _cells(column: Column) -> Texts:
    if isinstance(column, Coded):
        used = column.pruned()
        return Texts(used.codes, json_texts(used.levels))
    return Texts.of(json_texts(values_of(column)))
