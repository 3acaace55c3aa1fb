"""Whether lower or higher is better: one rule for recipes, imported files and derived columns."""

import re

from msgspec.structs import replace

from perfx.core.dimension import STANDARD_METRICS, Dimension, Direction
from perfx.core.vocabulary import COUNTERS, HIGHER, LOWER, has, is_rate, names_output_size, words

_PER_RESOURCE = re.compile(r"(/ ?|per[ _]?)(W|J|watt|joule)$", re.IGNORECASE)
_PER_OPERATION = re.compile(r"(/ ?|per[ _]?)(op|iter|iteration|call|request)$", re.IGNORECASE)
_ERRORS = frozenset({"error", "errors", "failures", "std", "stdev", "stddev"})
_NO_COST = frozenset({"free", "available", "saved", "processed", "voltage", "freq", "frequency", "clock"})


def direction_of(dimension: Dimension) -> Direction | None:
    """Return the direction that was stated, or else the one that the name and the unit imply."""
    if dimension.better or not dimension.measured:
        return dimension.better
    return implied_direction(dimension.name, dimension.unit) or implied_direction(
        dimension.title, dimension.unit
    )


def with_direction(dimension: Dimension) -> Dimension:
    """Give a metric its implied direction. A counter keeps none, since nothing is ranked by it unasked."""
    return replace(dimension, better=direction_of(dimension)) if dimension.role == "metric" else dimension


def implied_direction(name: str, unit: str = "") -> Direction | None:
    """Tell which way is better, where the name or the unit leaves no doubt."""
    standard = STANDARD_METRICS.get(name)
    if standard and unit in ("", standard.unit):
        return standard.better
    if unit == "s":
        return "lower"
    is_gain = has(f"{name} {unit}", HIGHER)
    if any(_PER_OPERATION.search(text) for text in (name, unit)):
        return None if is_gain or has(name, frozenset({"hit", "hits"})) else "lower"
    if any(is_rate(text) or _PER_RESOURCE.search(text) for text in (name, unit)):
        is_cost = has(name, LOWER | COUNTERS) and not has(name, HIGHER)
        return None if is_cost or has(name, _ERRORS) else "higher"
    if is_gain:
        return None if has(name, _ERRORS) else "higher"
    if has(name, _NO_COST):
        return None
    is_size = unit == "B" or names_output_size(name)
    is_count = has(name, COUNTERS - {"transactions", "event"}) and "per" not in words(name)
    return "lower" if has(name, LOWER | _ERRORS) or unit in ("J", "W") or is_size or is_count else None
