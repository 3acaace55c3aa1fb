"""The analyses in the report. One that the data cannot support is left out."""

from contextlib import suppress

from perfx.core.errors import PerfxError
from perfx.operations.explain import explain_answer
from perfx.operations.model import applied_answer
from perfx.operations.scale import scale_answer
from perfx.operations.score import score_answer
from perfx.operations.scoring import is_suite, score_card
from perfx.render.document import Answer, Block, Section, notes
from perfx.storage.store import Store
from perfx.tables.series import is_resource
from perfx.tables.sheet import Sheet

_MOST_SERIES = 20


def _blocks(answer: Answer) -> list[Block]:
    return [*notes([answer.title]), *answer.blocks]


def _score(store: Store, sheet: Sheet) -> list[Block]:
    return _blocks(score_answer(score_card(store, sheet)))


def _effects(store: Store, sheet: Sheet) -> list[Block]:
    if is_suite(store, sheet.table):
        return []
    answer = explain_answer(sheet)
    return _blocks(answer) if len(answer.data["effects"]) > 1 else []


def _scaling(store: Store, sheet: Sheet) -> list[Block]:
    answer = scale_answer(sheet, limit=_MOST_SERIES)
    series = answer.data["series"]
    has_law = len(series) < _MOST_SERIES and any(one["model"] for one in series)
    return _blocks(answer) if has_law or is_resource(answer.data["axes"][0]) else []


def _models(store: Store, sheet: Sheet) -> list[Block]:
    saved = sheet.table.experiment.models.items()
    return [block for name, formula in saved for block in _blocks(applied_answer(sheet, name, formula))]


_ANALYSES = {"Score": _score, "What matters": _effects, "Scaling": _scaling, "Models": _models}


def analysis_sections(store: Store, sheet: Sheet) -> list[Section]:
    sections = []
    for heading, analysis in _ANALYSES.items():
        with suppress(PerfxError):
            sections.append(Section(heading, analysis(store, sheet)))
    return sections
