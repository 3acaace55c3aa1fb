"""Every colour comes from the theme."""

from rich.style import Style
from textual.app import App
from textual.color import Color

from perfx.explorer.plot_colours import plot_colours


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
        self.row = Style(bold=True) if background.ansi is not None else Style(bgcolor=tint)
        self.cell = self.heading + Style(reverse=True, bold=True, dim=False)
        """Reversed, so that it shows without colour too."""
