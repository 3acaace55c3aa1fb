"""A column's cells as amounts or as values. Each distinct cell is read once."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from perfx.core.columns import Coded, Floats, Mask, Value, as_text, canonical, coded
from perfx.core.uid import distinct
from perfx.core.units import Unit
from perfx.core.value_order import are_release_numbers
from perfx.readers.tabular.export_notation import unguarded
from perfx.readers.tabular.grid import filled
from perfx.readers.tabular.notation import (
    is_gap,
    is_spreadsheet_error,
    known_unit,
    read_number,
    read_status,
    read_truth,
)

_HEX = re.compile("[0-9a-f]{6,}")


class Amounts(NamedTuple):
    values: Floats
    unit: str
    bad: Mask
    """The rows whose cell is neither a gap nor an amount in that unit."""


class Cells:
    def __init__(self, column: Coded | Floats, *, only_text: bool = False) -> None:
        self._floats = None if isinstance(column, Coded) else column
        self.text = column.pruned() if isinstance(column, Coded) else Coded.constant(None, len(column))
        """The cells as the file has them. They are all unknown where it gave floats."""
        self._numbers = [None if only_text else read_number(level) for level in self.text.levels]
        self.decimal_comma = False
        """Whether a cell such as `1,234` is a little more than 1."""

    def marks(self) -> set[str]:
        """Return each decimal mark that is the only way to read some cell."""
        if not self.is_numeric:
            return set()
        numbers = list(filter(None, self._numbers))
        marks = set()
        if self._floats is not None or any(number.with_comma is None for number in numbers):
            marks.add(".")
        if any(number.with_point is None for number in numbers):
            marks.add(",")
        return marks

    @property
    def longest_list(self) -> int:
        """How many numbers a cell holds at most."""
        return self._floats.shape[1] if self._floats is not None and self._floats.ndim > 1 else 1

    @property
    def count(self) -> int:
        """How many cells are not empty."""
        return int(filled(self.text if self._floats is None else self._floats).sum())

    def two_ways(self, sign: str) -> Mask:
        """Find the rows in which this sign may mark the decimals or the thousands."""
        both = [
            bool(
                self.is_numeric
                and n
                and None not in n
                and n.with_point != n.with_comma
                and sign in str(level)
            )
            for level, n in zip(self.text.levels, self._numbers, strict=True)
        ]
        return np.array(both)[self.text.codes] if any(both) else np.zeros(len(self.text), bool)

    @cached_property
    def _is_word(self) -> list[bool]:
        return [
            not (number or is_gap(level) or is_spreadsheet_error(level))
            for level, number in zip(self.text.levels, self._numbers, strict=True)
        ]

    @cached_property
    def has_numbers(self) -> bool:
        return self._floats is not None or any(self._numbers)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether numbers outnumber words. A failure (`timeout`) stands where a number would."""
        if self._floats is not None or not self.has_numbers:
            return self.has_numbers
        levels = self.text.levels
        odd_units = {n.unit for n in self._numbers if n and n.unit and not known_unit(n.unit)}
        words = sum(
            word and not read_status(level) for level, word in zip(levels, self._is_word, strict=True)
        )
        return len(odd_units) < 2 and words <= sum(map(bool, self._numbers)) and not self._is_code

    @cached_property
    def _is_code(self) -> bool:
        """Whether the cells are hashes or padded numbers, such as `66687e45` and `007`."""
        texts = [level for level in self.text.levels if isinstance(level, str) and not is_gap(level)]
        odd = [text for text in texts if not text.isdigit() or text[0] == "0"]
        return bool(odd) and all(map(_HEX.fullmatch, texts))

    @cached_property
    def unit(self) -> str:
        """The unit that most cells name, as they spell it."""
        named = Counter(number.unit for number in self._numbers if number and number.unit)
        return named.most_common(1)[0][0] if named else ""

    @cached_property
    def distinct(self) -> Coded:
        """The cells as codes, which tell rows apart."""
        return self.text if self._floats is None else _coded(self._floats.reshape(len(self.text), -1)[:, 0])

    @cached_property
    def distinct_numbers(self) -> Floats:
        """The distinct numbers in order, not converted to base units."""
        read = [number.with_point or number.with_comma or 0 for number in self._numbers if number]
        numbers = np.array(read, float) if self._floats is None else self._floats
        return distinct(numbers[np.isfinite(numbers)])

    def amounts(self, unit: str) -> Amounts:
        """Read the cells as amounts in base units. `unit` is that of the cells that name none."""

        def scale(text: str) -> Unit:
            return known_unit(text) or Unit(text)

        base = scale(unit or self.unit).base
        if self._floats is not None:
            with np.errstate(over="ignore"):
                values = scale(unit).to_base(self._floats)
            endless = np.isinf(values)
            values[endless] = np.nan
            return Amounts(values, base, np.asarray(endless.reshape(len(values), -1).any(axis=1)))
        scales = {text: scale(text or unit) for text in {number.unit for number in self._numbers if number}}
        amounts = np.full(len(self._numbers), np.nan)
        for code, number in enumerate(self._numbers):
            if number:
                first, second = number.with_point, number.with_comma
                if self.decimal_comma:
                    first, second = second, first
                amount, own = first if first is not None else second or 0.0, scales[number.unit]
                amounts[code] = own.to_base(amount) if own.base == base or not amount else np.nan
        amounts[np.isinf(amounts)] = np.nan
        bad = np.isnan(amounts) & ~np.array([is_gap(level) for level in self.text.levels])
        return Amounts(amounts[self.text.codes], base, bad[self.text.codes])

    def in_units(self, units: Coded, rows: Mask) -> "Cells":
        """Return the cells of these rows, each in its row's unit. The other rows are empty."""
        if self._floats is not None:
            values = np.full(self._floats.shape, np.nan)
            for code in np.unique(units.codes[rows]).tolist():
                own = rows & (units.codes == code)
                values[own] = self.amounts(as_text(units.levels[code])).values[own]
            return Cells(values)
        endings = units.map(lambda unit: unit if known_unit(as_text(unit)) else None).tolist()
        texts = (
            f"{cell} {unit}" if unit and read_number(cell) else cell
            for cell, unit in zip(self.text.tolist(), endings, strict=True)
        )
        cells = Cells(Coded.of(text if kept else None for text, kept in zip(texts, rows, strict=True)))
        cells.decimal_comma = self.decimal_comma
        return cells

    def texts(self) -> Coded:
        return self.distinct.map(lambda cell: None if cell is None else _text(as_text(cell)))

    def values(self, unit: str) -> tuple[Coded, str, Mask]:
        """Return a parameter's values, their unit and the bad rows. No word or identifier is changed."""
        levels, nothing = self.text.levels, np.zeros(len(self.text), bool)
        if all(level is None or read_truth(level) is not None for level in levels) and self._floats is None:
            return self.text.map(read_truth), "", nothing
        if not self.is_numeric or self._spelling_matters():
            return self.texts(), "", nothing
        if self._floats is not None:
            amounts = self.amounts(unit)
            return _coded(amounts.values), amounts.unit, amounts.bad
        per_level = Cells(Coded(np.arange(len(levels)), levels))
        per_level.decimal_comma = self.decimal_comma
        numbers, base, bad = per_level.amounts(unit)
        errors = np.array([is_spreadsheet_error(level) for level in levels])
        values = [
            level if word else _whole(level, number)
            for level, number, word in zip(levels, numbers.tolist(), bad & ~errors, strict=True)
        ]
        return Coded.from_codes(self.text.codes, values), base, errors[self.text.codes]

    def _spelling_matters(self) -> bool:
        """Spelling matters in `007`, `4x`, the list `4,5` beside `4,5,6`, and `3.10` beside `3.9`."""
        texts = [
            level
            for level, n in zip(self.text.levels, self._numbers, strict=True)
            if n and isinstance(level, str)
        ]
        return (
            are_release_numbers(texts)
            or any(re.match("0[0-9]+$", text) for text in texts)
            or bool(self.unit and not known_unit(self.unit))
            or (any("," in text for text in texts) and any(self._is_word))
            or ("," in self.marks() and not self.decimal_comma)
        )


def _text(cell: str) -> str:
    """Texts that look the same are one value. The apostrophe of `'-O2` is only for spreadsheets."""
    cell = normalize("NFC", cell).replace("\u00a0", " ")
    return unguarded(cell) if re.fullmatch("'[-=+@0-9][^']*", cell) else cell


def _coded(values: Floats) -> Coded:
    return coded(values).map(canonical)


def _whole(level: Value, number: float) -> Value:
    """A float cannot hold every 64-bit seed."""
    text = as_text(level)
    return int(text) if 2**53 <= abs(number) < 1e300 and text.lstrip("-").isdigit() else canonical(number)
