"""The card that stands in the plot's place while a rerun or search runs, and gives a rerun's verdict."""

import time

from rich.text import Text
from textual import events
from textual.geometry import Region

from perfx.explorer.widgets.job_entry import Entry, progress_line
from perfx.explorer.widgets.lines import Lines, explorer_of, set_titles

# The share of the time spent on making a running job's lines. Painting them costs a few times as much again,
# and more could disturb the job.
_MOST_BUSY = 0.008


class RerunCard(Lines):
    """It never takes the focus, so every key still goes to the table."""

    def __init__(self) -> None:
        super().__init__(id="card", classes="pane")
        self.entry: Entry | None = None
        self._covered: object = None
        self._frame: object = None
        self._samples = 0
        self._next_drawing = 0.0

    def open(self, entry: Entry) -> None:
        self.entry, self._covered = entry, self._plot_beneath()
        app = explorer_of(self)
        app.screen_stack[0].add_class("carded")
        app.panes.follow()
        self.follow()

    def close(self) -> None:
        app = explorer_of(self)
        self.entry = self._frame = None
        app.screen_stack[0].remove_class("carded")
        app.panes.follow()
        app.jobs.follow()

    def _plot_beneath(self) -> object:
        workspace = explorer_of(self).workspace
        return workspace and (workspace.experiment_id, workspace.view.plot)

    def on_resize(self) -> None:
        self.follow()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.app.simulate_key("z")

    def follow(self) -> None:
        """Draw what has changed. The card closes once the user asks for another plot or experiment."""
        entry, colours = self.entry, explorer_of(self).colours
        if not entry:
            return
        if self._plot_beneath() != self._covered or not entry.has_card:
            self.close()
            return
        frame = (entry, entry.outcome, self.size, colours)
        if not self.size or (frame == self._frame and entry.outcome):
            return
        if entry.outcome:
            self._draw_result(entry)
        else:
            self._draw_progress(entry, at_once=frame != self._frame)
        self._frame = frame

    def _draw_result(self, entry: Entry) -> None:
        from perfx.explorer.widgets.card_lines import CardLines

        assert entry.finished and entry.finished.rerun
        result = entry.finished.rerun
        layout = CardLines(*self.size, explorer_of(self).colours, result.metric)
        self.show(layout.ended(result, entry.finished.answer.messages))
        about = f" · {result.points[0].label}" if len(result.points) == 1 else ""
        if doubt := entry.finished.answer.doubt:
            about = f" · {doubt}{about}"
        set_titles(self, f"Rerun {entry.job.title}{about}", "z zoom · J jobs · esc close")

    def _draw_progress(self, entry: Entry, *, at_once: bool) -> None:
        from perfx.explorer.widgets.card_lines import CardLines

        colours, progress = explorer_of(self).colours, entry.job.progress()
        bar = Text.assemble(" ", progress_line(progress, min(30, self.size.width // 5), colours))
        samples = len(progress.search.values) if progress.search else progress.done
        if not at_once and (samples == self._samples or time.monotonic() < self._next_drawing):
            if [bar] != self.lines[:1] and not (progress.search and samples != self._samples):
                self.lines = [bar, *self.lines[1:]]
                self.refresh(Region(0, 0, self.size.width, 1))
            return
        start = time.thread_time()
        if entry.watch:
            points = entry.watch.points(progress)
            self.show(CardLines(*self.size, colours, entry.watch.metric).measuring(points, bar))
            title = f"Rerun {entry.job.title}" + (f" · {points[0].label}" if len(points) == 1 else "")
        else:
            layout = CardLines(*self.size, colours)
            self.show(layout.searching(progress.search, bar) if progress.search else [bar])
            title = entry.job.title[:1].upper() + entry.job.title[1:]
        set_titles(self, title, "K cancel · z zoom · esc hide")
        self._samples = samples
        if not at_once:  # A first drawing also pays for imports, which says nothing of the next.
            self._next_drawing = time.monotonic() + (time.thread_time() - start) / _MOST_BUSY
