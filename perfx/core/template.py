"""Placeholders in a recipe's text: `{x}` is one word, `{*x}` several, and `{{x}}` a literal `{x}`."""

import re
import shlex
from collections.abc import Mapping
from functools import lru_cache

from perfx.core.columns import Value, as_text
from perfx.core.errors import PerfxError, did_you_mean

# Other braces, such as awk's, find's and the shell's own `${x}`, are left as they are.
_PLACEHOLDER = r"\{\{(?P<literal>[^{}]*)\}\}|(?<!\$)\{(?P<many>\*?)(?P<name>[^{}]+)\}"
_IN_TEXT = re.compile(_PLACEHOLDER)
_IN_COMMAND = re.compile(rf"""{_PLACEHOLDER}|(?P<sign>\\.|\$\(|['"()])""", re.DOTALL)


def split_words(line: str) -> list[str]:
    try:
        return shlex.split(line) if set(line) & set("\"'\\") else line.split()
    except ValueError as error:
        raise PerfxError(f"Cannot split {line!r} into words: {str(error).lower()}.") from error


def fill_text(template: str, values: Mapping[str, Value]) -> str:
    def filled(match: re.Match[str]) -> str:
        return as_text(values[match["name"]]) if _is_placeholder(match, values) else _plain(match)

    return _IN_TEXT.sub(filled, template) if template else ""


def fill_command(template: str, values: Mapping[str, Value]) -> str:
    """A shell line in which no value is taken for syntax, even where the template has it inside quotes."""
    opened = [""]
    parts, position = [], 0
    while match := _IN_COMMAND.search(template, position):
        parts.append(template[position : match.start()])
        position = match.end()
        quote = opened[-1].strip("(")
        if match["sign"] and not (quote == "'" and match[0][0] == "\\"):
            _follow(opened, match[0])
            parts.append(match[0])
        elif _is_placeholder(match, values):
            parts.append(_quoted(as_text(values[match["name"]]), quote, many=bool(match["many"])))
        elif match["literal"] is not None:
            parts.append(_plain(match))
        else:  # An ordinary character: what follows it may still hold quotes.
            parts.append(match[0][0])
            position = match.start() + 1
    return "".join(parts) + template[position:]


def fill_marks(line: str, mark: re.Pattern[str], values: Mapping[str, str]) -> str:
    """A finished shell line with a quoted value in the place of each mark. The mark's group is its name."""
    opened = [""]

    def filled(match: re.Match[str]) -> str:
        quote = opened[-1].strip("(")
        if match[1] and match[1] in values:
            return _quoted(values[match[1]], quote, many=False)
        _follow(opened, match[0][-1] if quote == "'" else match[0])
        return match[0]

    return re.sub(rf"""{mark.pattern}|\\[^%]|\$\(|['"()]""", filled, line)


def as_literal(text: str) -> str:
    """The template that gives this very text, whatever braces it has."""
    return re.sub(r"\{[^{}]*\}", r"{\g<0>}", text)


@lru_cache
def names_used(template: str) -> frozenset[str]:
    return frozenset(match["name"].lstrip("!") for match in _IN_TEXT.finditer(template) if match["name"])


def _is_placeholder(match: re.Match[str], values: Mapping[str, Value]) -> bool:
    name = match["name"]
    if name and name not in values and name.isidentifier():
        hint = did_you_mean(name, values) or "The recipe has none."
        raise PerfxError(f"No parameter is called {name}. {hint} For literal braces, write {{{{{name}}}}}.")
    return name in values


def _plain(match: re.Match[str]) -> str:
    return match[0] if match["literal"] is None else match[0][1:-1]


def _follow(opened: list[str], sign: str) -> None:
    """Keep track of the quotes and brackets that are open."""
    inside = opened[-1]
    if sign == (")" if inside == "(" else inside):
        opened.pop()
    elif sign == "$(" and inside != "'":
        opened.append("(")
    elif sign in ("'", '"', "(") and inside in ("", "("):
        opened.append(sign)


def _quoted(text: str, quote: str, *, many: bool) -> str:
    if quote:
        return text if shlex.quote(text) == text else f"{quote}{shlex.quote(text)}{quote}"
    return shlex.join(split_words(text)) if many else shlex.quote(text)
