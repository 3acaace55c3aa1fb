"""JSON as benchmarking tools write it: loosely, and with parts whose shape is the user's."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.core.records import Environment
from perfx.readers.source import Source

_T = TypeVar("_T")
_KEPT_OR_NOT_A_NUMBER = re.compile(
    rb'((?:"(?:[^"\\]++|\\.)*+"?|[^"NIni-]++)++)|-?(?:NaN|Infinity|nan|inf)', re.DOTALL
)


def tool_json(source: Source, kind: type[_T], not_a_number: bytes = b"null") -> _T:
    """A number may be in quotes, and NaN and Infinity, which JSON lacks, are unknown."""
    return _loosely(source, source.data.removeprefix(BOM_UTF8), kind, None, not_a_number)


def tool_json_line(source: Source, text: str, kind: type[_T], line: int) -> _T:
    return _loosely(source, text.encode(), kind, line)


def _loosely(
    source: Source, data: bytes, kind: type[_T], line: int | None, not_a_number: bytes = b"null"
) -> _T:
    try:
        return source.decode(data, kind, line, strict=False)
    except PerfxError:
        data = _KEPT_OR_NOT_A_NUMBER.sub(lambda match: match[1] or not_a_number, data)
        return source.decode(data, kind, line, strict=False)


def as_value(item: object) -> Value:
    """Make a cell of anything from JSON: what is nested, or too large for a number, becomes text."""
    if (isinstance(item, int) and abs(item) < 2**63) or item is None or isinstance(item, (float, str)):
        return item
    return msgspec.json.encode(item).decode()


def at(tree: object, path: str) -> Any:
    """Return what nested JSON holds at `a.b.0`, or None."""
    for key in path.split("."):
        if isinstance(tree, list) and key.isdigit():
            tree = tree[int(key)] if int(key) < len(tree) else None
        else:
            tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def facts_at(tree: object, **paths: str) -> Environment:
    return {name: as_value(at(tree, path)) for name, path in paths.items()}


def leaves(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested objects into one, with keys like `a.b`."""
    flat: dict[str, Any] = {}
    for key, item in tree.items():
        flat |= leaves(item, f"{prefix}{key}.") if isinstance(item, dict) else {prefix + key: item}
    return flat
