"""The analyses in the report. One that the data cannot support is left out."""

from collections.abc import Callable
from contextlib import suppress

from perfx.core.errors import PerfxError
from perfx.operations.explain import explain_answer
from perfx.operations.model import applied_answer
from perfx.operations.scale import scale_answer
from perfx.operations.score import score_answer
from perfx.operations.scoring import is_suite, score_card
from perfx.storage.store import Store
from perfx.tables.series import is_resource
from perfx.tables.sheet import Sheet

_MOST_SERIES = 20


def _score(store: Store, sheet: Sheet) -> str:
    return score_answer(score_card(store, sheet)).html()


def _effects(store: Store, sheet: Sheet) -> str:
    if is_suite(store, sheet.table):
        return ""
    answer = explain_answer(sheet)
    return answer.html() if len(answer.data["effects"]) > 1 else ""


def _scaling(store: Store, sheet: Sheet) -> str:
    answer = scale_answer(sheet, limit=_MOST_SERIES)
    series = answer.data["series"]
    lawful = len(series) < _MOST_SERIES and any(one["model"] for one in series)
    return answer.html() if lawful or is_resource(answer.data["axes"][0]) else ""


def _models(store: Store, sheet: Sheet) -> str:
    saved = sheet.table.experiment.models
    return "".join(applied_answer(sheet, name, formula).html() for name, formula in saved.items())


def _if_supported(section: Callable[[Store, Sheet], str]) -> Callable[[Store, Sheet], str]:
    def supported(store: Store, sheet: Sheet) -> str:
        with suppress(PerfxError):
            return section(store, sheet)
        return ""

    return supported


ANSWERS = {
    "Score": _if_supported(_score),
    "What matters": _if_supported(_effects),
    "Scaling": _if_supported(_scaling),
    "Models": _if_supported(_models),
}
"""By heading. Each gives HTML, or nothing."""
