"""Comparing points and experiments from Python."""

from typing import Any

from perfx.api.measuring import finish
from perfx.core.dimension import Direction
from perfx.operations.compare import CompareOptions, compare
from perfx.operations.job import Options
from perfx.operations.remeasure import remeasure as remeasuring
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
        better: Direction | None = None,
        tolerance: float = TOLERANCE,
        fail_if_slower: float | None = None,
        remeasure: bool = False,
        runs: int | None = None,
        on: str = "local",
        trust: bool = False,
    ) -> dict[str, Any]:
        """Compare as `perfx compare` does, and return its JSON. Shares are fractions: 3% is 0.03.

        `ok` says whether the command would exit with 0, and `gate_failures` why `fail_if_slower` tripped.
        `runs`, `on` and `trust` go with `remeasure`.
        """
        options = CompareOptions(baseline, candidate, by, where, metric, tolerance, fail_if_slower, better)
        compared = compare(self._store, options)
        if remeasure:
            return finish(
                self._store, remeasuring(self._store, compared, Options(on=(on,), runs=runs)), trust=trust
            )
        return {**compared.data, "ok": compared.outcome == "ok"}
