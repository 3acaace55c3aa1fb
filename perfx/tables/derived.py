"""Derived columns: their values, their unit, and which way is better."""

from perfx.core.columns import Column, numbers_of
from perfx.core.dimension import Dimension, Direction
from perfx.core.direction import direction_of, implied_direction
from perfx.core.expression.evaluate import compute, value_of
from perfx.core.expression.syntax import Node, parse
from perfx.tables.frame import Frame

_SIGNS: dict[Direction | None, int] = {"higher": 1, "lower": -1}
_RISING = ("+", "min", "max", "sqrt", "log", "log2", "log10", "floor", "ceil")


def derived_column(frame: Frame, name: str, expression: str) -> tuple[Dimension, Column]:
    """The direction follows from the metrics in the expression, or where they disagree, from the name."""
    column, unit = compute(expression, frame)
    signs = _signs(frame, parse(expression))
    better: Direction | None
    if signs in ({1}, {-1}):
        better = "higher" if 1 in signs else "lower"
    else:
        # `misses / time` and `flops / time` have one unit, so a bare rate says nothing.
        better = implied_direction(name, "" if unit.startswith("/") else unit)
    return Dimension(name, "metric", unit, better, note=expression), column


def _signs(frame: Frame, node: Node) -> set[int]:
    """Tell how the value moves as each metric in it improves: up is 1, down is -1, and 0 is unknown."""
    if node.kind == "name":
        dimension = frame.dimension(frame.resolve(str(node.value)))
        return {_SIGNS.get(direction_of(dimension), 0)} if dimension.measured else set()
    parts = [_signs(frame, operand) for operand in node.operands]
    if not any(parts):
        return set()
    if node.value in _RISING:
        slopes = [1] * len(parts)
    elif node.value == "-":
        slopes = [1, -1][-len(parts) :]
    elif node.value in ("*", "/", "//", "**"):
        left, right = (_sign_of_values(frame, operand) for operand in node.operands)
        if node.value == "*":
            slopes = [right, left]
        elif node.value == "**":
            slopes = [right if left > 0 else 0, 0]
        else:
            slopes = [right, -left]
    else:
        return {0}
    return {sign * slope for part, slope in zip(parts, slopes, strict=True) for sign in part}


def _sign_of_values(frame: Frame, node: Node) -> int:
    """Return 1 if no value is negative, -1 if none is positive, and else 0."""
    values = numbers_of(value_of(node, frame))
    if not (values < 0).any():
        return 1
    return 0 if (values > 0).any() else -1
