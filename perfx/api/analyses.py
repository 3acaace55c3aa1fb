"""The analyses of an experiment. Each returns what its command prints with `--json`.

The keywords of `RowOptions` choose the rows.
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from perfx.core.experiment import Statistic
from perfx.operations.about import about
from perfx.operations.describe import describe
from perfx.operations.history import HistoryOptions, history
from perfx.operations.model import TrainingOptions, model
from perfx.operations.scale import scale
from perfx.operations.score import score
from perfx.operations.selection import Selection
from perfx.operations.views import Names, ViewOptions, several
from perfx.storage.store import Store

Place = float | str | Mapping[str, float]


class RowOptions(TypedDict, total=False):
    """The options of `ViewOptions` that choose the rows to analyse."""

    where: str
    at: Names
    view: str
    derive: Mapping[str, str] | None
    stat: Statistic | None


class Analyses:
    _store: Store
    name: str

    def about(self) -> dict[str, Any]:
        """Give the notes and credit, and each environment with all that its source discloses."""
        return dict(about(self._store, Selection(self.name)).data)

    def describe_columns(self, **rows: Unpack[RowOptions]) -> dict[str, Any]:
        """Profile each column: its values, range, mean and histogram."""
        return dict(describe(self._store, self._selection(rows)).data)

    def explain(
        self, metric: str = "", *, log: bool | None = None, **rows: Unpack[RowOptions]
    ) -> dict[str, Any]:
        """Tell which parameters and pairs matter, and their best values."""
        from perfx.operations.explain import explain  # It needs scipy, which opening a store does not.

        return dict(explain(self._store, self._selection(rows), metric, log=log).data)

    def history(
        self,
        metric: str = "",
        *,
        since: str = "",
        fail_if_slower: float | None = None,
        **rows: Unpack[RowOptions],
    ) -> dict[str, Any]:
        """Give each point over its versions, with its steps. `gate_failures` is empty if the gate passes."""
        options = HistoryOptions(metric=metric, since=since, fail_if_slower=fail_if_slower)
        return dict(history(self._store, self._selection(rows), options).data)

    def scale(
        self,
        x: Names = (),
        metric: str = "",
        *,
        predict: Place | Sequence[Place] = (),
        weak: bool = False,
        limit: int = 200,
        **rows: Unpack[RowOptions],
    ) -> dict[str, Any]:
        """Give speed-ups and laws. `predict` is 1024 or {"p": 64, "n": 1000}, or a list of such."""
        places = predict if isinstance(predict, Sequence) and not isinstance(predict, str) else [predict]
        texts = [
            ",".join(f"{k}={v}" for k, v in p.items()) if isinstance(p, Mapping) else str(p) for p in places
        ]
        answer = scale(self._store, self._selection(rows), several(x), metric, texts, weak=weak, limit=limit)
        return dict(answer.data)

    def model(
        self,
        target: str = "",
        inputs: Names = (),
        *,
        hold_out: str = "",
        train: str = "",
        terms: int | None = None,
        what_if: Names = (),
        save: str = "",
        **rows: Unpack[RowOptions],
    ) -> dict[str, Any]:
        """Train a counter model, on the points tagged `train` or else on all, and perhaps save it by name."""
        training = TrainingOptions(target, several(inputs), hold_out, train, terms, save)
        return dict(model(self._store, self._selection(rows), training, what_if=several(what_if)).data)

    def apply_model(self, name: str, *, what_if: Names = (), **rows: Unpack[RowOptions]) -> dict[str, Any]:
        """Apply a saved model: NAME, or EXPERIMENT:NAME for another experiment's."""
        return dict(model(self._store, self._selection(rows), use=name, what_if=several(what_if)).data)

    def models(self) -> list[dict[str, Any]]:
        """List the saved models."""
        return list(model(self._store, Selection(self.name), listing=True).data)

    def delete_model(self, name: str) -> None:
        model(self._store, Selection(self.name), delete=name)

    def score(
        self, candidate: str = "", *, reference: str = "", **rows: Unpack[RowOptions]
    ) -> dict[str, Any]:
        """Give the suite's base and peak scores, and how the `candidate` experiment compares."""
        return dict(score(self._store, self._selection(rows), candidate, reference).data)

    def report(self, path: str | PathLike[str], **view: Unpack[ViewOptions]) -> None:
        """Write the HTML page of `perfx report`."""
        from perfx.operations.report import report

        report(self._store, self.name, Path(path).expanduser(), view)

    def _selection(self, rows: RowOptions) -> Selection:
        return Selection(self.name, cast(ViewOptions, rows))
