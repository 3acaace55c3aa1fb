"""Growing, shrinking and hiding panes."""

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.arrangement import is_shown
from perfx.explorer.memory import PaneChoices

_LINES_A_STEP, _COLUMNS_A_STEP = 2, 4


def toggle(app: Explorer, pane: str) -> None:
    """Back at what the terminal's size would give, the pane follows that size again."""
    choices = app.memory.panes
    wanted = not is_shown(pane, choices, app.size)
    choices.shown[pane] = wanted
    if wanted == is_shown(pane, PaneChoices(), app.size):
        del choices.shown[pane]
    if pane == "second-plot" and wanted and not is_shown("plot", choices, app.size):
        toggle(app, "plot")
    if pane == "experiments" and app.pane == "experiments":
        app.screen.set_focus(app.table_pane.grid)
    app.screen.remove_class("zoomed")


def resize_table(app: Explorer, step: int) -> None:
    app.screen.remove_class("zoomed")
    regions = app.panes.regions()
    below = regions.get("plot") or regions.get("card")
    if not below:
        raise PerfxError("The table has all the room. Press 3 to show the plots.")
    height = regions["table"].height
    app.memory.panes.table_share = (height + step * _LINES_A_STEP) / (height + below.height)


def resize_side(app: Explorer, step: int) -> None:
    app.screen.remove_class("zoomed")
    choices, before = app.memory.panes, app.panes.regions()
    if "experiments" not in before and "inspector" not in before:
        raise PerfxError("No pane is at the side. Press 1 for the experiments, or 2 for the inspector.")
    choices.side_extra += step * _COLUMNS_A_STEP
    if app.panes.regions() == before:  # It is at its limit, and the other key should act at once.
        choices.side_extra -= step * _COLUMNS_A_STEP


def reset(app: Explorer) -> None:
    app.memory.panes = PaneChoices()
    app.screen.remove_class("zoomed")
