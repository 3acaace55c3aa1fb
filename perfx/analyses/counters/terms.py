"""The terms that each kind of formula may use."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

from perfx.analyses.counters.inputs import InputRoles, ScreenedInputs
from perfx.core.formula import Term

_MOST_PAIRED = 12
"""With more counters than this, their pairs would outnumber what the rows can settle."""

Powers = Mapping[str, float]


class TermLibrary(NamedTuple):
    terms: list[Term]
    """The constant comes first."""
    free: int
    """How many of the first terms hold no counter, and so are not shrunk."""
    log: bool


class Libraries(NamedTuple):
    plain: TermLibrary
    """Each event costs a fixed amount, scaled by voltage or frequency."""
    curved: TermLibrary
    """This adds roots of counters and of their pairs, for costs that saturate or overlap."""
    power_law: TermLibrary
    relative: TermLibrary
    """Each counter multiplies the target by a factor that grows with its root."""


def libraries(kept: ScreenedInputs, roles: InputRoles, lowest: Mapping[str, float]) -> Libraries:
    """`lowest` is each input's least value, which says whether it has a root or a logarithm."""
    f, v = kept.frequency, kept.voltage
    counts: list[Powers] = [{name: 1} for name in kept.counters]
    rates: list[Powers] = [
        {name: 1, roles.duration: -1} for name in kept.counters if roles.duration not in ("", name)
    ]
    events = counts + rates
    nonnegative = [event for event in events if all(lowest[name] >= 0 for name in event)]
    roots = [_raised(event, 0.5) for event in nonnegative]
    pairs = [_times(a, b) for a, b in combinations(roots, 2)] if len(roots) <= _MOST_PAIRED else []

    static: list[Powers]
    scales: list[Powers]
    if roles.timing:
        static, scales = [{}, {f: -1}, {f: 1}], [{}, {f: -1}]
    elif v:
        # Switching costs C·V²·f, and leakage grows faster than V².
        static = [{}, {f: 1}, {f: 2}, {v: 1}, {v: 2}, {v: 3}, {v: 2, f: 1}]
        scales = [{}, {v: 2}, {v: 4}, {} if kept.per_second else {v: 2, f: 1}]
    else:
        static, scales = [{}, {f: 1}, {f: 2}, {f: 3}], [{}, {f: 1}, {f: 2}]

    def summed(factors: list[Powers]) -> TermLibrary:
        free = _terms(static)
        return TermLibrary(free + _terms([_times(a, b) for a in factors for b in scales]), len(free), False)

    settings = [Term(), *(Term(((name, 1),), log=True) for name in (f, v) if name)]
    logs = [Term(((name, 1),), log=True) for name in kept.counters if lowest[name] > 0]
    signed = [event for event in events if event not in nonnegative]
    return Libraries(
        summed(events),
        summed(events + roots + pairs),
        TermLibrary(settings + logs, len(settings), True),
        TermLibrary(settings + _terms(roots + signed), len(settings), True),
    )


def _raised(powers: Powers, to: float) -> Powers:
    return {name: power * to for name, power in powers.items()}


def _times(first: Powers, second: Powers) -> Powers:
    product = Counter(first)
    product.update(second)
    return product


def _terms(products: list[Powers]) -> list[Term]:
    """An input that is not there, whose name is empty, drops out of its products."""
    terms = (Term(tuple((n, float(p)) for n, p in product.items() if n and p)) for product in products)
    return list(dict.fromkeys(terms))
