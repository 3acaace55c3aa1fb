"""Scoring a suite, and setting another system beside it."""

from perfx.explorer.app import Explorer
from perfx.explorer.handlers.experiments import pick
from perfx.explorer.handlers.explaining import selection_of
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.operations import score as operation
from perfx.operations.scoring import is_suite


async def score(app: Explorer) -> None:
    selection, table, reference = selection_of(app.opened), app.opened.table, ""
    if not is_suite(app.store, table):
        reference = await pick(app, "Take reference times from") or ""
        if not reference:
            return
    answer = await app.with_store(lambda store: operation.score(store, selection, reference=reference))
    if not await app.ask(AnswerReader(answer, [("c", "compare with another system")])):
        return
    name, host = table.experiment.name, answer.data["host"]
    hosts = {table.where_measured(int(rows[0])) for rows in table.by_environment(app.opened.sheet.points)}
    versions = [v for v in reversed(table.rows.versions.names) if v and v != answer.data["version"]]
    others = [f"{name}@{other}" for other in sorted(hosts - {host})]
    others += [f"{name}@{host}@{version}" for version in versions]
    others += [other for other in app.store.names() if other != name]
    if candidate := await app.ask(Picker("Compare with", [Choice(other, other) for other in others])):
        answer = await app.with_store(lambda store: operation.score(store, selection, candidate, reference))
        await app.ask(AnswerReader(answer))
