"""ARFF, the table format of Weka and OpenML. Roles and units are inferred as for any table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Floats, values_of
from perfx.core.records import Run
from perfx.core.vocabulary import REPEATS, names_measurement
from perfx.readers.results import Result, assemble, check_values
from perfx.readers.source import MOST_COLUMNS, ColumnRole, Imported, Options, Source
from perfx.readers.tabular import read_columns
from perfx.readers.values import as_number

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+).*", re.IGNORECASE)
_CELL = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})|[^,%'\"][^,%]*+|)\s*+(,|%.*|$)")
_NOT_PLAIN = re.compile(r"""['"{%]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_CELLS_AT_ONCE = 2**19


class _Attribute(NamedTuple):
    name: str
    numeric: bool
    zero: str
    """The value that a sparse row leaves out."""


class Relation(NamedTuple):
    headings: list[str]
    columns: list[Coded | Floats]
    lines: list[int]
    classifies: bool
    """Whether the last attribute, which is the target by convention, is a class."""


def read(source: Source, options: Options) -> Imported:
    return as_table(source, options, "ARFF", parse(source))


def as_table(source: Source, options: Options, format: str, relation: Relation) -> Imported:
    """The declared types count: what is not numeric is a parameter, even if it looks like numbers."""
    columns = dict(zip(relation.headings, relation.columns, strict=True))
    if len(columns) < len(relation.headings):
        raise source.error("two attributes have the same name.")
    roles = {**options.declared, **options.roles}
    has_metric = options.time or options.better or {"metric", "counter"} & set(roles.values())
    if relation.classifies and not has_metric and not any(map(names_measurement, columns)):
        rows = zip(*map(values_of, relation.columns), strict=True)
        results = [Result(Run(parameters=dict(zip(columns, row, strict=True))), {}) for row in rows]
        hint = "Its target is a class, and nothing is measured. Name a metric with --role COLUMN=metric."
        return assemble(format, source, options, results, messages=[hint])
    declared: dict[str, ColumnRole] = {
        name: "parameter"
        for name, column in columns.items()
        if isinstance(column, Coded)
        and any(as_number(level) is not None for level in column.levels)
        and not names_measurement(name)
        and name.lower() not in REPEATS
    }
    options = replace(options, declared=declared | dict(options.declared))
    return read_columns(source, options, format, relation.headings, relation.columns, relation.lines)


def parse(source: Source) -> Relation:
    lines = [line.strip() for line in source.lines()]
    attributes: list[_Attribute] = []
    start = 0
    for start, line in enumerate(lines, 1):
        if line.lower().startswith("@data"):
            break
        if line and not line.lower().startswith(("%", "@relation")):
            attributes.append(_attribute(source, line, start))
    numbers = [number for number, line in enumerate(lines[start:], start + 1) if line and line[0] != "%"]
    if not 0 < len(attributes) <= MOST_COLUMNS or not numbers:
        raise source.error(f"it needs 1 to {MOST_COLUMNS:,} @attribute lines, then @data and the rows.")
    check_values(source, len(numbers) * len(attributes))

    step = _CELLS_AT_ONCE // len(attributes)
    blocks = [_block(source, attributes, lines, numbers[i : i + step]) for i in range(0, len(numbers), step)]
    columns = [
        np.concatenate(parts) if attribute.numeric else Coded.concat(parts)
        for attribute, parts in zip(attributes, zip(*blocks, strict=True), strict=True)
    ]
    last = attributes[-1]
    classifies = not last.numeric and last.zero != "?" and not last.name.lower().endswith("status")
    return Relation([attribute.name for attribute in attributes], columns, numbers, classifies)


def _attribute(source: Source, line: str, number: int) -> _Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise source.error("expected `@attribute NAME TYPE` or `@data`.", number)
    name, kind = _unquoted(match[1]) or "?", match[2]
    if kind.startswith("{"):
        return _Attribute(name, False, _split(source, kind[1:-1], number)[0])
    if kind.lower() not in ("numeric", "real", "integer", "string", "date"):
        raise source.error(f"perfx cannot read attributes of the type {kind}.", number)
    numeric = kind.lower() not in ("string", "date")
    return _Attribute(name, numeric, "0" if numeric else "?")


def _block(
    source: Source, attributes: list[_Attribute], lines: list[str], numbers: list[int]
) -> list[Coded | Floats]:
    rows, width = [lines[number - 1] for number in numbers], len(attributes)
    text = ",".join(rows)
    if not _NOT_PLAIN.search(text) and all(row.count(",") == width - 1 for row in rows):
        cells = text.split(",")
    else:
        cells = [c for row, n in zip(rows, numbers, strict=True) for c in _row(source, attributes, row, n)]
    return [_column(source, attribute, cells[i::width], numbers) for i, attribute in enumerate(attributes)]


def _row(source: Source, attributes: list[_Attribute], line: str, number: int) -> list[str]:
    line = re.sub(r",\s*\{[0-9. ]+\}$", "", line)  # A row's weight means nothing here.
    if not line.startswith("{"):
        cells = _split(source, line, number) if "," in line else [line]
        if len(cells) == len(attributes) + 1 and not cells[-1]:
            cells.pop()
        elif len(cells) < len(attributes):  # Weka also takes tabs or spaces between the values.
            spaced = [word for cell in cells for word in re.findall(rf"{_QUOTED}|\S+", cell)]
            cells = spaced if len(spaced) == len(attributes) or len(cells) == 1 else cells
        if len(cells) != len(attributes):
            raise source.error(f"this row has {len(cells)} values, for {len(attributes)} attributes.", number)
        return cells
    cells = [attribute.zero for attribute in attributes]
    for pair in filter(None, _split(source, line[1:].rpartition("}")[0], number)):
        match = re.fullmatch(r"(\d{1,9})\s+(.+)", pair)
        if not match or int(match[1]) >= len(cells):
            raise source.error(f"{pair!r} is not the position of an attribute and a value.", number)
        cells[int(match[1])] = match[2]
    if "}" not in line:
        raise source.error("this sparse row is not closed.", number)
    return cells


def _split(source: Source, text: str, number: int) -> list[str]:
    """Return the cells between commas, with their quotes, up to a comment."""
    cells, position = [], 0
    while match := _CELL.match(text, position):
        cells.append(match[1].rstrip())
        if match[2] != ",":
            return cells
        position = match.end()
    raise source.error(f"the quote of value {len(cells) + 1} is not closed, or text follows it.", number)


def _column(
    source: Source, attribute: _Attribute, cells: list[str], numbers: Sequence[int]
) -> Coded | Floats:
    levels = {cell: _unquoted(cell.strip()) for cell in dict.fromkeys(cells)}
    if not attribute.numeric:
        return Coded.of(map(levels.__getitem__, cells))
    amounts = {cell: as_number(level) for cell, level in levels.items()}
    for cell, amount in amounts.items():
        if amount is None and (levels[cell] or "nan").lower().lstrip("-") not in ("nan", "inf", "infinity"):
            raise source.error(
                f"{attribute.name} is numeric, but holds {cell!r}.", numbers[cells.index(cell)]
            )
    return np.array(list(map(amounts.__getitem__, cells)), float)


def _unquoted(cell: str) -> str | None:
    """A bare question mark is a missing value."""
    if len(cell) > 1 and cell[0] in "'\"" and cell[-1] == cell[0]:
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return None if cell in ("?", "") else cell
