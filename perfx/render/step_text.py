"""Steps in words, and their order of importance."""

import math

from perfx.core.dimension import Dimension
from perfx.core.units import format_quantity
from perfx.render.styled import painted, verdict_colour
from perfx.tables.timeline import LevelChange


def importance(change: LevelChange) -> tuple[bool, float]:
    """Greatest for a slowdown that still stands, and then for the largest step."""
    size = abs(math.log(change.ratio)) if change.ratio and change.ratio > 0 else math.inf
    return change.verdict == "slower" and change.stands, size


def percent(ratio: float) -> str:
    """A change that is not nothing never reads as 0.0%."""
    return f"{ratio - 1:+.1%}" if abs(ratio - 1) >= 0.001 else f"{(ratio - 1) * 100:+.1g}%"


def change_text(change: LevelChange, metric: Dimension) -> str:
    if change.ratio is None:
        return f"{format_quantity(change.before, metric.unit)} → {format_quantity(change.after, metric.unit)}"
    return percent(change.ratio)


def interval_text(change: LevelChange) -> str:
    if change.low is None or change.high is None:
        return ""
    return "no noise" if change.low == change.high else f"{percent(change.low)} to {percent(change.high)}"


def state_text(change: LevelChange, metric: Dimension) -> str:
    """Whether it was for the worse, and whether it still stands."""
    word: str = change.verdict
    if metric.unit != "s":
        word = {"slower": "worse", "faster": "better"}.get(word, word)
    return painted(word, verdict_colour(word)) if change.stands else f"{word}, undone"
