"""Users' text, made safe to show."""

import itertools
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

# Control characters, and the marks that reorder text or cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with escape sequences spelled out so that no terminal obeys them."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line) for line in text.expandtabs(4).split("\n"))


def suggested(*words: object) -> str:
    """A perfx command that is safe to paste into a shell, whatever the names in it."""
    return shlex.join(["perfx", *map(str, words)])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """List the names, or the first of them: `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def tallied(words: Iterable[str]) -> str:
    """Count each word, in the order in which they first occur: `2 faster, 1 same`."""
    return ", ".join(f"{count:,} {word}" for word, count in Counter(words).items())


def numbered(name: str, separator: str = "-") -> Iterator[str]:
    """Names to try until one is free: `name`, `name-2`, `name-3` and so on. A very long one is cut."""
    yield name
    for number in itertools.count(2):
        yield f"{name[:190]}{separator}{number}"


def split_names(text: str | None) -> tuple[str, ...]:
    """Read a list that was typed with commas."""
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


def split_values(text: str) -> list[str]:
    """Read a parameter's values, typed with commas between them. A backslash keeps a comma in its value."""
    return [part.replace(r"\,", ",") for part in re.split(r"(?<!\\),", text)]


def joined_values(values: Iterable[str]) -> str:
    """The text that `split_values` reads as these values."""
    return ",".join(value.replace(",", r"\,") for value in values)


def fit(text: str, width: int) -> str:
    """Printable text, padded or cut to exactly this many terminal cells."""
    if width < 1:
        return ""
    if text.isascii():
        return text[: width - 1] + "…" if len(text) > width else text.ljust(width)
    from rich.cells import cell_len, set_cell_size

    return set_cell_size(text, width - 1) + "…" if cell_len(text) > width else set_cell_size(text, width)
