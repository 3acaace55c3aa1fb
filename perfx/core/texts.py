"""Long columns of text, in which the work is done once for each distinct text and not for each row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from perfx.core.columns import Coded, Floats, Ints, combine, values_of

_MOST_JOINED_LEVELS = 4096


@dataclass(frozen=True, eq=False)
class Texts(Sequence[str]):
    """Row `i` holds `levels[codes[i]]`. Every level is in use, and two levels may be equal."""

    codes: Ints
    levels: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        return texts if isinstance(texts, Texts) else cls(np.arange(len(texts)), list(texts))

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
    def rounded(cls, numbers: Floats, show: Callable[[Any], str]) -> "Texts":
        """Show numbers with a function that rounds them. It gets None for an unknown one."""
        steps = alike_when_shown(numbers, show)
        return cls(steps.codes, list(map(show, steps.levels)))

    def map(self, change: Callable[[str], str]) -> "Texts":
        return Texts(self.codes, list(map(change, self.levels)))

    def then(self, more: Sequence[str]) -> "Texts":
        """Return these rows followed by some more."""
        added = Texts.of(more)
        codes = np.concatenate([self.codes, added.codes.astype(np.int64) + len(self.levels)])
        return Texts(codes, self.levels + added.levels)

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


def _taken(levels: Sequence[Any], codes: Ints) -> list[Any]:
    values: list[Any] = np.fromiter(levels, object, len(levels))[codes].tolist()
    return values


def distinct_rows(columns: Sequence[Texts | Coded]) -> tuple[Ints, Ints]:
    """Return the first row that has each combination of codes, and for each row which of them it has."""
    keys = combine([Coded(each.codes, [None] * len(each.levels)) for each in columns], len(columns[0]))
    distinct, codes = np.unique(keys, return_inverse=True)
    firsts = np.full(len(distinct), len(keys))
    np.minimum.at(firsts, codes, np.arange(len(keys)))
    return firsts, codes


def alike_when_shown(numbers: Floats, show: Callable[[Any], object]) -> Coded:
    """Replace each number by the least one that `show` rounds to the same result.

    What lies between two numbers that read alike reads so too, so bisection leaves most of them unread.
    """
    known = np.isfinite(numbers)
    # Adding zero turns -0.0 into 0.0, which it could otherwise stand in for.
    distinct, places = np.unique(numbers[known] + 0.0, return_inverse=True)
    ordered: list[float] = distinct.tolist()
    starts_step = np.zeros(len(ordered), bool)
    starts_step[:1] = True
    stretches = [(0, show(ordered[0]), len(ordered) - 1, show(ordered[-1]))] if ordered else []
    while stretches:
        low, at_low, high, at_high = stretches.pop()
        while at_low != at_high:
            if high - low == 1:
                starts_step[high] = True
                break
            middle = (low + high) // 2
            at_middle = show(ordered[middle])
            stretches.append((middle, at_middle, high, at_high))
            high, at_high = middle, at_middle
    levels = values_of(distinct[starts_step])
    codes = np.full(len(numbers), len(levels))
    codes[known] = (np.cumsum(starts_step) - 1)[places]
    return Coded(codes, levels if known.all() else [*levels, None])


def joined_rows(columns: Iterable[Texts], gap: str = "") -> list[str]:
    """Join each row's texts. Neighbours that have few texts are first joined into one column."""
    parts: list[Texts] = []
    for column in columns:
        if parts and len(parts[-1].levels) * len(column.levels) <= min(len(column), _MOST_JOINED_LEVELS):
            left = parts.pop()
            codes = left.codes.astype(np.uint16) * len(column.levels) + column.codes.astype(np.uint16)
            parts.append(
                Texts(codes, [first + gap + last for first in left.levels for last in column.levels])
            )
        else:
            parts.append(column)
    return list(map(gap.join, zip(*parts, strict=True)))
