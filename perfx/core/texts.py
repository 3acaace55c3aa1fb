"""Long columns of text, in which the work is done once for each distinct text and not for each row."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from perfx.core.columns import Coded, Floats, Ints, Mask, combine, distinct_with_places

_Shown = TypeVar("_Shown")
_ONE_CELL_EACH = re.compile("[ -~±µ×–…†]*")
"""The signs in measured values, which are not worth looking up one by one."""
_ROWS_PER_JOINED_LEVEL = 8
_ROWS_AT_ONCE = 1024


def width_of(text: str) -> int:
    """Return how many cells of a terminal the text fills."""
    if text.isascii() or _ONE_CELL_EACH.fullmatch(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def significant(numbers: Floats, digits: int = 4) -> Floats:
    """Round to about this many significant digits. Zero becomes NaN."""
    with np.errstate(all="ignore"):
        last_digit = 10 ** (np.floor(np.log10(np.abs(numbers))) + 1 - digits)
        return np.asarray(np.rint(numbers / last_digit) * last_digit)


class Texts(Sequence[str]):
    """Row `i` holds `levels[codes[i]]`. Two levels may be equal."""

    def __init__(self, codes: Ints, levels: list[str]) -> None:
        self.codes, self.levels = codes, levels

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        return texts if isinstance(texts, Texts) else cls(np.arange(len(texts)), list(texts))

    @classmethod
    def constant(cls, text: str, length: int) -> "Texts":
        return cls(np.zeros(length, np.uint8), [text])

    @classmethod
    def shown(cls, column: Coded, show: Callable[[Any], str]) -> "Texts":
        used = column.pruned()
        return cls(used.codes, list(map(show, used.levels)))

    @classmethod
    def combined(cls, show: Callable[..., str], *columns: "Texts | Coded") -> "Texts":
        """Call `show` with each row's values of the columns."""
        firsts, codes = distinct_rows(columns)
        values = (_taken(column.levels, column.codes[firsts]) for column in columns)
        return cls(codes, list(map(show, *values)))

    @classmethod
    def rounded(
        cls, numbers: Floats, show: Callable[[Any], str], guess: Callable[[Floats], Floats] = significant
    ) -> "Texts":
        """Show numbers with a function that rounds them. `shown_once` explains the arguments."""
        return cls(*shown_once(numbers, show, guess))

    @cached_property
    def widths(self) -> Ints:
        """How many cells of a terminal each row fills."""
        whole = "".join(self.levels)
        measure = len if whole.isascii() or _ONE_CELL_EACH.fullmatch(whole) else width_of
        widths = np.fromiter(map(measure, self.levels), np.int32, len(self.levels))
        return widths.astype(np.min_scalar_type(widths.max(initial=0))).take(self.codes)

    @property
    def empty(self) -> Mask:
        """Which rows have no text."""
        return np.array([not text for text in self.levels], bool).take(self.codes)

    def reads_as(self, other: "Texts") -> bool:
        """Whether each row has the same text in both."""
        kinds = Coded.of(self.levels + other.levels).codes
        return np.array_equal(kinds.take(self.codes), kinds[len(self.levels) :].take(other.codes))

    def take(self, rows: Ints | Mask | slice) -> "Texts":
        return Texts(self.codes[rows], self.levels)

    def but(self, marked: Mask, others: "Texts") -> "Texts":
        """Return these rows, with the marked ones replaced by the others: one for each, or one for all."""
        if not marked.any():
            return self
        codes = self.codes.astype(np.int32)
        codes[marked] = others.codes.astype(np.int32) + len(self.levels)
        return Texts(codes, self.levels + others.levels)

    def map(self, change: Callable[[str], str]) -> "Texts":
        return Texts(self.codes, list(map(change, self.levels)))

    def then(self, more: Sequence[str]) -> "Texts":
        """Return these rows followed by some more."""
        added = Texts.of(more)
        levels = self.levels + added.levels
        narrow = np.min_scalar_type(len(levels))
        return Texts(
            np.concatenate([self.codes.astype(narrow), added.codes.astype(narrow) + len(self.levels)]), levels
        )

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return iter(_taken(self.levels, self.codes))

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        return (
            _taken(self.levels, self.codes[row]) if isinstance(row, slice) else self.levels[self.codes[row]]
        )


