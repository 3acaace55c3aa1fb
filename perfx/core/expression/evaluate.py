"""An expression over whole columns at once. A comparison with an unknown value is neither true nor false."""

import operator
import re
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from perfx.core.columns import Coded, Column, Floats, Mask, Value, as_text, coded, combine, numbers_of
from perfx.core.errors import did_you_mean
from perfx.core.expression.syntax import COMPARISONS, ExpressionError, Node, names_in, parse
from perfx.core.uid import starts_with
from perfx.core.unit_algebra import can_compare, product_unit
from perfx.core.units import FRACTION
from perfx.core.value_order import order_of, version_key


class Scope(Protocol):
    """The columns that an expression may name."""

    def __len__(self) -> int: ...
    def names(self) -> Collection[str]: ...
    def column(self, name: str) -> Column: ...
    def unit(self, name: str) -> str: ...


class PlainScope:
    """Columns with no units, such as the parameters that a constraint speaks of."""

    def __init__(self, columns: Mapping[str, Column], length: int) -> None:
        self._columns, self._length = columns, length

    def __len__(self) -> int:
        return self._length

    def names(self) -> Collection[str]:
        return self._columns.keys()

    def column(self, name: str) -> Column:
        return self._columns[name]

    def unit(self, name: str) -> str:
        return ""


class _Truth(NamedTuple):
    yes: Mask
    no: Mask


# A constant is a column of one row, which numpy stretches to any length.
_Result: TypeAlias = Column | _Truth
_ARITHMETIC: dict[Value, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
}
_ORDER: dict[Value, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
}
_WORD_END = re.compile(r"[\s,)\]]")
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in ("abs", "sqrt", "log", "log2", "log10", "floor", "ceil")},
    "min": (np.minimum, 2),
    "max": (np.maximum, 2),
}


def matches(text: str, scope: Scope, find: Callable[[str], Mask] | None = None) -> Mask:
    """The rows for which the condition is true. With `find`, a text by itself is true where it is found."""
    evaluator, node = _Evaluator(text, scope, find), parse(text)
    return np.broadcast_to(evaluator.truth(node).yes, len(scope))


def compute(text: str, scope: Scope) -> tuple[Column, str]:
    """The expression's value in every row, and its unit where that is plain to see."""
    evaluator, node = _Evaluator(text, scope), parse(text)
    result = evaluator.value(node)
    if isinstance(result, _Truth):
        result = Coded(np.where(result.yes, 1, np.where(result.no, 0, 2)), [False, True, None])
    return result if len(result) == len(scope) else result[np.zeros(len(scope), int)], evaluator.unit(node)


def value_of(node: Node, scope: Scope) -> Column:
    """The value of a part of an expression that has been computed before, and so has no mistake."""
    return _Evaluator("", scope).column(node)


