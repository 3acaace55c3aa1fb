"""Columns of values. Measured numbers are float arrays with NaN for unknown; all else is `Coded`."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Value: TypeAlias = bool | int | float | str | None
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Ids: TypeAlias = NDArray[np.uint64]

_ROWS_AT_A_GLANCE = 1000


def canonical(value: Value) -> Value:
    """One spelling per value: 1.0 is 1, and NaN and infinity are unknown."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() and abs(value) < 2**63 else float(value)
    return value


def as_text(value: Value) -> str:
    """The value as it is written in a command or a cell."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


@dataclass(frozen=True, eq=False)
class Coded:
    """Row `i` holds `levels[codes[i]]`. Levels are distinct, but some may be unused.

    Codes are as narrow as possible, so widen them before arithmetic.
    """

    codes: Ints
    levels: list[Value]

    @classmethod
    def of(cls, values: Iterable[Value]) -> Self:
        # True equals 1 as a dictionary key, so booleans get keys of their own.
        seen: dict[Value | tuple[bool], int] = {}
        codes = [seen.setdefault((v,) if isinstance(v, bool) else canonical(v), len(seen)) for v in values]
        levels = [key[0] if isinstance(key, tuple) else key for key in seen]
        return cls(np.array(codes, np.min_scalar_type(len(levels))), levels)

    @classmethod
    def from_codes(cls, codes: Ints, levels: Iterable[Value]) -> Self:
        """Build a column from levels that may repeat. Code -1 means the last level."""
        distinct = cls.of(levels)
        return cls(distinct.codes[codes], distinct.levels)

    @classmethod
    def constant(cls, value: Value, length: int) -> Self:
        return cls(np.zeros(length, np.uint8), [canonical(value)])

    @classmethod
    def concat(cls, parts: Sequence["Coded"]) -> Self:
        if all(part.levels == parts[0].levels and part._kinds == parts[0]._kinds for part in parts):
            return cls(np.concatenate([part.codes for part in parts]), parts[0].levels)
        merged = cls.of(level for part in parts for level in part.levels)
        recodings = np.split(merged.codes, np.cumsum([len(part.levels) for part in parts])[:-1])
        codes = [recoding[part.codes] for recoding, part in zip(recodings, parts, strict=True)]
        return cls(np.concatenate(codes), merged.levels)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Coded":
        return Coded(self.codes[rows], self.levels)

    def at(self, row: int) -> Value:
        return self.levels[int(self.codes[row])]

    def tolist(self) -> list[Value]:
        values: list[Value] = np.array(self.levels, object)[self.codes].tolist()
        return values

    def map(self, function: Callable[[Any], Value]) -> "Coded":
        changed = Coded.of(map(function, self.levels))
        stay_distinct = len(changed.levels) == len(self.levels)
        return Coded(self.codes if stay_distinct else changed.codes[self.codes], changed.levels)

    def where(self, test: Callable[[Any], bool]) -> Mask:
        return np.array([test(level) for level in self.levels], bool).take(self.codes)

    def pruned(self) -> "Coded":
        """The same values with no unused level."""
        if len(self) * 8 < len(self.levels):
            kept, codes = np.unique(self.codes, return_inverse=True)
            return Coded(codes.astype(np.min_scalar_type(len(kept))), [self.levels[k] for k in kept.tolist()])
        used = np.zeros(len(self.levels), bool)
        # A few rows mostly show that every level is used, and then the others need no look.
        for step in (len(self) // _ROWS_AT_A_GLANCE + 1, 1):
            used[self.codes[::step]] = True
            if used.all():
                return self
        levels = [level for level, keep in zip(self.levels, used.tolist(), strict=True) if keep]
        return Coded((np.cumsum(used) - 1).astype(np.min_scalar_type(len(levels)))[self.codes], levels)

    @property
    def _kinds(self) -> list[type]:
        return [type(level) for level in self.levels]

    @cached_property
    def is_numeric(self) -> bool:
        return not any(isinstance(level, str) for level in self.levels)

    def numbers(self) -> Floats:
        """The values as floats, with NaN for text and unknown."""
        return np.array([np.nan if v is None or isinstance(v, str) else v for v in self.levels], float)[
            self.codes
        ]


Column: TypeAlias = Coded | NDArray[Any]
"""An array is `Floats`, or `Ids` for the UID column."""


def values_of(column: Column) -> list[Value]:
    """A column as plain values: None for unknown, hex text for UIDs."""
    if isinstance(column, Coded):
        return column.tolist()
    if column.dtype == np.uint64:
        return [*column.astype(">u8").tobytes().hex(" ", 8).split()]
    values = column.astype(object)
    values[~np.isfinite(column)] = None
    result: list[Value] = values.tolist()
    return result


def numbers_of(column: Column) -> Floats:
    return column.numbers() if isinstance(column, Coded) else column.astype(np.float64, copy=False)


def coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    levels, codes = np.unique(column, return_inverse=True)
    return Coded(codes.astype(np.min_scalar_type(len(levels))), values_of(levels))


def distinct_with_places(numbers: Ints) -> tuple[Ints, Ints]:
    """Return the distinct numbers in order, and for each row the place of its own. None may be negative."""
    if numbers.max(initial=0) > len(numbers):
        return np.unique(numbers, return_inverse=True)
    used = np.bincount(numbers) > 0  # Small numbers are counted many times faster than they are sorted.
    return np.flatnonzero(used), (np.cumsum(used) - 1).take(numbers)


def combine(columns: Sequence[Coded], length: int) -> Ints:
    """A number per row, equal where the rows agree in every column."""
    key: Ints = np.zeros(length, np.uint8)
    size = 1
    for column in columns:
        if len(column.levels) < 2:
            continue
        if size * len(column.levels) >= 2**62:
            distinct, key = np.unique(key, return_inverse=True)
            size = len(distinct)
        size *= len(column.levels)
        key = key.astype(np.min_scalar_type(size) if size < 2**32 else np.int64, copy=False)
        key *= len(column.levels)
        key += column.codes.astype(key.dtype, copy=False)
    return key


def offsets_of(counts: Ints) -> Ints:
    """Where each of consecutive segments starts, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def spans(starts: Ints, counts: Ints) -> Ints:
    """`start, start + 1, …` for each start and count, end to end."""
    offsets = offsets_of(counts)
    return np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
