"""A job in the explorer's queue, and how far it has come in one line."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text

from perfx.core.text import printable
from perfx.explorer.theme_colours import ThemeColours

if TYPE_CHECKING:
    from collections.abc import Callable

    from perfx.operations.job import Finished, Job, Progress
    from perfx.operations.rerun_result import RerunWatch
    from perfx.storage.store import Store


@dataclass(eq=False)
class Entry:
    job: "Job"
    make: "Callable[[Store], Job]"
    """Plans the job afresh, so that a retry sees what has been edited since."""
    then: "Callable[[Finished], None]"
    watch: "RerunWatch | None" = None
    """Only a rerun has one."""
    started: bool = False
    outcome: str = ""
    """Empty until it has ended."""
    failed: bool = False
    finished: "Finished | None" = None
    lingers: bool = False
    """Whether it has ended so lately that its result is still shown."""

    @property
    def has_card(self) -> bool:
        """A rerun has one for good, unless it never measured, and a search has one while it runs."""
        if self.outcome:
            return bool(self.finished and self.finished.rerun and self.finished.rerun.points)
        return bool(self.watch or self.job.plan.searches)

    def result_line(self, colours: ThemeColours) -> Text:
        text = printable(self.outcome.partition("\n")[0])
        doubt = self.finished.answer.doubt if self.finished else ""
        if self.failed:
            return Text(f"✗ {text}", colours.bad)
        if doubt:
            return Text(f"≈ {text} · {doubt}", colours.warning)
        looks: dict[str, tuple[str, Style]] = {
            "done": ("✓", colours.good),
            "reproduced": ("✓", colours.good),
            "not reproduced": ("≠", colours.warning),
            "faster": ("▼", colours.good),
            "slower": ("▲", colours.bad),
            "cancelled": ("■", colours.faint),
        }
        sign, style = looks.get(text.partition(":")[0].partition(",")[0], ("●", Style()))
        return Text(f"{sign} {text}", style)


def progress_line(progress: "Progress", bar_width: int, colours: ThemeColours) -> Text:
    full = bar_width * min(progress.done, progress.total) // max(1, progress.total)
    line = Text.assemble(("━" * full, colours.accent), ("─" * (bar_width - full), colours.faint))
    if progress.total:
        line.append(f" {progress.done}/{progress.total}")
    line.append(f" {printable(progress.phase)}")
    if progress.seconds_left is not None:
        minutes, seconds = divmod(round(progress.seconds_left), 60)
        line.append(f" · {minutes}:{seconds:02} left")
    if progress.output:
        line.append(f" · {printable(progress.output[-1])}", colours.faint)
    return line
