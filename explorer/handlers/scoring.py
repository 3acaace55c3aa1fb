"""Scoring a suite, and setting another system beside it."""

from perfx.explorer.app import Explorer
from perfx.explorer.handlers.experiments import pick
from perfx.explorer.handlers.explaining import cursor_row
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.picker import Choice, Picker
from perfx.operations.score import comparison_answer, score_answer
from perfx.operations.scoring import card_at, is_suite, score_card


async def score(app: Explorer) -> None:
    sheet, row = app.opened.sheet, cursor_row(app.opened)
    table, reference = sheet.table, ""
    if not is_suite(app.store, table) and not (
        reference := await pick(app, "Take reference times from") or ""
    ):
        return
    card = await app.with_store(lambda store: score_card(store, sheet, reference, row))
    if not await app.ask(AnswerReader(score_answer(card), [("c", "compare with another system")])):
        return
    hosts = {table.where_measured(int(rows[0])) for rows in table.by_environment(sheet.points)} - {card.host}
    others = [f"{card.experiment}@{host}" for host in sorted(hosts)]
    others += [name for name in app.store.names() if name != card.experiment]
    if address := await app.ask(Picker("Compare with", [Choice(name, name) for name in others])):
        other = await app.with_store(lambda store: card_at(store, address, reference))
        await app.ask(AnswerReader(comparison_answer(card, other)))
