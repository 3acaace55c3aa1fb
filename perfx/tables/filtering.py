"""Filters: an expression, or plain words to find in the rows."""

import re
from contextlib import suppress
from functools import partial

import numpy as np

from perfx.core.columns import Coded, Mask, Value, as_text
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.expression.evaluate import matches
from perfx.core.expression.syntax import KEYWORDS, all_of, names_in, parse, quote_value
from perfx.core.uid import starts_with
from perfx.tables.layout import default_layout
from perfx.tables.table import MACHINE, Table

# A flag may hold an equals sign, as `-march=native` does.
_WORD = re.compile(r"""-[\w-]+=[\w.,+-]+|[^\s=<>!&|"'“`()\[\]*%]*\w[^\s=<>!&|"'“`()\[\]*%]*""")
_MOST_CHARACTERS = 500


def passing_rows(text: str, table: Table) -> Mask:
    """The rows that pass a filter. A word that no row has is an error, since it may be a mistyped name."""
    return matches(as_expression(text, table), table, partial(_having, table))


def as_expression(text: str, table: Table) -> str:
    """Plain words are short for texts by themselves: `flto inline` is `"flto" and "inline"`."""
    words = plain_words(text, table)
    return all_of(*map(quote_value, words)) if words else text


def plain_words(text: str, table: Table) -> list[str]:
    """The words of a filter that is no condition on the table's columns, and otherwise none."""
    words = text.split()
    if len(text) > _MOST_CHARACTERS or not all(_WORD.fullmatch(word) for word in words):
        return []
    if any(word.lower() in (*KEYWORDS, "true", "false") for word in words):
        return []
    with suppress(PerfxError):
        if names_in(parse(text)):
            matches(text, table)
            return []
    return words


def _having(table: Table, word: str) -> Mask:
    """Look in the columns that vary, then at the start of the UIDs, and last in those that do not vary."""
    layout = default_layout(table)
    found = np.zeros(len(table), bool)
    for name in layout.columns:
        column = None if table.dimension(name).measured or name == MACHINE else table.column(name)
        if isinstance(column, Coded) and any(_has(level, word) for level in column.levels):
            found |= column.where(partial(_has, word=word))
    if not found.any():
        found = starts_with(table.uids, word)
    if found.any():
        return found
    if any(_has(value, word) for value in layout.folded.values()):
        return ~found
    hint = did_you_mean(word, table.dimensions)
    raise PerfxError(f"No row has the word {word}, and no column is called so. {hint}")


def _has(value: Value, word: str) -> bool:
    """A text has any part of itself, in either case. A number has only the whole of itself."""
    if isinstance(value, str):
        return word.casefold() in value.casefold()
    return value is not None and as_text(value) == word
