"""The form for a new experiment, which shows its points as the user types."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Label

from perfx.core.columns import as_text
from perfx.core.errors import PerfxError
from perfx.core.text import counted, fit, printable
from perfx.core.trouble import explaining_trouble
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.line_input import LineInput
from perfx.explorer.widgets.lines import Lines, explorer_of, set_titles
from perfx.operations.hosts import LOCAL
from perfx.operations.new_recipe import Draft, Preview, preview_draft, save_draft

_MOST_COMMANDS = 6
_MOST_PARAMETERS = 8
_WIDEST_VALUE = 24


class Saved(NamedTuple):
    path: Path
    host: str
    """Where to measure it now. Empty if it was only to be saved."""


class _Field(Horizontal):
    def __init__(self, label: str, example: str) -> None:
        self.input = LineInput(placeholder=example)
        super().__init__(Label(label), self.input)

    @property
    def text(self) -> str:
        return self.input.value.strip()


class NewExperiment(Dialog[Saved]):
    """Commands and parameters each keep one empty line, for the next of them."""

    CSS = """
    NewExperiment.tall #dialog { width: 110; height: 100%; max-height: 32; }
    NewExperiment VerticalScroll { height: auto; max-height: 60%; scrollbar-size: 1 1; }
    NewExperiment _Field { height: 1; }
    NewExperiment _Field Label { width: 11; color: $text-muted; }
    NewExperiment _Field.current Label { color: $text-accent; text-style: bold; }
    NewExperiment _Field LineInput { width: 1fr; background: $background; }
    NewExperiment _Field.current LineInput { background: $panel; }
    NewExperiment #points { height: 1fr; margin-top: 1; }
    """

    def __init__(self) -> None:
        keys = [("enter", "save and run"), ("ctrl+s", "save only"), ("tab", "next field")]
        super().__init__("New experiment", keys, "tall")
        self.commands = [
            _Field("Run", "gzip -{level} -c data.txt"),
            *(_Field("  or", "another command, to compare") for _ in range(_MOST_COMMANDS - 1)),
        ]
        self.parameters = [
            _Field("Parameter", "level = 1, 6, 9   or   level = 1..9"),
            *(_Field("  and", "another parameter") for _ in range(_MOST_PARAMETERS - 1)),
        ]
        self.build = _Field("Build", "optional: cc {*flags} -o main main.c")
        self.files = _Field("Files", "optional: what the build needs, as in main.c src/*.h")
        self.host = _Field("Host", "local, or user@host, a saved group or slurm")
        self.experiment = _Field("Name", "optional")
        self.points = Lines(id="points", classes="pane")

    def body(self) -> Iterable[Widget]:
        fields = [*self.commands, *self.parameters, self.build, self.files, self.host, self.experiment]
        return (VerticalScroll(*fields, can_focus=False), self.points)

    def _draft(self) -> Draft:
        return Draft(
            commands=tuple(field.text for field in self.commands if field.text),
            parameters=tuple(field.text for field in self.parameters if field.text),
            name=self.experiment.text,
            build=self.build.text,
            files=self.files.text,
        )

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_points)

    def on_descendant_focus(self) -> None:
        for field in self.query(_Field):
            field.set_class(field.input is self.focused, "current")

    def typed(self) -> None:
        for fields in (self.commands, self.parameters):
            filled = max((number for number, field in enumerate(fields, 1) if field.text), default=0)
            for number, field in enumerate(fields):
                wanted = number <= filled or field.input is self.focused
                if field.display != wanted:
                    field.display = wanted
                    self.on_resize()
        self._show_points()

    def _show_points(self) -> None:
        app = explorer_of(self)
        try:
            preview = preview_draft(app.store, self._draft(), self.app.size.height)
        except PerfxError as error:
            set_titles(self.points, "Points")
            self._say(Text(printable(str(error)), app.colours.faint))
            return
        self.experiment.input.placeholder = printable(preview.name)
        set_titles(self.points, counted(preview.size, "point"), f"will be saved as {preview.path}")
        self.points.show(self._table(preview))

    def _say(self, message: Text) -> None:
        lines = message.wrap(self.app.console, max(20, self.points.size.width - 2))
        self.points.show([Text.assemble(" ", line) for line in lines])

    def _table(self, preview: Preview) -> list[Text]:
        colours, points = explorer_of(self).colours, preview.first_points
        names = [name for name in points[0].values if name != "command"]
        columns = {name: [printable(as_text(point.values[name])) for point in points] for name in names}
        widths = [min(_WIDEST_VALUE, max(map(cell_len, [name, *columns[name]]))) for name in names]

        def cells(texts: Iterable[str]) -> str:
            return " " + "".join(f"{fit(text, width)}  " for text, width in zip(texts, widths, strict=True))

        lines = [
            Text(printable(f" ! No command uses {name}. Write {{{name}}} where it belongs."), colours.warning)
            for name in preview.unused
        ]
        heading = "build → run" if points[0].build else "run"
        lines.append(Text(cells(map(printable, names)) + heading, colours.heading))
        for row, point in enumerate(points):
            line = Text.assemble((cells(columns[name][row] for name in names), colours.accent))
            if point.build:
                line.append(f"{printable(point.build)} → ", colours.faint)
            lines.append(line.append(printable(point.run)))
        room = self.points.size.height
        if len(lines) > room > len(preview.unused) + 2:
            more = preview.size - (room - len(preview.unused) - 2)
            lines[room - 1 :] = [Text(f" and {more:,} more", colours.faint)]
        return lines

    def pressed(self, key: str) -> bool:
        if key in ("enter", "ctrl+s"):
            self._save(run=key == "enter")
        elif key in ("tab", "down"):
            self.focus_next()
        elif key in ("shift+tab", "up"):
            self.focus_previous()
        else:
            return False
        return True

    def _save(self, *, run: bool) -> None:
        app = explorer_of(self)
        try:
            with explaining_trouble():
                path = save_draft(app.store, self._draft())
        except PerfxError as error:
            set_titles(self.points, "Not saved")
            self._say(Text(printable(f"✗ {error}"), app.colours.bad))
        else:
            self.finish(Saved(path, (self.host.text or LOCAL) if run else ""))
