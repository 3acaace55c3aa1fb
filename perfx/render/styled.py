"""Text whose parts have colours, and which is an ordinary string wherever colour does not show."""

import math
import textwrap
from collections.abc import Iterable, Sequence

from perfx.core.text import printable
from perfx.render.plots.figure import Colour

Piece = tuple[str, Colour]

_BARS = " ▁▂▃▄▅▆▇█"
_VERDICT_COLOURS: dict[str, Colour] = {"faster": "good", "better": "good", "slower": "bad", "worse": "bad"}


class Styled(str):
    """A line or a grid's cell, made of plain texts, other styled texts, and pairs of text and colour."""

    pieces: list[Piece]

    def __new__(cls, *parts: str | Piece) -> "Styled":
        pieces = [piece for part in parts for piece in (pieces_of(part) if isinstance(part, str) else [part])]
        made = super().__new__(cls, "".join(text for text, _ in pieces))
        made.pieces = [piece for piece in pieces if piece[0]]
        return made


def pieces_of(text: str) -> list[Piece]:
    return text.pieces if isinstance(text, Styled) else [(text, "plain")]


def painted(text: str, colour: Colour) -> Styled:
    return Styled((text, colour))


def verdict_colour(verdict: str) -> Colour:
    return _VERDICT_COLOURS.get(verdict, "plain")


def styled_printable(text: str) -> str:
    """Return `printable(text)` with its colours."""
    if not isinstance(text, Styled):
        return printable(text)
    return Styled(*((printable(part), colour) for part, colour in text.pieces))


def sliced(text: str, start: int, end: int) -> str:
    """Return `text[start:end]` with its colours."""
    if not isinstance(text, Styled):
        return text[start:end]
    pieces = []
    for part, colour in text.pieces:
        pieces.append((part[max(start, 0) : max(end, 0)], colour))
        start, end = start - len(part), end - len(part)
    return Styled(*pieces)


def joined(parts: Iterable[str], gap: str = "") -> str:
    """Join the parts with their colours, and drop the spaces at the end."""
    parts = list(parts)
    plain = gap.join(parts).rstrip()
    if not any(isinstance(part, Styled) for part in parts):
        return plain
    spaced = [text for part in parts for text in (part, gap)]
    return sliced(Styled(*spaced), 0, len(plain))


def wrapped(text: str, width: int) -> list[str]:
    """Break printable text between words, and never at a flag's hyphens.

    Only a word that is longer than `width` is itself broken.
    """
    lines, end = [], 0
    for line in textwrap.wrap(text, max(width, 1), break_on_hyphens=False):
        start = text.index(line, end)
        end = start + len(line)
        lines.append(sliced(text, start, end))
    return lines


def hanging(text: str, width: int) -> list[str]:
    """Wrap a line that is too long, and indent the rest a little further than its start."""
    if len(text) <= width:
        return [text]
    indent = " " * min(len(text) - len(text.lstrip(" ")), width // 2)
    first, *rest = wrapped(sliced(text, len(indent), len(text)), width - len(indent) - 2) or [""]
    return [Styled(indent, first), *(Styled(indent, "  ", line) for line in rest)]


def bars(counts: Sequence[int]) -> str:
    """Draw a sign for each count. Only a count of zero is drawn as nothing."""
    most = max(counts, default=0) or 1
    return "".join(_BARS[math.ceil(count / most * (len(_BARS) - 1))] for count in counts)
