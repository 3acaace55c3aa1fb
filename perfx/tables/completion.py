"""Completing a half-typed expression with column names and their values."""

import re
from typing import NamedTuple

from perfx.core.columns import Coded
from perfx.core.expression.syntax import quote_name, quote_value
from perfx.core.value_order import order_of
from perfx.tables.frame import Frame

_MOST = 40
_MOST_CHARACTERS, _MOST_VALUES = 500, 5000
"""No more are looked at, so that completion keeps up with the keys."""
_VALUE = re.compile(r"""(`[^`]+`|[\w.]+)\s*(?:[=!<>]=|[=<>])\s*("[^"]*|'[^']*|[^\s"'=()]*)$""")
_NAME = re.compile(r"(`[^`]*|[^\W\d][\w.]*|)$")


class Completion(NamedTuple):
    start: int
    """Where the word that the choices replace begins."""
    choices: list[str]


def complete(text: str, frame: Frame) -> Completion:
    tail = max(0, len(text) - _MOST_CHARACTERS)
    if match := _VALUE.search(text, tail):
        names = [name for name in frame.names() if name.lower() == match[1].strip("`").lower()]
        column = frame.column(names[0]) if names and not frame.dimension(names[0]).measured else None
        levels = column.pruned().levels[:_MOST_VALUES] if isinstance(column, Coded) else []
        typed = match[2].lstrip("\"'").lower()
        values = (quote_value(level) for level in sorted(levels, key=order_of(levels)))
        return Completion(
            match.start(2), [v for v in values if v.lstrip('"').lower().startswith(typed)][:_MOST]
        )
    match = _NAME.search(text, tail)
    assert match  # It matches the empty end too.
    before = text[: match.start()].rstrip()
    if before.count('"') % 2 or (before and not re.search(r"(\b(and|or|not|in)|[-+*/(,<>=])$", before, re.I)):
        return Completion(len(text), [])
    typed = match[1].lstrip("`").lower()
    return Completion(
        match.start(), [quote_name(n) for n in frame.names() if n.lower().startswith(typed)][:_MOST]
    )
