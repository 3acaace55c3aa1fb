"""The terms that each kind of formula may use."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perfx.analyses.counters.inputs import InputRoles, ScreenedInputs
from perfx.core.columns import Floats
from perfx.core.formula import Term

_MOST_PAIRED = 12
"""With more counters than this, their pairs would outnumber what the rows can settle."""

Powers = Mapping[str, float]


class TermLibrary(NamedTuple):
    terms: list[Term]
    """The constant comes first."""
    free: int
    """How many of the first terms hold no counter, and so are not shrunk."""
    log: bool = False
    scale: Term | None = None


def plain_sums(kept: ScreenedInputs, roles: InputRoles) -> TermLibrary:
    """Each event costs a fixed amount, scaled by voltage or frequency."""
    return _summed(_events(kept.counters, roles), kept, roles)


def curved_sums(kept: ScreenedInputs, roles: InputRoles, lowest: Mapping[str, float]) -> TermLibrary | None:
    """The same with roots of counters and of their pairs, for costs that saturate or overlap.

    `lowest` is each input's least value, which says whether it has a root. None if the counters are too many.
    """
    events = _events(kept.counters, roles)
    if len(events) > _MOST_PAIRED:
        return None
    roots = [_raised(event, 0.5) for event in events if all(lowest[name] >= 0 for name in event)]
    return _summed([*events, *roots, *(_times(a, b) for a, b in combinations(roots, 2))], kept, roles)


def scaled_roots(
    kept: ScreenedInputs,
    roles: InputRoles,
    lowest: Mapping[str, float],
    inputs: Mapping[str, Floats],
    y: Floats,
) -> TermLibrary:
    """A power law of the frequencies, times a sum of the counters' roots, each within its training range."""
    settings = [name for name in (*roles.frequencies, kept.voltage) if name and name not in kept.dropped]
    logs = np.column_stack([np.ones(len(y)), *(np.log(inputs[name]) for name in settings)])
    exponents = np.linalg.lstsq(logs, np.log(y), rcond=None)[0][1:].round(2).tolist()
    free = _terms([{}, *({name: power} for name in settings for power in (1, 2))])
    events = _events([name for name in kept.counters if name not in settings], roles)
    roots = _terms([_raised(e, 0.5) if all(lowest[name] >= 0 for name in e) else e for e in events])
    values = (term.values(inputs, len(y)) for term in roots)
    held = [
        Term(t.powers, limits=(float(v.min()), float(v.max()))) for t, v in zip(roots, values, strict=True)
    ]
    [scale] = _terms([dict(zip(settings, exponents, strict=True))])
    return TermLibrary(free + held, len(free), scale=scale)


def power_laws(kept: ScreenedInputs, lowest: Mapping[str, float]) -> TermLibrary:
    """A product of powers of the inputs, for a time that ranges over orders of magnitude."""
    settings = [Term(), *(Term(((name, 1),), log=True) for name in (kept.frequency, kept.voltage) if name)]
    logs = [Term(((name, 1),), log=True) for name in kept.counters if lowest[name] > 0]
    return TermLibrary(settings + logs, len(settings), log=True)


def _events(counters: list[str], roles: InputRoles) -> list[Powers]:
    """Each counter as it is, and as a rate."""
    counts: list[Powers] = [{name: 1} for name in counters]
    return counts + [{name: 1, roles.duration: -1} for name in counters if roles.duration not in ("", name)]


def _summed(events: list[Powers], kept: ScreenedInputs, roles: InputRoles) -> TermLibrary:
    f, v = kept.frequency, kept.voltage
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

    free = _terms(static)
    return TermLibrary(free + _terms([_times(a, b) for a in events for b in scales]), len(free))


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
