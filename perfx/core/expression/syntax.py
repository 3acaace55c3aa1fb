"""Text to a tree. Nothing is ever handed to `eval`."""

import re
from typing import Literal, NamedTuple

from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.core.units import find_unit
from perfx.core.value_order import SIZE_SUFFIX

MOST_DEPTH = 100
MOST_CHARACTERS = 100_000


class ExpressionError(PerfxError):
    """A mistake at a position, shown with a caret under it."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        start = max(0, position - 60)
        super().__init__(f"{problem}\n  {text[start : start + 100]}\n  {' ' * (position - start)}^")
        self.problem, self.position = problem, position


class Node(NamedTuple):
    kind: Literal["value", "name", "list", "call", "operator"]
    value: Value
    position: int
    operands: tuple["Node", ...] = ()
    unit: str = ""
    digits: str = ""
    """A number without a unit as it was typed, since `3.10` may be a version and `16K` a size."""

    def is_operator(self, *signs: str) -> bool:
        return self.kind == "operator" and self.value in signs


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


# `5%` is a share, but in `8%x` an operand follows, so the sign is the remainder operator.
_TOKEN = re.compile(
    r"""\s*(?:
        (?P<version>\d+(?:\.\d+){2,})
      | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
        (?:\ ?(?P<unit>(?!(?i:and|or|not|in)\b)[^\W\d]\w*(?:(?<=B)/s\b)?)
          |(?P<percent>%)(?!\s*(?!(?i:and|or|not|in)\b)[\w(`.]))?
      | (?P<text>"[^"]*"|'[^']*'|“[^”]*”)
      | (?P<quoted>`(?:[^`]|``)+`)
      | (?P<word>[^\W\d][\w.]*)
      | (?P<sign>\*\*|//|[<>=!]=|&&|\|\||[-+*/%<>=!()\[\],])
      | (?P<end>\Z)
    )""",
    re.VERBOSE,
)
_SYNONYMS = {"=": "==", "&&": "and", "||": "or", "!": "not"}
_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": None, "none": None}
KEYWORDS = ("and", "or", "not", "in")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
# How tightly each operator binds. `not` is among the comparisons as the start of `not in`.
_POWER = {
    "or": 1,
    "and": 2,
    **dict.fromkeys((*COMPARISONS, "not"), 4),
    **dict.fromkeys(("+", "-"), 5),
    **dict.fromkeys(("*", "/", "//", "%"), 6),
    "**": 8,
}
_PREFIX_POWER = {"not": 3, "-": 7}


def quote_name(name: str) -> str:
    """A column's name as an expression writes it."""
    plain = re.fullmatch(r"[^\W\d][\w.]*", name) and name.lower() not in (*KEYWORDS, *_CONSTANTS)
    return name if plain else f"`{name.replace('`', '``')}`"


def quote_value(value: Value) -> str:
    if isinstance(value, str):
        if '"' not in value:
            return f'"{value}"'
        return " '\"' ".join(f'"{part}"' for part in value.split('"'))
    return "null" if value is None else repr(value).lower()


def equality(name: str, value: Value) -> str:
    return f"{quote_name(name)} == {quote_value(value)}"


def all_of(*conditions: str) -> str:
    given = [text.strip() for text in conditions if text.strip()]
    return " and ".join(
        f"({text})" if len(given) > 1 and parse(text).is_operator("or") else text for text in given
    )


def parse(text: str) -> Node:
    if len(text) > MOST_CHARACTERS:
        raise PerfxError(f"An expression may have at most {MOST_CHARACTERS:,} characters.")
    parser = _Parser(text)
    node = parser.expression(0, 0)
    if parser.token.kind != "end":
        raise parser.error("Expected an operator such as `and` or `==` here.")
    return node


def names_in(node: Node) -> set[str]:
    own = {str(node.value)} if node.kind == "name" else set()
    return own.union(*map(names_in, node.operands))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.end = text, 0
        self.advance()

    def advance(self) -> None:
        match = _TOKEN.match(self.text, self.end)
        position = len(self.text) - len(self.text[self.end :].lstrip())
        if not match:
            sign = self.text[position]
            problem = "This quote is never closed." if sign in "\"'`“" else f"Unexpected {sign!r}."
            raise ExpressionError(problem, self.text, position)
        kind = "number" if match["number"] else str(match.lastgroup)
        word = match[kind]
        if kind == "sign" or (kind == "word" and word.lower() in KEYWORDS):
            kind, word = "sign", _SYNONYMS.get(word, word.lower())
        self.token, self.unit = _Token(kind, word, position), match["unit"] or match["percent"]
        self.end = match.end()

    def error(self, problem: str) -> ExpressionError:
        return ExpressionError(problem, self.text, self.token.position)

    def is_at(self, sign: str) -> bool:
        return self.token.kind == "sign" and self.token.text == sign

    def accept(self, sign: str) -> bool:
        if found := self.is_at(sign):
            self.advance()
        return found

    def expression(self, least_power: int, depth: int) -> Node:
        left = self.operand(depth)
        compared: Node | None = None
        while self.token.kind == "sign" and _POWER.get(self.token.text, 0) > least_power:
            _, sign, position = self.token
            self.advance()
            if sign == "not" and not self.accept("in"):
                raise self.error("Expected `in` after `not`.")
            sign = "not in" if sign == "not" else sign
            power = _POWER[sign] - 1 if sign == "**" else _POWER[sign]  # 2**3**2 groups from the right.
            right = self.expression(power, depth + 1)
            if sign in COMPARISONS and compared:  # 1 < x < 5
                right, sign = Node("operator", sign, position, (compared, right)), "and"
                compared = right.operands[1]
            else:
                compared = right if sign in COMPARISONS else None
            if sign in ("and", "or") and left.is_operator(sign):
                left = left._replace(operands=(*left.operands, right))
            else:
                left, depth = Node("operator", sign, position, (left, right)), depth + 1
        return left

    def operand(self, depth: int) -> Node:
        if depth > MOST_DEPTH:
            raise self.error(f"An expression may be nested at most {MOST_DEPTH} deep.")
        kind, text, position = self.token
        if kind == "number":
            return self.number()
        if kind == "version":
            self.advance()
            return Node("value", text, position)
        if kind == "text":
            return self.joined_text()
        if kind in ("word", "quoted"):
            self.advance()
            if kind == "quoted":
                return Node("name", text[1:-1].replace("``", "`"), position)
            if self.accept("("):
                return Node("call", text.lower(), position, self.items(")", depth))
            if text.lower() in _CONSTANTS:
                return Node("value", _CONSTANTS[text.lower()], position)
            return Node("name", text, position)
        if self.accept("not") or self.accept("-"):
            operand = self.expression(_PREFIX_POWER[text], depth + 1)
            if text == "-" and type(operand.value) is int:  # Arithmetic would round it.
                return Node("value", -operand.value, position)
            return Node("operator", text, position, (operand,))
        if self.accept("(") or self.accept("["):
            items = self.items(")" if text == "(" else "]", depth)
            return items[0] if text == "(" and len(items) == 1 else Node("list", None, position, items)
        raise self.error("Expected a name or a value here.")

    def joined_text(self) -> Node:
        """Adjacent texts are one, which is how a text holds both kinds of quote."""
        position, text = self.token.position, ""
        while self.token.kind == "text":
            text += self.token.text[1:-1]
            self.advance()
        return Node("value", text, position)

    def number(self) -> Node:
        _, text, position = self.token
        unit = find_unit(self.unit) if self.unit else None
        if self.unit and SIZE_SUFFIX.fullmatch(self.unit):
            size = Node("value", text + self.unit, position, digits=text + self.unit)
            self.advance()
            return size
        if self.unit and not unit:
            raise self.error(f"Unknown unit {self.unit!r}. If this is text, such as a UID, put it in quotes.")
        self.advance()
        if unit:
            return Node("value", unit.to_base(float(text)), position, unit=unit.base)
        is_large = text.isdecimal() and 2**53 <= float(text) < 1e300 and len(text) < 400
        return Node("value", int(text) if is_large else float(text), position, digits=text)

    def items(self, closer: str, depth: int) -> tuple[Node, ...]:
        items = []
        while not self.accept(closer):
            items.append(self.expression(0, depth + 1))
            if not self.accept(",") and not self.is_at(closer):
                raise self.error(f"Expected {closer} here.")
        return tuple(items)
