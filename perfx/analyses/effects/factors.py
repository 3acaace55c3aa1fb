"""Parameters as factors: flags split apart, and whatever cannot be told apart joined."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from perfx.core.columns import Coded, Ints, Value
from perfx.tables.ordering import level_ranks

ABSENT, RARE = "absent", "(other)"
_FLAG = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+(?:\s+(?!-)(?:"[^"]*"|'[^']*'|\S)+)*""")
_NEGATION = re.compile(r"^(-[fmW]|--)no-")
_ROWS_SCREENED = 512


@dataclass(eq=False)
class Factor:
    name: str
    codes: Ints
    """They are as narrow as possible, so widen them before arithmetic."""
    levels: list[Value]
    """The values that occur, in their natural order."""
    followers: list[str] = field(default_factory=list)
    """The parameters whose values follow from this one's. Their effects count as part of its own."""

    @classmethod
    def of(cls, name: str, column: Coded) -> "Factor":
        column = column.pruned()
        ranks = level_ranks(column)
        codes = ranks.astype(np.min_scalar_type(len(ranks))).take(column.codes)
        return cls(name, codes, [column.levels[i] for i in np.argsort(ranks)])

    @property
    def size(self) -> int:
        return len(self.levels)

    @property
    def numeric(self) -> bool:
        return all(isinstance(level, int | float) for level in self.levels)

    def first_rows(self) -> Ints:
        """Return the first row of each level."""
        first = np.zeros(self.size, np.intp)
        first[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return first

    def decides(self, other: "Factor") -> bool:
        return bool((other.codes[self.first_rows()][self.codes] == other.codes).all())


def factors_of(columns: Mapping[str, Coded]) -> tuple[list[Factor], list[str]]:
    """Return the factors that vary, and the names of the parameters that only label their points."""
    flags = [
        name for name, column in columns.items() if not column.is_numeric and _holds_flags(column.pruned())
    ]
    split: dict[str, Coded] = {}
    for name in flags:
        for flag, column in _single_flags(columns[name].pruned()):
            split[f"{flag} in {name}" if flag in split or flag in columns else flag] = column
    given = split | {name: column for name, column in columns.items() if name not in flags}
    factors = [factor for name, column in given.items() if (factor := Factor.of(name, column)).size > 1]
    factors = _without_twins(factors)
    if len(factors) < 2:
        return factors, []
    joined = [_rare_values_joined(factor) for factor in factors]
    return _without_followers([f for f in joined if f.size > 1]), [f.name for f in joined if f.size == 1]


def _holds_flags(column: Coded) -> bool:
    texts = [level.strip() for level in column.levels if isinstance(level, str)]
    if len(texts) < sum(level is not None for level in column.levels):
        return False
    return all(text.startswith("-") for text in texts if text) and any(" " in text for text in texts)


def _family(flag: str) -> str:
    """Flags of one family exclude one another: -O2 and -O3, -fx and -fno-x, x=1 and x=2."""
    if re.fullmatch(r"-O\w*", flag):
        return "-O"
    name = flag.partition("=")[0] if "=" in flag else re.sub(r"\s+[\d.]+$", "", flag)
    return _NEGATION.sub(r"\1", name)


def _single_flags(column: Coded) -> Iterator[tuple[str, Coded]]:
    families: dict[str, dict[int, str]] = {}
    for code, level in enumerate(column.levels):
        for flag in _FLAG.findall(str(level or "")):
            families.setdefault(_family(flag), {})[code] = " ".join(flag.split())
    for family, spellings in families.items():
        distinct = set(spellings.values())
        levels = (spellings.get(code, ABSENT) for code in range(len(column.levels)))
        yield distinct.pop() if len(distinct) == 1 else family, Coded.from_codes(column.codes, levels)


def _without_twins(factors: list[Factor]) -> list[Factor]:
    """Join factors that split the points alike. Numbers that never repeat must also have the same order."""
    kept: dict[int, Factor] = {}
    glimpses = [_pattern(factor, _screened(len(factor.codes))) for factor in factors]
    alike = Counter(glimpses)
    for factor, glimpse in zip(factors, glimpses, strict=True):
        pattern = _pattern(factor, slice(None)) if alike[glimpse] > 1 else glimpse
        if (first := kept.setdefault(pattern, factor)) is not factor:
            first.followers.append(factor.name)
    return list(kept.values())


def _pattern(factor: Factor, rows: Ints | slice) -> int:
    """Return a hash of how the factor splits the rows."""
    codes = factor.codes[rows]
    if factor.numeric and factor.size * 2 > len(factor.codes):
        return hash(min(codes.tobytes(), (factor.size - 1 - codes).tobytes()))
    return hash(Factor(factor.name, codes, factor.levels).first_rows()[codes].tobytes())


@lru_cache(1)
def _screened(count: int) -> Ints:
    """Return a few rows, which settle most questions about two factors."""
    return np.random.default_rng(0).choice(count, min(count, _ROWS_SCREENED), replace=False)


def _rare_values_joined(factor: Factor) -> Factor:
    """A text that occurs once would explain its point perfectly, whatever the cause."""
    if factor.numeric:
        return factor
    rare = np.bincount(factor.codes) == 1
    if rare.sum() < 2:
        return factor
    levels = (RARE if once else level for once, level in zip(rare, factor.levels, strict=True))
    joined = Factor.of(factor.name, Coded.from_codes(factor.codes, levels))
    joined.followers = factor.followers
    return joined


def _without_followers(factors: list[Factor]) -> list[Factor]:
    kept = list(factors)
    if not kept:
        return kept
    count = len(factors[0].codes)
    screen = np.array([factor.codes[_screened(count)] for factor in factors], np.int32)
    for place in sorted(range(len(factors)), key=lambda place: -factors[place].size):
        leader = factors[place]
        if leader.size * 2 > count or leader not in kept:
            continue
        order = np.argsort(screen[place])
        alike = np.diff(screen[place, order]) == 0
        agree = (screen[:, order[1:][alike]] == screen[:, order[:-1][alike]]).all(axis=1)
        suspects = (factors[i] for i in np.flatnonzero(agree) if i != place)
        decided = [other for other in suspects if other in kept and leader.decides(other)]
        if _only_labels_a_grid(leader, decided):
            kept.remove(leader)
            continue
        for other in decided:
            kept.remove(other)
            leader.followers += [other.name, *other.followers]
    return kept


def _only_labels_a_grid(leader: Factor, decided: list[Factor]) -> bool:
    """Tell whether `leader` only labels each combination of the factors that it decides."""
    if leader.size != math.prod(factor.size for factor in decided):
        return False
    first = leader.first_rows()
    return len(set(zip(*(factor.codes[first].tolist() for factor in decided), strict=True))) == leader.size
