"""When a search tries the points that its sources like best, and when its model gets to see them."""

from collections.abc import Callable

import numpy as np

from perfx.analyses.search.results import Results
from perfx.analyses.search.scores import transformed_costs
from perfx.analyses.search.transfer import Transfer
from perfx.core.columns import Floats, Ints

_MOST_SUGGESTED, _FEWEST_TO_BEAT, _SET_ASIDE_FOR = 3, 2, 30


class Suggestions:
    """Suggested points are alike, and would draw the model into one valley. So their costs are set aside."""

    def __init__(self, transfer: Transfer, results: Results) -> None:
        """`results` are those that the search's model learns from."""
        self._transfer, self._results = transfer, results
        self._suggested: list[Ints] = []
        self._set_aside: list[tuple[Ints, Floats]] = []

    def __len__(self) -> int:
        return len(self._suggested)

    def __contains__(self, point: Ints) -> bool:
        return any(np.array_equal(point, suggested) for suggested in self._suggested)

    def suggest(self, untaken: Callable[[Ints], Ints]) -> Ints | None:
        """The sources' best point at first, and the next few once a suggestion has beaten other points."""
        if len(self._suggested) >= _MOST_SUGGESTED or (self._suggested and not self._one_leads()):
            return None
        if not len(favourites := untaken(self._transfer.favourites)):
            return None
        point: Ints = favourites[self._transfer.predict(favourites).argmin()]
        self._suggested.append(point)
        return point

    def set_aside(self, point: Ints, costs: Floats) -> None:
        self._set_aside.append((point, costs))

    def admit_if_due(self) -> None:
        """Add the points that are set aside to the results once a source is trusted, or if they long lead."""
        results = self._results
        if not (self._set_aside and results.succeeded):
            return
        scores = transformed_costs(np.array(results.costs)[:, 0])
        trusted = self._transfer.trust(np.array(results.succeeded), scores).any()
        if trusted or (len(results.succeeded) >= _SET_ASIDE_FOR and self._one_leads()):
            for point, costs in self._set_aside:
                results.add_success(point, costs)
            self._set_aside.clear()

    def _one_leads(self) -> bool:
        """Whether a point that is set aside beats all of the search's own, of which there must be a few."""
        if not self._set_aside or len(self._results) < _FEWEST_TO_BEAT:
            return False
        best = min(costs[0] for _, costs in self._set_aside)
        return all(best < costs[0] for costs in self._results.costs)