class Spliced(Sequence[str]):
    """Each row is its texts in the parts, end to end. Few texts a part can so make many different rows."""

    def __init__(self, *parts: Texts) -> None:
        self.parts = parts

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Spliced":
        return texts if isinstance(texts, Spliced) else cls(Texts.of(texts))

    @classmethod
    def beside(cls, columns: Sequence[Sequence[str]], gap: str, start: str = "", end: str = "") -> "Spliced":
        """Make rows of one or more columns, with `gap` between them."""
        length, parts = len(columns[0]), []
        for place, column in enumerate(columns):
            parts += [Texts.constant(gap if place else start, length), *cls.of(column).parts]
        return cls(*parts, Texts.constant(end, length))

    @cached_property
    def widths(self) -> Ints:
        total = np.zeros(len(self), np.int32)
        for part in self.parts:
            total += part.widths
        return total

    def map_parts(self, change: Callable[[Texts], Texts]) -> "Spliced":
        return Spliced(*map(change, self.parts))

    def take(self, rows: Ints | slice) -> "Spliced":
        return self.map_parts(lambda part: part.take(rows))

    def then(self, more: Sequence[str]) -> "Spliced":
        """Return these rows followed by some more."""
        first, *others = self.parts
        return Spliced(first.then(list(more)), *(part.then([""] * len(more)) for part in others))

    def __len__(self) -> int:
        return len(self.parts[0])

    def __iter__(self) -> Iterator[str]:
        if len(self.parts) == 1:  # Joining would make a plain string of one that has colours.
            return iter(self.parts[0])
        return chain.from_iterable(map("".join, batch.tolist()) for batch in self._batches())

    def end_to_end(self) -> Iterator[str]:
        """Yield all the rows as one text, in batches. One huge string would cost more in memory."""
        return ("".join(batch.ravel().tolist()) for batch in self._batches())

    def _batches(self) -> Iterator[NDArray[np.object_]]:
        """Yield matrices of texts, with a column for each part."""
        parts = _fewer(self.parts)
        levels = np.array([text for part in parts for text in part.levels], object)
        firsts = np.cumsum([0, *(len(part.levels) for part in parts[:-1])])
        for start in range(0, len(self), _ROWS_AT_ONCE):
            codes = np.column_stack([part.codes[start : start + _ROWS_AT_ONCE] for part in parts])
            yield levels.take(codes + firsts)

    def rstripped(self) -> "Spliced":
        """Return the rows without the spaces at their ends."""
        parts, at_end = list(self.parts), np.ones(len(self), bool)
        for place in reversed(range(len(parts))):
            stripped = parts[place].map(str.rstrip)
            parts[place] = parts[place].but(at_end, stripped.take(at_end))
            at_end &= stripped.empty
            if not at_end.any():
                break
        return Spliced(*parts)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        return list(self.take(row)) if isinstance(row, slice) else "".join(part[row] for part in self.parts)


def _fewer(parts: Sequence[Texts]) -> list[Texts]:
    """Join the neighbours that have far fewer pairs of texts than there are rows."""
    joined = [parts[0]]
    for right in parts[1:]:
        left = joined[-1]
        if len(left.levels) * len(right.levels) * _ROWS_PER_JOINED_LEVEL <= len(left):
            codes = left.codes.astype(np.int32) * len(right.levels) + right.codes.astype(np.int32)
            joined[-1] = Texts(codes, [first + last for first in left.levels for last in right.levels])
        else:
            joined.append(right)
    return joined


def _taken(levels: Sequence[Any], codes: Ints) -> list[Any]:
    values: list[Any] = np.fromiter(levels, object, len(levels))[codes].tolist()
    return values


def distinct_rows(columns: Sequence[Texts | Coded]) -> tuple[Ints, Ints]:
    """Return the first row that has each combination of codes, and for each row which of them it has."""
    keys = combine([Coded(each.codes, [None] * len(each.levels)) for each in columns], len(columns[0]))
    distinct, codes = distinct_with_places(keys)
    firsts = np.full(len(distinct), len(keys))
    np.minimum.at(firsts, codes, np.arange(len(keys)))
    return firsts, codes


def shown_once(
    numbers: Floats, show: Callable[[Any], _Shown], guess: Callable[[Floats], Floats] = significant
) -> tuple[Ints, list[_Shown]]:
    """Return a code for each number, and what `show` makes of each code. It gets None for an unknown number.

    `show` rounds, so what lies between two numbers that read alike reads so too, and stays unread.
    `guess` rounds about as `show` does. It only says where to look first, so a bad one costs only time.
    """
    known = np.isfinite(numbers)
    # Adding zero turns -0.0 into 0.0, which it could otherwise stand in for.
    distinct, places = np.unique(numbers[known] + 0.0, return_inverse=True)
    guesses = guess(distinct)
    at_edge = np.ones(len(distinct), bool)
    at_edge[1:-1] = guesses[:-2] != guesses[2:]
    unread = np.flatnonzero(at_edge)
    low, high = unread[:-1], unread[1:]
    shown = np.empty(len(distinct), object)
    starts_step = np.arange(len(distinct)) == 0
    while len(unread):  # Halve all the stretches whose ends read differently.
        shown[unread] = np.fromiter(map(show, distinct[unread].tolist()), object, len(unread))
        differs, neighbours = shown[low] != shown[high], high - low == 1
        starts_step[high[differs & neighbours]] = True
        low, high = low[differs & ~neighbours], high[differs & ~neighbours]
        unread = (low + high) // 2
        low, high = np.concatenate([low, unread]), np.concatenate([unread, high])
    levels = shown[starts_step].tolist()
    codes = np.full(len(numbers), len(levels))
    codes[known] = (np.cumsum(starts_step) - 1)[places]
    return codes, levels if known.all() else [*levels, show(None)]
