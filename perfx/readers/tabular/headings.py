"""Reading a column's name, unit and direction from its heading."""

import re
from typing import NamedTuple
from unicodedata import normalize

from perfx.core.dimension import Direction
from perfx.core.vocabulary import HIGHER, REPEATS, STATISTICS, TIME, has, is_rate, words
from perfx.readers.tabular.notation import known_unit

QUANTITIES = {"s": "time", "B": "bytes", "B/s": "throughput", "Hz": "frequency", "J": "energy", "W": "power"}
"""What to call a column whose heading is only a unit."""

_ABOUT = {
    "s": TIME | REPEATS | STATISTICS.keys(),
    "B": frozenset({"size", "memory", "mem", "rss"}),
    "J": frozenset({"energy"}),
    "W": frozenset({"power"}),
    "V": frozenset({"voltage"}),
}
_BETTER = re.compile(r"[,;]? *[(\[]?\b(lower|less|smaller|higher|more|larger) is better\b", re.I)
_BRACKETED = re.compile(r"(.*?)[ _]*[(\[] *(?:in )?([^()\[\]]+?) *[)\]](.*)", re.I)
_SUFFIXED = re.compile(r"(.*?[^ ,_])( */ *|[ _]in[ _]|, *|[-_ .]|(?<=[a-z])(?=[A-Z]))([^\W\d_]+(?:/s)?|%)")
_OTHER_UNIT = re.compile(r"\w+/\w+|[kmgt]?(bps|bits?|wh)|cycles|ticks|count|°?c|db|x", re.I)


class Heading(NamedTuple):
    name: str
    unit: str = ""
    sure: bool = True
    """Whether the unit holds even for a parameter: `wall_s` is in seconds, but `tile_w` is no power."""
    better: Direction | None = None


def read_heading(text: str, *, beside_maximum: bool = False) -> Heading:
    """Beside a column of maxima, `min` does not mean minutes."""
    text = " ".join(normalize("NFKC", text[:500]).split())
    better: Direction | None = None
    if stated := _BETTER.search(text):
        better = "lower" if stated[1].lower() in ("lower", "less", "smaller") else "higher"
        rest = text[stated.end() :]
        text = (text[: stated.start()] + (rest[1:] if re.search(r"[(\[]", stated[0]) else rest)).strip()
    text = re.sub(r"\.+([^\W\d]+)\.$", lambda r: f" ({r[1]})" if known_unit(r[1]) else r[0], text)  # From R.
    heading = _bracketed(text) or _bare(text) or _suffixed(text) or Heading(text)
    summary = re.fullmatch(r"(.+)([ _.]([^\W_]+))", text)
    if summary and summary[3].lower() in STATISTICS and (inner := _suffixed(summary[1])):
        heading = inner._replace(name=inner.name + summary[2])  # `time_ms_mean`
    if beside_maximum and heading.unit.lower() == "min":
        heading = Heading(text)
    return heading._replace(better=better)


def _bracketed(text: str) -> Heading | None:
    for start in reversed([0, *(found.end() for found in re.finditer(r"[)\]]", text))][:5]):
        match = _BRACKETED.fullmatch(text, start)
        if match and (known_unit(match[2]) or _OTHER_UNIT.fullmatch(match[2]) or has(match[2], HIGHER)):
            name = (text[:start] + match[1] + match[3]).strip()
            return Heading(name, match[2]) if name else _bare(match[2])
    return None


def _bare(text: str) -> Heading | None:
    """Read a heading that is only a unit. One letter is more often a parameter, and `min` a minimum."""
    unit = known_unit(text) if len(text) > 1 and text.lower() != "min" else None
    if not unit or unit.base not in QUANTITIES:
        return None
    return Heading(QUANTITIES[unit.base], text, sure=len(text) > 2 or text in ("ms", "us", "µs"))


def _suffixed(text: str) -> Heading | None:
    rate = re.fullmatch(r"(.+?)[ _]([kmgt]i?b)(_s|_per_s|_per_sec)", text, re.I)
    if rate:
        return Heading(rate[1], f"{rate[2].lower()}/s".replace("b/", "B/"))
    if not (match := _SUFFIXED.fullmatch(text)):
        return None
    name, joint, symbol = match.groups()
    unit = known_unit("%" if symbol.lower() in ("pct", "percent") else symbol)
    if not unit or symbol.lower() == "min" or words(name)[-1:] == ("per",):
        return None
    if unit.base == "s" and "/" in name and is_rate(text):  # `cells/cpu_second`
        return None
    fits = has(name, _ABOUT.get(unit.base, frozenset()))
    # `time/s` is in seconds, but `requests/s`, `ops_sec` and `cycles/byte` are rates.
    if (
        not fits
        and unit.base in ("s", "B")
        and ("/" in joint or (name[-1] in "sS" and is_rate(f"/{symbol}")))
    ):
        return None if "/" in joint or symbol.lower() != "ms" else Heading(name, symbol)
    if not fits and len(symbol) == 1 and symbol not in "sWJV%":
        return None
    if symbol.lower() in ("byte", "bytes") and words(name) in (("n",), ("num",)):
        return Heading(text, symbol)
    return Heading(name, "%" if unit.base == "fraction" else symbol, fits or len(symbol) > 1)
