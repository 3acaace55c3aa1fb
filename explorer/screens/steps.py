"""The overview of a history: its steps by commit, above the plot of the one under the cursor."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.widget import Widget

from perfx.core.text import fit, printable
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.lines import Lines, explorer_of
from perfx.explorer.widgets.menu import STEPS_WITH_LETTERS, Item, Menu
from perfx.operations.history import History
from perfx.render.history_text import PointStep, shortened
from perfx.render.plots.kinds.history import timeline_figure
from perfx.render.plots.terminal.draw import draw, styled
from perfx.render.step_text import change_text, interval_text, state_text

_FIGURES_WIDTH = 46
_LEAST_PLOT_HEIGHT = 6


class StepChoice(NamedTuple):
    action: Literal["show", "bisect", "metric"]
    step: PointStep


class StepsOverview(Dialog[StepChoice]):
    def __init__(self, history: History, uid: str) -> None:
        """The cursor starts on the most important step of the point with this UID, if it has any."""
        super().__init__(
            history.title, [("b", "bisect"), ("enter", "go to the point"), ("m", "metric")], "page"
        )
        self.history, self.menu, self.plot = history, Menu(), Lines()
        self.steps = [step for group in history.steps for step in group]
        self.start = next((n for n, step in enumerate(self.steps) if step.timeline.uid == uid), 0)
        self.menu.styles.max_height = len(self.steps) + len(history.steps) + 1
        self.plot.styles.height = "1fr"

    def body(self) -> Iterable[Widget]:
        return (self.menu, self.plot)

    def on_resize(self) -> None:
        self.call_after_refresh(self._lay_out)

    def pressed(self, key: str) -> bool:
        if key in STEPS_WITH_LETTERS:
            self.menu.move(STEPS_WITH_LETTERS[key])
            self._draw()
        elif key == "b":
            self.finish(StepChoice("bisect", self._step))
        elif key == "enter":
            self.finish(StepChoice("show", self._step))
        elif key == "m":
            self.finish(StepChoice("metric", self._step))
        elif key == "q":
            self.finish(None)
        else:
            return False
        return True

    def on_menu_clicked(self) -> None:
        self._draw()

    @property
    def _step(self) -> PointStep:
        return self.steps[self.menu.value if self.menu.items else self.start]

    def _lay_out(self) -> None:
        timelines, names, colours = self.history.timelines, self.history.names, explorer_of(self).colours
        longest = max(cell_len(printable(names[step.timeline.row])) for step in self.steps)
        width = max(12, min(longest, self.menu.size.width - _FIGURES_WIDTH))
        items, number = [], 0
        for group in self.history.steps:
            title = f"{timelines.names[group[0].version]} {timelines.subject(group[0].version)}"
            items.append(Item(None, Text(printable(title), "bold"), heading=True))
            for timeline, change in group:
                alarming = change.stands and change.verdict == "slower"
                point = fit(printable(shortened(names[timeline.row], width)), width)
                line = Text.assemble(
                    f" {point} {change_text(change, timelines.metric):>8}  ",
                    (f"{interval_text(change):20} ", colours.faint),
                    (state_text(change, timelines.metric), colours.plot["warning" if alarming else "plain"]),
                    (f"  {printable(change.caveat)}", colours.faint),
                )
                items.append(Item(number, line))
                number += 1
        self.menu.fill(items, self.menu.value if self.menu.items else self.start)
        self._draw()

    def _draw(self) -> None:
        width, height = self.plot.size
        if height < _LEAST_PLOT_HEIGHT:
            self.plot.show([])
            return
        timeline, change = self._step
        figure = timeline_figure(
            self.history.timelines, timeline, self.history.names[timeline.row], chosen=change
        )
        self.plot.show(
            [styled([line], explorer_of(self).colours.plot) for line in draw(figure, width, height)]
        )
