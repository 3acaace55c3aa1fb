"""Points as coordinates, in groups that the model may stretch or ignore.

Nobody says whether a parameter acts by its size or as a category, so each is offered both ways.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from perfx.analyses.search.space import Space
from perfx.core.columns import Floats, Ints, Value, offsets_of

# The logarithm of each kind's squared distance, before there is any evidence.
_ORDER, _SWITCH, _ROUNDNESS, _LEVEL = -1.0, -1.0, -2.2, -2.8
_MOST_CATEGORIES = 48
"""Further levels share the coordinates of these."""
_USUAL_PARAMETERS = 6


class Features:
    def __init__(self, space: Space) -> None:
        encodings = [
            (at, *encoding) for at, levels in enumerate(space.levels) for encoding in _encodings(levels)
        ]
        tables = [table for _, table, _ in encodings]
        self.group: Ints = np.repeat(np.arange(len(encodings)), [len(table) for table in tables])
        """The group of each coordinate."""
        varying = sum(len(levels) > 1 for levels in space.levels)
        self.prior: Floats = np.array([weight for *_, weight in encodings]) - math.log(
            varying / _USUAL_PARAMETERS
        )
        """The prior of each group's weight. With more parameters, each is expected to matter less."""
        self._parameter = np.array([at for at, *_ in encodings])[self.group]
        self._values = np.concatenate([table.ravel() for table in tables]).astype(np.float32)
        self._starts = offsets_of(np.array([len(row) for table in tables for row in table]))[:-1]

    def of(self, points: Ints) -> Floats:
        """Return coordinates in single precision, which is enough to rank candidates and twice as fast."""
        coordinates: Floats = self._values[points[:, self._parameter] + self._starts]
        return coordinates


def _encodings(levels: Sequence[Value]) -> Iterator[tuple[Floats, float]]:
    """Yield each encoding as a table with a row per coordinate and a column per level, and its prior."""
    size = len(levels)
    if size == 2:
        yield np.array([[0.0, 1.0]]), _SWITCH
    if size <= 2:
        return
    numeric = not any(isinstance(level, str) for level in levels)
    slots = min(size, _MOST_CATEGORIES)
    # The more values a number takes, the less likely that each is a case of its own.
    own = _LEVEL - math.log(size / 4) if numeric else _SWITCH
    yield (np.arange(size) % slots == np.arange(slots)[:, None]) / math.sqrt(2), own
    if numeric:
        ranks = np.argsort(np.argsort([-math.inf if level is None else level for level in levels]))
        yield ranks[None] / (size - 1), _ORDER
        # Hardware comes in powers of two, so sizes that are one often do unlike their neighbours.
        if (powers := powers_of_two(levels)).any():
            yield powers[None], _ROUNDNESS


def powers_of_two(levels: Sequence[Value]) -> Floats:
    """1 for each level that is a power of two, provided that several are and some are not."""
    powers = np.array([isinstance(v, int) and v > 0 and v.bit_count() == 1 for v in levels], float)
    return powers if 1 < powers.sum() < len(levels) else np.zeros(len(levels))
