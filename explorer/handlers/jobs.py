"""The jobs pane's keys."""

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.running import start
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.reader import LiveReader
from perfx.explorer.widgets.job_entry import Entry


def focus(app: Explorer) -> None:
    if not app.jobs.entries:
        raise PerfxError("There are no jobs. Press r to rerun a point.")
    app.jobs.open()
    _show_card(app)


def move(app: Explorer, step: int | str) -> None:
    app.jobs.move(step)
    _show_card(app)


def _show_card(app: Explorer) -> None:
    entry: Entry = app.jobs.value
    if entry.has_card:
        app.jobs.card.open(entry)
    else:
        app.jobs.card.close()


def cancel_running(app: Explorer) -> None:
    if not app.jobs.unfinished:
        raise PerfxError("No job is running.")
    app.jobs.cancel(app.jobs.unfinished[0])


def cancel(app: Explorer) -> None:
    entry: Entry = app.jobs.value
    if not entry.outcome:
        app.jobs.cancel(entry)
        return
    app.jobs.entries.remove(entry)
    if app.jobs.card.entry is entry:
        app.jobs.card.close()
    if not app.jobs.entries:
        app.screen.set_focus(app.table_pane.grid)
    app.jobs.follow()


async def retry(app: Explorer) -> None:
    entry: Entry = app.jobs.value
    if not entry.outcome:
        raise PerfxError("This job has not ended yet.")
    await start(app, entry.make, entry.then, is_rerun=entry.watch is not None)


async def output(app: Explorer) -> None:
    """A job that has ended shows its whole answer first."""
    entry: Entry = app.jobs.value

    def text() -> str:
        progress = entry.job.progress()
        parts = (entry.outcome or progress.phase, *progress.failures, "\n".join(progress.output))
        return "\n\n".join(filter(None, parts))

    if entry.finished:
        answer = entry.finished.answer
        answer.title = answer.title or entry.job.title
        if not await app.ask(AnswerReader(answer, [("o", "output")])):
            return
    await app.ask(LiveReader(entry.job.title, text))
