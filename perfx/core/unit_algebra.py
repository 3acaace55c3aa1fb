"""The units of products, quotients and powers: joules per second are watts."""

from collections import Counter

from perfx.core.units import FRACTION

_NAMED = {"W": {"J": 1, "s": -1}, "Hz": {"s": -1}}


def product_unit(*factors: tuple[str, int]) -> str:
    """Return the unit of a product, given the unit and the exponent of each factor."""
    powers: Counter[str] = Counter()
    for unit, exponent in factors:
        for symbol, power in _powers(unit).items():
            powers[symbol] += power * exponent
    left = {symbol: power for symbol, power in powers.items() if power}
    if left == _NAMED["W"]:
        return "W"
    if left == _NAMED["Hz"] and any(unit == "Hz" for unit, _ in factors):
        return "Hz"
    above = "·".join(_raised(symbol, power) for symbol, power in left.items() if power > 0)
    return above + "".join(f"/{_raised(symbol, -power)}" for symbol, power in left.items() if power < 0)


def can_compare(first: str, second: str) -> bool:
    """A number without a unit may stand for anything, so `size / time`, in `/s`, compares with `5MB/s`."""
    if not first or not second or first == second:
        return True
    if {first, second} == {"Hz", "/s"}:
        return True
    shorter, longer = sorted((first, second), key=len)
    return shorter.startswith("/") and longer.endswith(shorter)


def _powers(unit: str) -> dict[str, int]:
    powers: Counter[str] = Counter()
    for place, part in enumerate(unit.split("/") if unit != FRACTION else ()):
        for factor in filter(None, part.split("·")):
            symbol, _, digits = factor.partition("^")
            if not digits.isdecimal():
                symbol, digits = factor, "1"
            for base, power in _NAMED.get(symbol, {symbol: 1}).items():
                powers[base] += power * int(digits) * (-1 if place else 1)
    return powers


def _raised(symbol: str, power: int) -> str:
    return symbol if power == 1 else f"{symbol}^{power}"
