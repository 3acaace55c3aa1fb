"""The queue of jobs, each with its progress. Jobs for one destination run one after another."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text

from perfx.core.errors import PerfxError
from perfx.core.text import fit, printable
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.explorer.widgets.menu import Item, Menu

if TYPE_CHECKING:
    from collections.abc import Callable

    from perfx.operations.job import Finished, Job
    from perfx.storage.store import Store

_MOST_LINES = 4
_BAR = 12
_PLAIN_OUTCOMES = {"ok": "done", "failed": "failed"}


@dataclass(eq=False)
class Entry:
    job: "Job"
    make: "Callable[[Store], Job]"
    """Plans the job afresh, so that a retry sees what has been edited since."""
    then: "Callable[[Finished], None]"
    started: bool = False
    outcome: str = ""
    """Empty until it has ended."""
    failed: bool = False
    doubt: str = ""


class JobsPane(Menu, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="jobs", classes="pane")
        self.entries: list[Entry] = []

    @property
    def unfinished(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.outcome]

    def on_mount(self) -> None:
        self._timer = self.set_interval(0.2, self.follow, pause=True)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._start_next()
        self.follow(entry)

    def cancel(self, entry: Entry, *, leave: bool = False) -> None:
        if entry.started:
            (entry.job.leave if leave else entry.job.cancel)()
        else:
            entry.outcome = "cancelled"
        self.follow()

    def _start_next(self) -> None:
        for entry in self.unfinished:
            busy = [other.job.hosts for other in self.unfinished if other.started]
            if not entry.started and entry.job.hosts not in busy:
                entry.started = True
                self.run_worker(self._run(entry))

    async def _run(self, entry: Entry) -> None:
        app = explorer_of(self)
        try:
            finished = await asyncio.to_thread(entry.job.run)
        except PerfxError as error:
            entry.outcome, entry.failed = str(error), True
            app.tell(str(error), error=True)
        else:
            outcome = finished.answer.outcome
            entry.failed, entry.doubt = outcome == "failed", finished.answer.doubt
            entry.outcome = (
                "cancelled" if outcome == "interrupted" else finished.summary or _PLAIN_OUTCOMES[outcome]
            )
            await app.guarded(app.watcher.look)
            entry.then(finished)
        self._start_next()
        self.follow()

    def follow(self, cursor: Entry | None = None) -> None:
        waiting = self.unfinished
        (self._timer.resume if waiting else self._timer.pause)()
        self.display = bool(self.entries)
        self.styles.height = min(len(self.entries), _MOST_LINES) + 2
        title = f"Jobs · {len(waiting)} to go" if waiting else "Jobs"
        set_titles(self, title, "K cancel · J jobs" if waiting else "J jobs")
        cursor = cursor or (self.value if self.has_focus else next(iter(waiting or self.entries[-1:]), None))
        self.fill([Item(entry, self._line(entry)) for entry in self.entries], cursor)

    def _line(self, entry: Entry) -> Text:
        colours = explorer_of(self).colours
        line = Text(fit(printable(entry.job.title), max(20, min(36, self.size.width // 3))) + " ")
        if entry.outcome or not entry.started:
            text = printable(entry.outcome.partition("\n")[0]) or "queued"
            if entry.doubt and not entry.failed:
                return line.append(f"{text} · {entry.doubt}", colours.warning)
            styles = {"done": colours.good, "faster": colours.good, "slower": colours.warning}
            return line.append(
                text, colours.bad if entry.failed else styles.get(text.split(":")[0], colours.faint)
            )
        progress = entry.job.progress()
        full = _BAR * min(progress.done, progress.total) // max(1, progress.total)
        line.append("━" * full, colours.accent).append("─" * (_BAR - full), colours.faint)
        line.append(f" {progress.done}/{progress.total} {printable(progress.phase)}")
        if progress.seconds_left is not None:
            minutes, seconds = divmod(round(progress.seconds_left), 60)
            line.append(f" · {minutes}:{seconds:02} left")
        return line.append("".join(f" · {printable(text)}" for text in progress.output[-1:]), colours.faint)
