"""Reading units into base units, and showing base units to people."""

import math
import re
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from perfx.core.errors import PerfxError

if TYPE_CHECKING:
    from perfx.core.columns import Floats

_Amount = TypeVar("_Amount", float, "Floats")

FRACTION = "fraction"
"""The unit of a share, stored as 0.05 and shown as 5%."""


class Unit(NamedTuple):
    base: str
    times: float = 1
    per: float = 1
    """Small units divide, since 13.25 / 1000 is the nearest float to 0.01325 and 13.25 * 0.001 may not be."""

    def to_base(self, amount: _Amount) -> _Amount:
        return amount * self.times / self.per


_SMALL = {"p": 1e12, "n": 1e9, "u": 1e6, "µ": 1e6, "μ": 1e6, "m": 1e3}
_LARGE = {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
_SPELLED = {"nano": 1e9, "micro": 1e6, "milli": 1e3, "mili": 1e3, "": 1}

_EXACT = {
    **{base: Unit(base) for base in ("s", "B", "Hz", "J", "W", "V", "B/s")},
    **{p + base: Unit(base, per=per) for p, per in _SMALL.items() for base in ("s", "J", "W", "V")},
    **{p + base: Unit(base, times) for p, times in _LARGE.items() for base in ("B", "Hz", "J", "W", "B/s")},
    **{p + base: Unit(base, times) for p, times in _BINARY.items() for base in ("B", "B/s")},
    "%": Unit(FRACTION, per=100),
}
# Typed in any case. Where only case tells two units apart (mW, MW), the small one is the usual one.
_ANY_CASE = {
    **{name.lower(): unit for name, unit in reversed(_EXACT.items())},
    **{
        prefix + word: Unit("s", per=per)
        for prefix, per in (_SPELLED | _SMALL).items()
        for word in ("sec", "secs", "second", "seconds")
    },
    **dict.fromkeys(("min", "mins", "minute", "minutes"), Unit("s", 60)),
    **dict.fromkeys(("h", "hr", "hour", "hours"), Unit("s", 3600)),
    **dict.fromkeys(("byte", "bytes"), Unit("B")),
    **dict.fromkeys(("joule", "joules"), Unit("J")),
    **dict.fromkeys(("watt", "watts"), Unit("W")),
    **dict.fromkeys(("volt", "volts"), Unit("V")),
}
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\S*)\s*")


def find_unit(text: str) -> Unit | None:
    return _EXACT.get(text) or _ANY_CASE.get(text.lower())


def parse_quantity(text: str, base: str) -> float:
    """`20ms` as 0.02. A bare number is already in the base unit."""
    match = _QUANTITY.fullmatch(text)
    unit = match and (find_unit(match[2]) if match[2] else Unit(base))
    if not match or not unit or unit.base != base:
        raise PerfxError(f"Cannot read {text!r}: write it like {format_quantity(0.05, base)}.")
    return unit.to_base(float(match[1]))


_DECIMAL_STEPS = [(1e-9, "n"), (1e-6, "µ"), (1e-3, "m"), (1, ""), (1e3, "k"), (1e6, "M"), (1e9, "G")]
_BINARY_STEPS = [(1.0, ""), *((float(size), prefix) for prefix, size in _BINARY.items())]
_STEPS = {
    "s": _DECIMAL_STEPS[:4],
    "B": _BINARY_STEPS,
    "B/s": _BINARY_STEPS,
    "Hz": _DECIMAL_STEPS[3:],
    **dict.fromkeys(("J", "W", "V"), _DECIMAL_STEPS),
}


def display_scale(amount: float, unit: str) -> tuple[float, str]:
    """The divisor and the unit's name that show this amount best: (0.001, "ms") for 0.013 s."""
    if unit == FRACTION:
        return 0.01, "%"
    steps, magnitude = _STEPS.get(unit), abs(amount)
    if not steps and unit.endswith("/s") and magnitude >= 1e5:
        size, prefix = next(step for step in reversed(_DECIMAL_STEPS) if magnitude >= step[0])
        return size, prefix + unit if unit == "/s" else f"{prefix} {unit}"
    if not steps or not amount:
        return 1, unit
    for size, prefix in reversed(steps):
        if magnitude >= size * 0.99995:
            return size, prefix + unit
    return steps[0][0], steps[0][1] + unit


def format_number(number: float, digits: int = 4, *, trim: bool = True) -> str:
    """At least `digits` significant digits, and every digit before the point."""
    if number == 0 or not math.isfinite(number):
        return f"{number:g}"
    if not 1e-4 <= abs(number) < 1e10:
        return f"{number:.{digits}g}"
    text = f"{number:#.{digits}g}"
    if "e" in text:
        return f"{number:.0f}"
    return (text.rstrip("0") if trim else text).rstrip(".")


def format_quantity(amount: float, unit: str) -> str:
    """`5.405 s`, `897 KiB`, `1.2 GHz`, `38.4%`."""
    if unit == FRACTION:
        return f"{amount:.1%}"
    size, name = display_scale(amount, unit)
    number = format_number(amount / size, 3 if unit == "B" else 4, trim=unit not in ("s", "B") or name == "B")
    return f"{number} {name}".rstrip()
