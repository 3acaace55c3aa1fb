"""The queue of jobs, each with its progress. Jobs for one destination run one after another."""

import asyncio
from functools import partial

from rich.text import Text

from perfx.core.errors import PerfxError
from perfx.core.text import fit, printable
from perfx.explorer.widgets.job_entry import Entry, progress_line
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.explorer.widgets.menu import Item, Menu
from perfx.explorer.widgets.rerun_card import RerunCard

_MOST_LINES = 4
_BAR = 12
_LOOK_SECONDS = 0.4
_LINGER_SECONDS = 8
_PLAIN_OUTCOMES = {"ok": "done", "failed": "failed"}


class JobsPane(Menu, can_focus=True):
    """It lists the jobs that run or have just ended, but for the card's. With the focus, it lists all."""

    def __init__(self) -> None:
        super().__init__(id="jobs", classes="pane")
        self.entries: list[Entry] = []
        self.card = RerunCard()
        self._lists_all = False

    @property
    def unfinished(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.outcome]

    @property
    def is_measuring_here(self) -> bool:
        """Whether a job runs on this machine, so that the explorer should leave the processors to it."""
        return any(entry.started and "local" in entry.job.hosts for entry in self.unfinished)

    def on_mount(self) -> None:
        self._timer = self.set_interval(_LOOK_SECONDS, self.follow, pause=True)

    def on_focus(self) -> None:
        self._lists_all = True
        self.follow()

    def on_blur(self) -> None:
        self._lists_all = self.screen.focused is self  # It still is where only a dialog has covered it.
        self.follow()

    def open(self) -> None:
        self._lists_all = True
        self.follow(self.card.entry or next(iter(self.unfinished or self.entries[-1:])))
        self.screen.set_focus(self)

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
                workspace = explorer_of(self).workspace
                if (
                    entry.watch
                    and workspace
                    and workspace.experiment_id in entry.job.plan.experiment_ids.values()
                ):
                    self.card.open(entry)

    async def _run(self, entry: Entry) -> None:
        app = explorer_of(self)
        try:
            finished = await asyncio.to_thread(entry.job.run)
        except PerfxError as error:
            entry.outcome, entry.failed = str(error), True
            app.tell(str(error), error=True)
        else:
            await app.guarded(app.watcher.look)
            outcome = finished.answer.outcome
            entry.finished, entry.failed = finished, outcome == "failed"
            entry.outcome = (
                "cancelled" if outcome == "interrupted" else finished.summary or _PLAIN_OUTCOMES[outcome]
            )
            entry.then(finished)
        self._start_next()
        if entry is not self.card.entry or not entry.has_card:
            entry.lingers = True
            self.set_timer(_LINGER_SECONDS, partial(self._give_back, entry))
        self.follow()

    def _give_back(self, entry: Entry) -> None:
        entry.lingers = False
        self.follow()

    def follow(self, cursor: Entry | None = None) -> None:
        self.card.follow()
        waiting = self.unfinished
        (self._timer.resume if waiting else self._timer.pause)()
        listed = self.entries
        if not self._lists_all:
            listed = [e for e in listed if (e.lingers or not e.outcome) and e is not self.card.entry]
            cursor = next((entry for entry in waiting if entry in listed), listed[-1] if listed else None)
        self.display = bool(listed)
        self.styles.height = min(len(listed), _MOST_LINES) + 2
        title = f"Jobs · {len(waiting)} to go" if waiting else "Jobs"
        set_titles(self, title, "K cancel · J jobs" if waiting else "J jobs")
        items = [Item(entry, self._line(entry)) for entry in listed]
        if items != self.items or cursor not in (None, self.value):
            self.fill(items, cursor or self.value)

    def _line(self, entry: Entry) -> Text:
        app = explorer_of(self)
        line = Text(fit(printable(entry.job.title), max(20, min(36, app.size.width // 4))) + " ")
        if entry.outcome:
            return line.append_text(entry.result_line(app.colours))
        if not entry.started:
            return line.append("queued", app.colours.faint)
        return line.append_text(progress_line(entry.job.progress(), _BAR, app.colours))
