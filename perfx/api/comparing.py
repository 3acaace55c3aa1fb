"""Comparing points and experiments from Python."""

from typing import Any

from perfx.operations.compare import CompareOptions, compare
from perfx.stats.comparison import TOLERANCE
from perfx.storage.store import Store


class Comparing:
    _store: Store

    def compare(
        self,
        baseline: str,
        candidate: str | None = None,
        *,
        by: str = "",
        where: str = "",
        metric: str = "",
        tolerance: float = TOLERANCE,
        fail_if_slower: float | None = None,
    ) -> dict[str, Any]:
        """Compare as `perfx compare` does, and return its JSON. Shares are fractions: 3% is 0.03.

        With `fail_if_slower`, `gate_failures` lists the reasons why the command would exit with status 1.
        """
        options = CompareOptions(baseline, candidate, by, where, metric, tolerance, fail_if_slower)
        return dict(compare(self._store, options).data)
