"""JSON records and JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Value
from perfx.core.dimension import free_name
from perfx.core.errors import PerfxError
from perfx.core.vocabulary import names_samples
from perfx.readers.source import Source
from perfx.readers.tabular.grid import Grid, check_size, factorised
from perfx.readers.tools.tool_json import leaves, tool_json, tool_json_line

_ADVICE = 'Give a list of records: [{"n": 1, "time_ms": 2.5}, …].'


def read_records(source: Source) -> tuple[str, Grid]:
    if re.match(r"\s*\{.*\} *[\r\n]\s*\{", source.head):
        lines = {number: line for number, line in enumerate(source.lines(), 1) if line.strip()}
        return "JSON Lines", _grid(source, _line_records(source, lines), np.array(list(lines)), "line")
    content: Any = tool_json(source, object)
    records = _records(source, content)
    grid = _grid(source, records, np.arange(1, len(records) + 1), "record")
    if isinstance(content, dict) and (keys := _list_keys(content)):
        rest = leaves({name: value for name, value in content.items() if name not in keys})
        grid.title = "\n".join(f"{name}: {value}" for name, value in rest.items())
        if lists := [name for name, value in rest.items() if _has_numbers(value)]:
            grid.messages.append(f"The rows are those of {keys[0]}. Kept only as notes: {', '.join(lists)}.")
    return "JSON", grid


def _line_records(source: Source, lines: dict[int, str]) -> list[dict[str, Any]]:
    """Decode all lines at once if possible. Line by line is slower, but finds the line at fault."""
    with suppress(PerfxError):
        whole = Source(source.name, f"[{','.join(lines.values())}]".encode())
        if len(records := tool_json(whole, list[dict[str, Any]])) == len(lines):
            return records
    return [tool_json_line(source, line, dict[str, Any], number) for number, line in lines.items()]


def _all_are(values: Any, kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _list_keys(content: dict[str, Any]) -> list[str]:
    """Find the key of the longest list of records, as in `{"results": [{…}, {…}]}`, and those of its like."""
    keys = [key for key, value in content.items() if isinstance(value, list) and _all_are(value, dict)]
    longest: list[Any] = max((content[key] for key in keys), key=len, default=[])
    return [key for key in keys if content[key][0].keys() == longest[0].keys()]


def _listed(content: dict[str, Any], keys: list[str]) -> list[dict[str, Any]]:
    """Return the records under these keys. Where there are several, each record says which is its own."""
    if len(keys) == 1:
        return list(content[keys[0]])
    column = free_name("group", {name for key in keys for record in content[key] for name in record})
    return [{column: key, **record} for key in keys for record in content[key]]


def _has_numbers(value: Any) -> bool:
    """Tell whether this is a list that holds a number, at any depth."""
    if not isinstance(value, list):
        return False
    return any(
        _has_numbers([*item.values()] if isinstance(item, dict) else item) or type(item) in (int, float)
        for item in value
    )


def _records(source: Source, content: Any) -> list[dict[str, Any]]:
    if isinstance(content, list) and _all_are(content, dict):
        return content
    if isinstance(content, dict) and content.keys() - {"index"} == {"columns", "data"}:  # pandas' "split".
        content = [content["columns"], *content["data"]] if _all_are(content.values(), list) else None
    if isinstance(content, list) and _all_are(content, list) and _all_are(content[0], str):
        if len(set(content[0])) != len(content[0]) or len(set(map(len, content))) > 1:
            raise source.error("each row needs one value for each column name, and the names must differ.")
        return [dict(zip(content[0], row, strict=True)) for row in content[1:]]
    if not isinstance(content, dict) or not content:
        raise source.error(f"this JSON is no table. {_ADVICE}")
    if keys := _list_keys(content):
        return _listed(content, keys)
    return _keyed_records(source, content)


def _keyed_records(source: Source, content: dict[str, Any]) -> list[dict[str, Any]]:
    """Read an object of columns, an object of records by name, or a single record."""
    parts = list(content.values())
    if _all_are(parts, list) and len(set(map(len, parts))) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*parts, strict=True)]
    if _all_are(parts, dict) and all(label.isdigit() for label in parts[0]):  # As pandas writes a frame.
        check_size(source, len(parts[0]), len(parts))
        return [{name: column.get(label) for name, column in content.items()} for label in parts[0]]
    if _all_are(parts, dict) and all(part.keys() & parts[0].keys() for part in parts):
        if {"mean", "median"} <= content.keys():
            raise source.error(f"this JSON holds statistics, and no rows of results. {_ADVICE}")
        return [{"name": name, **record} for name, record in content.items()]
    for key, item in leaves(content).items():
        if isinstance(item, list) and _all_are(item, list):
            raise source.error(f"{key} holds rows without column names. {_ADVICE}")
        if "." in key and _has_numbers(item) and not names_samples(key) and not _all_are(item, dict):
            raise source.error(f"this JSON is no table: {key} holds numbers that fit no row. {_ADVICE}")
    return [content]


def _rows(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """`{"n": 1, "runs": [{"time": 2}, {"time": 3}]}` is two rows."""
    flat = leaves(record)
    if not (keys := _list_keys(flat)):
        yield flat
        return
    inner_rows = chain.from_iterable(map(_rows, _listed(flat, keys)))
    flat = {name: value for name, value in flat.items() if name not in keys}
    # What was measured once for the whole record must not pass for a sample in each of its rows.
    shared = {name: value for name, value in flat.items() if not _is_figure(name, value)}
    for position, row in enumerate(inner_rows):
        own = {f"{keys[0]}.{name}" if name in flat else name: value for name, value in row.items()}
        yield (shared if position else flat) | own


def _is_figure(name: str, value: Any) -> bool:
    return isinstance(value, float | int | list) and names_samples(name)


def _grid(source: Source, records: list[dict[str, Any]], lines: Any, place: str) -> Grid:
    if {dict, list} & set(map(type, chain.from_iterable(map(dict.values, records)))):
        nested = [list(_rows(record)) for record in records]
        records, lines = list(chain.from_iterable(nested)), np.repeat(lines, list(map(len, nested)))
    headings = list(dict.fromkeys(chain.from_iterable(records)))
    check_size(source, len(records), len(headings))
    columns = [column_of(source, key, [record.get(key) for record in records]) for key in headings]
    return Grid(source, headings, columns, lines, place, typed=True)


def column_of(source: Source, heading: str, cells: Sequence[Any]) -> Coded | Floats:
    """Lists of numbers under a heading such as `times` are samples. Any other list is text."""
    kinds = set(map(type, cells))
    if kinds <= {float, type(None)} and len(cells) > 1000:
        return np.array(cells, float)
    if list in kinds:
        lists = [cell if isinstance(cell, list) else [cell] for cell in cells]
        if names_samples(heading) and all(_can_be_sample(item) for cell in lists for item in cell):
            return _samples(source, lists)
        cells = [msgspec.json.encode(cell).decode() if isinstance(cell, list) else cell for cell in cells]
    return Coded.of(map(_cell, cells)) if bool in kinds else factorised(cells, _cell)


def _cell(cell: Value) -> Value:
    return (cell.strip() or None) if isinstance(cell, str) else cell


def _can_be_sample(item: Any) -> bool:
    return item is None or type(item) is float or (type(item) is int and item.bit_length() < 1000)


def _samples(source: Source, lists: list[list[Any]]) -> Floats:
    longest = max(1, *map(len, lists))
    check_size(source, longest * len(lists), 1)
    samples = np.full((len(lists), longest), np.nan)
    for row, cell in zip(samples, lists, strict=True):
        row[: len(cell)] = np.array(cell, float)
    return samples if longest > 1 else samples[:, 0]
