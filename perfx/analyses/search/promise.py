"""Which values of a parameter are most often the best, before anything has been measured.

Hardware works in powers of two, and a trend that holds over a long range ends at its first or last value.
These are only leanings: a point that the model expects clearly more of is still chosen.
"""

from collections.abc import Sequence

import numpy as np

from perfx.analyses.search.features import powers_of_two
from perfx.analyses.search.space import Space
from perfx.core.columns import Floats, Ints, Value

# The logarithms of the odds in favour of such a value.
_POWER_OF_TWO, _END = 1.0, 0.5
_LARGE_SIZE = 64
"""A parameter that stays below this is more likely a count, such as of unrolled steps, than a size."""
_LONG_RANGE = 5
_TRUST_IN_VALUES, _TRUST_IN_SPACE_ODDS = 0.5, 0.1
"""The powers to which the odds are raised, once a model has a say too."""


class Promise:
    """How likely the points of a space are to be good, judged by their values alone."""

    def __init__(self, space: Space) -> None:
        by_level = enumerate(map(_log_odds, space.levels))
        self._log_odds = {parameter: odds for parameter, odds in by_level if odds.any()}
        self._space_odds = space.odds

    def of(self, points: Ints) -> Floats:
        """The logarithm of the odds in favour of each point. A space's own odds have shaped its pool."""
        total = np.zeros(len(points))
        for parameter, odds in self._log_odds.items():
            total += odds[points[:, parameter]]
        return total

    def leaning(self, points: Ints, best: Ints) -> Floats:
        """A factor for what a model expects of each point.

        A space's own odds count only for the parameters that the best point so far leaves at their default.
        """
        logs = _TRUST_IN_VALUES * self.of(points)
        if self._space_odds is not None:
            logs += ((points > 0) & (best == 0)) @ np.log(self._space_odds) * _TRUST_IN_SPACE_ODDS
        return np.asarray(np.exp(logs))


def _log_odds(levels: Sequence[Value]) -> Floats:
    odds = np.zeros(len(levels))
    numbers = [level for level in levels if isinstance(level, int | float)]
    if len(numbers) >= _LONG_RANGE:
        ends = min(numbers), max(numbers)
        odds += _END * np.array([level in ends for level in levels])
    if numbers and max(numbers) >= _LARGE_SIZE:
        odds += _POWER_OF_TWO * powers_of_two(levels)
    return odds
