"""The colours of a flame graph's frames, mixed from the theme's."""

from collections.abc import Mapping

from rich.style import Style
from textual.color import Color

from perfx.render.flame.graph import SHADES, Tone


class FlameColours:
    def __init__(self, variables: Mapping[str, str]) -> None:
        names = ("background", "foreground", "warning", "error", "success", "primary")
        background, foreground, warning, error, success, primary = (Color.parse(variables[n]) for n in names)
        self.cursor = Style(reverse=True, bold=True)
        self.gap = Style()
        """Of the line between neighbours."""
        self.tones: dict[Tone, list[Style]]
        if background.ansi is not None:  # The terminal's own colours are not known, so they cannot be mixed.
            self.tones = {
                "flame": [Style.parse("black on yellow")] * SHADES,
                "neutral": [Style(underline=True)] * SHADES,
                "slower": [Style.parse("bold black on red")] * SHADES,
                "faster": [Style.parse("bold black on green")] * SHADES,
            }
            self.found = Style.parse("bold underline black on cyan")
            return
        steps = [step / (SHADES - 1) for step in range(SHADES)]
        strength = 0.85 if background.brightness < 0.5 else 0.55
        self.tones = {
            "flame": [_on(background.blend(warning.blend(error, step * 0.7), strength)) for step in steps],
            "neutral": [_on(background.blend(foreground, 0.17 + step * 0.13)) for step in steps],
            "slower": [_on(error) + Style(bold=True)] * SHADES,
            "faster": [_on(success) + Style(bold=True)] * SHADES,
        }
        self.found = _on(primary) + Style(bold=True)
        self.cursor = Style(color=background.rich_color, bgcolor=foreground.rich_color, bold=True)
        self.gap = Style(color=background.rich_color)


def _on(ground: Color) -> Style:
    """A background, with a text colour that can be read on it."""
    ink = ground.blend(ground.get_contrast_text(1), 0.88)
    return Style(color=ink.rich_color, bgcolor=ground.rich_color)