class _Evaluator:
    def __init__(self, text: str, scope: Scope, find: Callable[[str], Mask] | None = None) -> None:
        self.text, self.scope, self.find = text, scope, find

    def error(self, problem: str, node: Node) -> ExpressionError:
        return ExpressionError(problem, self.text, node.position)

    def name(self, node: Node) -> str:
        name, known = str(node.value), self.scope.names()
        alike = [name] if name in known else [other for other in known if other.lower() == name.lower()]
        if len(alike) != 1:
            hints = self.quoting_hint(node.position) + did_you_mean(name, known)
            raise self.error(f"No column is called {name}. {hints}", node)
        return alike[0]

    def quoting_hint(self, position: int) -> str:
        """For a word that stands where a text would, as in `flags == -O3` or `-flto in flags`."""
        before = self.text[:position].rstrip("-")
        word, after = _WORD_END.split(self.text[len(before) :] + " ", maxsplit=1)
        as_value = before.rstrip().endswith(("=", "[", ",")) and not before.rstrip().endswith(("<=", ">="))
        if as_value or re.match(r"\s*(not\s+)?in\s+\w", after):
            return f'Text goes in quotes: "{word}". '
        return ""

    def unit(self, node: Node) -> str:
        if node.kind == "name":
            return self.scope.unit(self.name(node))
        units = [self.unit(operand) for operand in node.operands]
        if node.value in ("+", "-", "min", "max", "abs") and units:
            self.check_times(node.operands[0], node.operands[-1], units[0], units[-1])
            if not can_compare(units[0], units[-1]):
                problem = f"This is in {units[-1]}, but the other value is in {units[0]}."
                raise self.error(problem, node.operands[-1])
            return max(units, key=len)
        if "time" in names_in(node) and not self.scope.unit(self.name(node._replace(value="time"))):
            return ""  # Joules over a time in an unknown unit are neither joules nor watts.
        if node.is_operator("*", "/"):
            if FRACTION in units and any(
                operand.kind == "value" and not operand.unit for operand in node.operands
            ):
                return FRACTION if units[0] or node.value == "*" else ""
            return product_unit((units[0], 1), (units[1], 1 if node.value == "*" else -1))
        if node.is_operator("**"):
            exponent = node.operands[1].value if node.operands[1].kind == "value" else None
            if isinstance(exponent, int | float) and float(exponent).is_integer():
                return product_unit((units[0], int(exponent)))
        return node.unit

    def check_times(self, left: Node, right: Node, left_unit: str, right_unit: str) -> None:
        """Refuse `time < 20ms` where the column's unit is unknown: it need not be seconds."""
        if {left_unit, right_unit} != {"", "s"}:
            return
        bare, timed = (right, left) if left_unit else (left, right)
        names = sorted(self.name(bare._replace(value=name)) for name in names_in(bare))
        if not names or names_in(timed) or any(map(self.scope.unit, names)):
            return
        if not any(map(_has_text, map(self.scope.column, names))):
            raise self.error(
                f"{names[0]} has no unit, so it cannot be set against a time. Write a bare number, or "
                f"import it again with --replace and its unit, as in --unit {names[0]}=ms.",
                timed,
            )

    def value(self, node: Node) -> _Result:
        if node.kind == "value":
            return Coded.constant(node.value, 1)
        if node.kind == "name":
            return self.scope.column(self.name(node))
        if node.kind == "list":
            raise self.error("A list belongs after `in`.", node)
        if node.is_operator("and", "or", "not", *COMPARISONS):
            return self.logic(node)
        with np.errstate(all="ignore"):
            result = self.function(node)(*map(self.numbers, node.operands))
        return np.where(np.isfinite(result), result, np.nan)

    def function(self, node: Node) -> Callable[..., Any]:
        if node.kind == "operator":
            return np.negative if len(node.operands) == 1 else _ARITHMETIC[node.value]
        name = str(node.value)
        if name not in FUNCTIONS:
            raise self.error(f"No function is called {name}. {did_you_mean(name, FUNCTIONS)}", node)
        function, arity = FUNCTIONS[name]
        if len(node.operands) != arity:
            raise self.error(f"{name} takes {'one value' if arity == 1 else 'two values'}.", node)
        return function

    def column(self, node: Node) -> Column:
        result = self.value(node)
        if isinstance(result, _Truth):
            return np.where(result.yes, 1.0, np.where(result.no, 0.0, np.nan))
        return result

    def numbers(self, node: Node) -> Floats:
        column = self.column(node)
        if _is_text(column):
            raise self.error("This is text, but a number is needed here.", node)
        return numbers_of(column)

    def truth(self, node: Node) -> _Truth:
        if self.find and node.kind == "value" and isinstance(node.value, str):
            found = self.find(node.value)
            return _Truth(found, ~found)
        result = self.value(node)
        if isinstance(result, _Truth):
            return result
        if _is_text(result):
            raise self.error('This is text, not a condition. Compare it, as in "-O3" in flags.', node)
        numbers = numbers_of(result)
        return _Truth(np.abs(numbers) > 0, numbers == 0)

    def logic(self, node: Node) -> _Truth:
        sign, operands = node.value, node.operands
        if sign in ("and", "or"):
            return reduce(_both if sign == "and" else _either, map(self.truth, operands))
        if sign == "not":
            return _negated(self.truth(operands[0]))
        left, right = operands
        if sign in ("in", "not in"):
            found = self.contains(left, right)
            return found if sign == "in" else _negated(found)
        return _negated(self.compare("==", left, right)) if sign == "!=" else self.compare(sign, left, right)

    def contains(self, left: Node, right: Node) -> _Truth:
        if right.kind == "list":
            nothing = _Truth(np.zeros(1, bool), np.ones(1, bool))
            return reduce(_either, (self.compare("==", left, item) for item in right.operands), nothing)
        return _by_levels(self.column(left), self.column(right), lambda a, b: as_text(a) in as_text(b))

    def compare(self, sign: Value, left: Node, right: Node) -> _Truth:
        units = self.unit(left), self.unit(right)
        self.check_times(left, right, *units)
        if not can_compare(*units):
            raise self.error(f"This is in {units[1]}, but it is compared with a value in {units[0]}.", right)
        first, second = self.column(left), self.column(right)
        for column, other in ((first, right), (second, left)):
            if sign == "==" and other.kind == "value" and other.value is None:
                unknown = column.where(lambda v: v is None) if isinstance(column, Coded) else np.isnan(column)
                return _Truth(unknown, ~unknown)
            if other.digits[-1:].isalpha() and not _has_text(column):
                raise self.error("Write the number in full, or with a unit, as in 16KiB or 16kB.", other)
            if not isinstance(column, Coded) and column.dtype == np.uint64:
                if sign != "==" or other.kind != "value" or not isinstance(other.value, str):
                    raise self.error('A UID is text: write uid == "0135013438".', other)
                found = starts_with(column, other.value)
                return _Truth(found, ~found)
        if isinstance(first, Coded) and isinstance(second, Coded):
            if not (first.is_numeric and second.is_numeric):
                return self.compare_mixed(sign, left, right, first, second)
            if any(map(_is_large, [*first.levels, *second.levels])):
                return _by_levels(first, second, _ORDER[sign])
        return self.compare_numbers(sign, first, second, right)

    def compare_mixed(self, sign: Value, left: Node, right: Node, first: Coded, second: Coded) -> _Truth:
        """Compare where a side has text. Versions and sizes have the order in which they are sorted."""
        sides = ((left, first), (right, second))
        # Quoted text asks for that spelling, but `3.10` also finds the text 3.10.
        spelled = all(_is_text(column) and not node.digits for node, column in sides)
        key = order_of([level for node, column in sides if not node.digits for level in column.levels])
        if key is version_key:
            first, second = (Coded.constant(n.digits, 1) if n.digits else column for n, column in sides)
        amounts = [any(key(level)[0] == 0 for level in side.levels) for side in (first, second)]
        if sign != "==" and amounts[0] != amounts[1] and not spelled:
            raise self.error("Text and a number have no order.", right)

        def test(a: Value, b: Value) -> bool:
            if sign == "==" and (spelled or key(a)[0] != key(b)[0]):
                return as_text(a) == as_text(b)
            return key(a)[0] == key(b)[0] and _ORDER[sign](key(a), key(b))

        return _by_levels(first, second, test)

    def compare_numbers(self, sign: Value, first: Column, second: Column, place: Node) -> _Truth:
        if _is_text(first) or _is_text(second):
            raise self.error("A number is compared with text here.", place)
        if isinstance(first, Coded) and len(second) == 1 and len(first.levels) < len(first):
            levels = Coded(np.arange(len(first.levels)), first.levels)
            yes, no = self.compare_numbers(sign, levels, second, place)
            return _Truth(yes[first.codes], no[first.codes])
        a, b = numbers_of(first), numbers_of(second)
        # A median of 13.3 ms and 13.35 ms may be a rounding step away from a typed 13.325 ms.
        equal = np.abs(a - b) <= np.abs(b) * 5e-16
        yes = _ORDER[sign](a, b) & ~equal if sign in ("<", ">") else _ORDER[sign](a, b) | equal
        return _Truth(yes, ~(yes | np.isnan(a) | np.isnan(b)))


