"""Asking where to rerun, and with how many samples."""

from collections.abc import Iterable, Sequence

from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Label

from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.widgets.line_input import LineInput
from perfx.operations.job import Options

_MOST_SAMPLES = 1_000_000


class RerunOn(Picker):
    """The answer is the job's `Options`. The hosts that were used lately come first."""

    CSS = """
    RerunOn.tall #dialog { height: 14; }
    RerunOn Horizontal { height: 1; }
    RerunOn Horizontal Label { width: 9; }
    RerunOn Horizontal LineInput { width: 1fr; }
    RerunOn Menu { margin: 1 0 0 8; }
    """

    def __init__(self, recent: Sequence[str], known: Sequence[str]) -> None:
        names = dict.fromkeys([*recent, *known])
        choices = [Choice(name, name, "used before" if name in recent else "") for name in names]
        hint = "Type user@host, an SSH alias or slurm:PARTITION, or pick one"
        super().__init__("Rerun on", choices, other="connect to this", placeholder=hint)
        self.key_bar.keys = [("enter", "rerun"), ("tab", "host or samples"), ("escape", "back")]
        self.samples = LineInput(placeholder="As the recipe says, or until the result is precise")
        self.problem = Label(classes="problem", markup=False)

    def body(self) -> Iterable[Widget]:
        yield Horizontal(Label("Host"), self.input)
        yield Horizontal(Label("Samples"), self.samples)
        yield from (self.menu, self.problem)

    def typed(self) -> None:
        if self.focused is not self.samples:
            super().typed()

    def pressed(self, key: str) -> bool:
        if key in ("tab", "shift+tab"):
            self.set_focus(self.input if self.focused is self.samples else self.samples)
            return True
        return super().pressed(key)

    def on_menu_clicked(self) -> None:
        text = self.samples.value.strip()
        if text and not (text.isdecimal() and len(text) < 9 and 0 < int(text) <= _MOST_SAMPLES):
            self.problem.update(f"Samples is a whole number from 1 to {_MOST_SAMPLES:,}, or empty.")
        else:
            self.finish(Options(on=(self.menu.value,), runs=int(text) if text else None))
