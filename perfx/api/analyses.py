"""The analyses of an experiment. Each returns what its command prints with `--json`."""

from collections.abc import Mapping, Sequence
from typing import Any

from perfx.core.experiment import View
from perfx.operations import saved_models as models
from perfx.operations.explain import explain_answer
from perfx.operations.model import applied_answer, train_model, trained_answer
from perfx.operations.scale import scale_answer
from perfx.operations.score import comparison_answer, score_answer
from perfx.operations.scoring import card_at
from perfx.storage.store import Store
from perfx.tables.loading import open_sheet
from perfx.tables.sheet import Sheet

Place = float | str | Mapping[str, float]


class Analyses:
    _store: Store
    name: str

    def explain(self, metric: str = "", *, where: str = "", log: bool | None = None) -> dict[str, Any]:
        """Which parameters and pairs matter, and their best values."""
        return dict(explain_answer(self._matching(where), metric, log=log).data)

    def scale(
        self,
        x: str | Sequence[str] = (),
        metric: str = "",
        *,
        predict: Place | Sequence[Place] = (),
        weak: bool = False,
        where: str = "",
        limit: int = 200,
    ) -> dict[str, Any]:
        """Speed-ups and laws. `predict` is 1024 or {"p": 64, "n": 1000}, or a list of such."""
        places = predict if isinstance(predict, Sequence) and not isinstance(predict, str) else [predict]
        texts = [
            ",".join(f"{k}={v}" for k, v in p.items()) if isinstance(p, Mapping) else str(p) for p in places
        ]
        return dict(
            scale_answer(self._matching(where), several(x), metric, texts, weak=weak, limit=limit).data
        )

    def model(
        self,
        target: str = "",
        inputs: str | Sequence[str] = (),
        *,
        hold_out: str = "",
        train: str = "",
        terms: int | None = None,
        what_if: str | Sequence[str] = (),
        save: str = "",
        where: str = "",
    ) -> dict[str, Any]:
        """Train a counter model, on the points tagged `train` or else on all, and perhaps save it by name."""
        training = train_model(
            self._matching(where), target, several(inputs), hold_out, tag=train, terms=terms
        )
        answer = trained_answer(training, several(what_if))
        if save:
            models.save_model(self._store, self.name, save, training.trained)
        return dict(answer.data)

    def apply_model(self, name: str, *, what_if: str | Sequence[str] = (), where: str = "") -> dict[str, Any]:
        """Apply a saved model: NAME, or EXPERIMENT:NAME for another experiment's."""
        formula = models.saved_model(self._store, self.name, name)
        return dict(applied_answer(self._matching(where), name, formula, several(what_if)).data)

    def score(self, candidate: str = "", *, reference: str = "", where: str = "") -> dict[str, Any]:
        """The suite's base and peak scores, and with another experiment's name, how that one compares."""
        card = card_at(self._store, self.name, reference, self._matching(where))
        if candidate:
            return dict(comparison_answer(card, card_at(self._store, candidate, reference)).data)
        return dict(score_answer(card).data)

    def _matching(self, where: str) -> Sheet:
        return open_sheet(self._store, self.name, View(where=where))


def several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
