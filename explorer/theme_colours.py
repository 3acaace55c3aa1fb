"""Every colour comes from the theme."""

from rich.style import Style
from textual.app import App
from textual.color import Color

from perfx.core.dimension import Direction
from perfx.explorer.plot_colours import plot_colours
from perfx.tables.cells import UNKNOWN, Cell
from perfx.tables.marks import SIGN_COLOURS


class ThemeColours:
    def __init__(self, app: App[None]) -> None:
        variables = app.get_css_variables()

        def theme_colour(name: str) -> Color:
            return Color.parse(variables[name])

        self.plot = plot_colours(variables)
        self.faint, self.good, self.warning = self.plot["faint"], self.plot["good"], self.plot["warning"]
        self.accent, self.bad = self.plot["cursor"], self.plot["bad"]
        self.heading = self.plot["heading"]
        background = theme_colour("background")
        tint = background.blend(theme_colour("primary"), 0.2).rich_color
        mixes = background.ansi is None  # The terminal's own colours are not known, so they cannot be mixed.
        self.row = Style(bgcolor=tint) if mixes else Style(bold=True)
        chosen = background.blend(theme_colour("accent"), 0.16).rich_color
        self.selected = Style(bgcolor=chosen) if mixes else Style()
        line = background.blend(theme_colour("foreground"), 0.25).rich_color
        self.rule = Style(color=line) if mixes else self.faint
        self.cell = self.heading + Style(reverse=True, bold=True, dim=False)
        """Reversed, so that it shows without colour too."""

    def sign(self, sign: str) -> Style:
        """The style of a sign in front of a row."""
        return self.plot[SIGN_COLOURS.get(sign, "faint")]

    def status(self, status: str) -> Style:
        harmless = {"ok": Style(), "running": self.accent, "cancelled": self.faint, "excluded": self.faint}
        return harmless.get(status, self.bad)

    def change(self, cell: Cell, better: Direction | None) -> Style:
        """Only a clear change has a colour. One that could be noise has `~` as its unit."""
        if cell.unit or cell.text == UNKNOWN:
            return self.faint
        if not better:
            return Style()
        return self.good if cell.text.startswith("-") == (better == "lower") else self.bad
