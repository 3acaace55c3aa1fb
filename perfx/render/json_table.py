"""Long lists of records as JSON, written from their columns. They read as if indented by two spaces."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
import numpy as np

from perfx.core.columns import Coded, Column, Value, values_of
from perfx.core.texts import Spliced, Texts
from perfx.tables.sheet import Sheet, exported_columns

_INDENT = "  "


def json_table(sheet: Sheet) -> Iterator[str]:
    """Yield, in parts, the JSON of `sheet.records()`."""
    if len(sheet.rows):
        columns = exported_columns(sheet.frame, sheet.rows, sheet.record_names)
        yield from json_records({name: json_cells(column) for name, column in columns.items()}, depth=0)
    else:
        yield "[]"
    yield "\n"


def json_records(cells: Mapping[str, Sequence[str]], depth: int) -> Iterator[str]:
    """Yield a list of one or more objects, from the JSON of each key's values.

    `depth` is the number of lists and objects that the list lies in.
    """
    members = [
        Spliced(Texts.constant(_key(name, depth + 2), len(texts)), *Spliced.of(texts).parts)
        for name, texts in cells.items()
    ]
    objects = Spliced.beside(members, ",", start=f",{_line(depth + 1)}{{", end=f"{_line(depth + 1)}}}")
    batches = objects.end_to_end()
    yield "[" + next(batches).removeprefix(",")
    yield from batches
    yield f"{_line(depth)}]"


def json_objects(columns: Mapping[str, Coded], length: int, depth: int) -> Spliced:
    """Return an object for each row, which leaves out the values that are unknown."""
    parts, bare = [], np.ones(length, bool)
    for name, column in columns.items():
        member = json_cells(column).map(_key(name, depth + 1).__add__)
        unknown = column.where(lambda value: value is None)
        after_another = member.map(",".__add__).but(bare, member.take(bare))
        parts.append(after_another.but(unknown, Texts.of([""])))
        bare &= unknown
    end = Texts.constant(f"{_line(depth)}}}", length).but(bare, Texts.of(["}"]))
    return Spliced(Texts.constant("{", length), *parts, end)


def json_document(members: Mapping[str, object]) -> Iterator[str]:
    """Yield an object in parts. A member that is an iterator gives its own JSON, in parts."""
    for place, (name, member) in enumerate(members.items()):
        yield ("," if place else "{") + _key(name, depth=1)
        if isinstance(member, Iterator):
            yield from member
        else:
            yield json_text(member, depth=1)
    yield "\n}\n"


def json_text(value: object, depth: int) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode().replace("\n", _line(depth))


def json_texts(values: Sequence[Value]) -> list[str]:
    return msgspec.json.Encoder().encode_lines(values).decode().split("\n")[:-1]


def json_cells(column: Column) -> Texts:
    if isinstance(column, Coded):
        used = column.pruned()
        return Texts(used.codes, json_texts(used.levels))
    return Texts.of(json_texts(values_of(column)))


def _key(name: str, depth: int) -> str:
    return f"{_line(depth)}{json_texts([name])[0]}: "


def _line(depth: int) -> str:
    return "\n" + _INDENT * depth
