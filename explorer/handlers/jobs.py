"""The jobs pane's keys."""

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.running import start
from perfx.explorer.screens.reader import LiveReader
from perfx.explorer.widgets.jobs_pane import Entry


def focus(app: Explorer) -> None:
    if not app.jobs.entries:
        raise PerfxError("There are no jobs. Press r to rerun a point.")
    app.screen.set_focus(app.jobs)


def move(app: Explorer, step: int | str) -> None:
    app.jobs.move(step)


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
    if not app.jobs.entries:
        app.screen.set_focus(app.table_pane.grid)
    app.jobs.follow()


async def retry(app: Explorer) -> None:
    entry: Entry = app.jobs.value
    if not entry.outcome:
        raise PerfxError("This job has not ended yet.")
    await start(app, entry.make, entry.then)


async def output(app: Explorer) -> None:
    entry: Entry = app.jobs.value

    def text() -> str:
        progress = entry.job.progress()
        parts = (entry.outcome or progress.phase, *progress.failures, "\n".join(progress.output))
        return "\n\n".join(filter(None, parts))

    await app.ask(LiveReader(entry.job.title, text))