def _is_text(column: Column) -> bool:
    if isinstance(column, Coded):
        return not column.is_numeric and all(v is None or isinstance(v, str) for v in column.levels)
    return column.dtype == np.uint64


def _has_text(column: Column) -> bool:
    return isinstance(column, Coded) and not column.is_numeric


def _is_large(value: Value) -> bool:
    """Tell whether an integer is so large that its neighbours would pass for it among floats."""
    return isinstance(value, int) and abs(value) > 2**50


def _by_levels(left: Column, right: Column, test: Callable[[Value, Value], bool]) -> _Truth:
    """Apply a test once per distinct pair of values."""
    a, b = coded(left), coded(right)
    if len(a) == 1 or len(b) == 1:
        pairs = [(a.at(0), v) for v in b.levels] if len(a) == 1 else [(v, b.at(0)) for v in a.levels]
        codes = b.codes if len(a) == 1 else a.codes
    else:
        _, rows, codes = np.unique(combine([a, b], len(a)), return_index=True, return_inverse=True)
        pairs = list(zip(a[rows].tolist(), b[rows].tolist(), strict=True))
    answers = np.array([-1 if x is None or y is None else test(x, y) for x, y in pairs], np.int8)[codes]
    return _Truth(answers == 1, answers == 0)


def _negated(truth: _Truth) -> _Truth:
    return _Truth(truth.no, truth.yes)


def _both(a: _Truth, b: _Truth) -> _Truth:
    return _Truth(a.yes & b.yes, a.no | b.no)


def _either(a: _Truth, b: _Truth) -> _Truth:
    return _Truth(a.yes | b.yes, a.no & b.no)
