"""Every colour comes from the theme."""

from itertools import cycle

from rich.style import Style
from textual.app import App
from textual.color import Color

from perfx.render.plots.figure import ALL_SERIES_COLOURS, SERIES_COLOURS, Colour

_VARIABLES: dict[Colour, str] = {
    "cursor": "text-accent",
    "good": "text-success",
    "warning": "text-warning",
    "0": "text-secondary",
    "1": "text-primary",
    "2": "text-error",
    "3": "text-warning",
    "4": "text-success",
}


class ThemeColours:
    def __init__(self, app: App[None]) -> None:
        variables = app.get_css_variables()

        def theme_colour(name: str) -> Color:
            return Color.parse(variables[name])

        self.plot: dict[Colour, Style] = {"plain": Style(), "faint": Style(dim=True)}
        for colour, name in _VARIABLES.items():
            self.plot[colour] = Style(color=theme_colour(name).rich_color, bold=colour == "cursor" or None)
        self.plot |= {
            colour: self.plot[like] for colour, like in zip(ALL_SERIES_COLOURS, cycle(SERIES_COLOURS))
        }
        self.faint, self.good, self.warning = self.plot["faint"], self.plot["good"], self.plot["warning"]
        self.accent, self.bad = self.plot["cursor"], self.plot["2"]
        self.heading = self.plot["1"] + Style(bold=True)
        background = theme_colour("background")
        tint = background.blend(theme_colour("primary"), 0.2).rich_color
        self.row = Style(bold=True) if background.ansi is not None else Style(bgcolor=tint)
        self.cell = self.plot["1"] + Style(reverse=True, bold=True, dim=False)
        """Reversed, so that it shows without colour too."""
