"""The order of a column's values as people mean it, for sorting and for filters alike."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias

from perfx.core.columns import Value, as_text
from perfx.core.units import find_unit

Key: TypeAlias = tuple[int, float, list[str]]
"""Its first part is 0 for an amount or a version, 1 for other text, and 2 for unknown."""

SIZE_SUFFIX = re.compile("([kmgt])i?", re.IGNORECASE)
_AMOUNT = re.compile(r"(-?[0-9]{1,40}(?:\.[0-9]{1,40})?) ?([^\W\d_]{0,12})")
_VERSION = re.compile(r"v?([0-9]{1,24}(?:\.[0-9]{1,24})*)(?:[-.]?((?:a|b|rc|alpha|beta|dev|pre)[.0-9]*))?")


def natural_key(value: Value) -> Key:
    """Numbers by size, then text with its digits read as numbers (`t9` before `t10`), then unknown."""
    if isinstance(value, str):
        return 1, 0, [*_padded(value), "", value]
    return (2, 0, []) if value is None else (0, value, [])


def order_of(values: Collection[Value]) -> Callable[[Value], Key]:
    """Choose the sort key for a column: that of versions (3.9, 3.10), amounts (512, 16K, 1M) or text."""
    if not any(isinstance(value, str) and re.match("[-v]?[0-9]", value) for value in values):
        return natural_key
    texts = [as_text(value) for value in values if value is not None]
    versions = [text for text in texts if _VERSION.fullmatch(text)]
    has_negative = any(text.startswith("-") for text in texts)
    if (are_release_numbers(versions) and not has_negative) or not all(map(_AMOUNT.fullmatch, versions)):
        return version_key
    return _amount_key


def are_release_numbers(texts: Iterable[str]) -> bool:
    """Tell whether numbers are releases, which must stay text: `3.10` beside `3.9` is not 3.1."""
    fractions = [text.partition(".")[2] for text in texts if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text)]
    if any(re.fullmatch("0[0-9]+", digits) for digits in fractions):
        return False  # 0.05, 0.10, 0.5
    return any(re.fullmatch("[1-9]0", digits) for digits in fractions) and min(map(len, fractions)) < 2


def _padded(text: str) -> list[str]:
    parts = re.split(r"(\d+)", text.casefold())
    return [part.zfill(24) if i % 2 else part for i, part in enumerate(parts)]


def version_key(value: Value) -> Key:
    if not (match := _VERSION.fullmatch(as_text(value))):
        return natural_key(None if value is None else as_text(value))
    numbers = [number.zfill(24) for number in re.sub(r"(\.0+)+$", "", match[1]).split(".")]
    # 1.0rc1 comes before 1.0, and that before 1.0.1.
    return 0, 0, [*numbers, *(["", *_padded(match[2])] if match[2] else ["."])]


def _amount_key(value: Value) -> Key:
    """`K`, `M`, `G` and `T` are powers of 1,024, as for `dd` and the JVM."""
    if not isinstance(value, str) or not (match := _AMOUNT.fullmatch(value)):
        return natural_key(value)
    digits, suffix = match.groups()
    if not suffix:
        return 0, float(digits) if "." in digits else int(digits), []
    size = SIZE_SUFFIX.fullmatch(suffix)
    unit = find_unit(f"{size[1]}iB" if size else suffix)
    return (0, unit.to_base(float(digits)), []) if unit else natural_key(value)
