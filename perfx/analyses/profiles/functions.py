"""A profile's table of functions."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from perfx.core.profile import Profile

Verdict: TypeAlias = Literal["", "slower", "faster", "noise", "inlined", "unknown"]


class Function(NamedTuple):
    """Weights are those of an average execution. In a comparison, `own` and `total` are the candidate's."""

    number: int
    """Its place in the tree's `names`."""
    name: str
    own: float
    total: float
    baseline: float | None = None
    """Its own weight on the baseline's side."""
    change: float | None = None
    """The changes of all functions add up to that of the whole."""
    low: float | None = None
    high: float | None = None
    verdict: Verdict = ""
    """`inlined`: only one side calls the function, so its time counts for its callers.
    `unknown`: the profiles do not say how large their noise is."""
    includes: tuple[str, ...] = ()
    """The inlined functions whose time counts in its `change`."""

    @property
    def changed_beyond_noise(self) -> bool:
        return self.verdict in ("slower", "faster")


def by_own_weight(profile: Profile) -> list[Function]:
    """Every function, the costliest first."""
    own, totals = profile.function_own, profile.function_totals
    order = np.lexsort((-totals, -own))
    rows = zip(order.tolist(), own[order].tolist(), totals[order].tolist(), strict=True)
    return [Function(number, profile.tree.names[number], weight, total) for number, weight, total in rows]
