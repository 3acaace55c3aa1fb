"""The analyses in the report. One that the data cannot support is left out."""

from contextlib import suppress

from perfx.core.errors import PerfxError
from perfx.operations.explain import explain
from perfx.operations.history import HistoryOptions, history
from perfx.operations.model import model
from perfx.operations.report_profiles import profile_blocks
from perfx.operations.scale import scale
from perfx.operations.score import score
from perfx.operations.scoring import is_suite
from perfx.operations.selection import Selection
from perfx.render.document import Answer, Block, Section, notes
from perfx.render.plots.suitable import telling_kinds
from perfx.storage.store import Store
from perfx.tables.series import is_resource
from perfx.tables.sheet import Sheet

_MOST_SERIES = 20


def _blocks(answer: Answer) -> list[Block]:
    return [*notes([answer.title]), *answer.blocks]


def _history(store: Store, sheet: Sheet) -> list[Block]:
    if "history" not in telling_kinds(sheet):
        return []
    return _blocks(history(store, Selection.of(sheet), HistoryOptions()))


def _score(store: Store, sheet: Sheet) -> list[Block]:
    return _blocks(score(store, Selection.of(sheet)))


def _effects(store: Store, sheet: Sheet) -> list[Block]:
    if is_suite(store, sheet.table):
        return []
    answer = explain(store, Selection.of(sheet))
    return _blocks(answer) if len(answer.data["effects"]) > 1 else []


def _scaling(store: Store, sheet: Sheet) -> list[Block]:
    answer = scale(store, Selection.of(sheet), limit=_MOST_SERIES)
    series = answer.data["series"]
    has_law = len(series) < _MOST_SERIES and any(one["model"] for one in series)
    return _blocks(answer) if has_law or is_resource(answer.data["axes"][0]) else []


def _models(store: Store, sheet: Sheet) -> list[Block]:
    answers = [model(store, Selection.of(sheet), use=name) for name in sheet.table.experiment.models]
    return [block for answer in answers for block in _blocks(answer)]


_ANALYSES = {
    "History": _history,
    "Score": _score,
    "What matters": _effects,
    "Scaling": _scaling,
    "Models": _models,
    "Profiles": profile_blocks,
}


def analysis_sections(store: Store, sheet: Sheet) -> list[Section]:
    sections = []
    for heading, analysis in _ANALYSES.items():
        with suppress(PerfxError):
            sections.append(Section(heading, analysis(store, sheet)))
    return sections
