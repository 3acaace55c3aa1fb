"""Where each pane goes, given the room, what the panes hold and what the user chose."""

from typing import NamedTuple

from textual.geometry import Region, Size

from perfx.explorer.memory import PaneChoices

LEAST_TABLE, LEAST_PLOT, LEAST_SIDE = 6, 7, 12
_LEAST_CARD = 10
_ZOOMED_TABLE = 5
_SHORT_TABLE = 10
_TABLE_SHARE = 0.6
_INSPECTOR_WIDTH = 38
_ONE_LINE_FINDING = 110
_LEAST_TERMINAL = {
    "plot": Size(0, 18),
    "experiments": Size(110, 0),
    "finding": Size(110, 30),
    "inspector": Size(160, 24),
    "second-plot": Size(160, 18),
}
"""The terminal that a pane needs in order to show without being asked for."""


class Needs(NamedTuple):
    """What the panes hold. The sizes include the borders."""

    terminal: Size
    table_height: int
    experiments: Size
    zoomed: bool = False
    card: bool = False
    """Whether the rerun card takes the place of the plots."""


def is_shown(pane: str, choices: PaneChoices, terminal: Size) -> bool:
    least = _LEAST_TERMINAL[pane]
    return choices.shown.get(pane, terminal.width >= least.width and terminal.height >= least.height)


def arrange(room: Size, choices: PaneChoices, needs: Needs) -> dict[str, Region]:
    """Return the region of each pane that shows, by its id. Together they fill the room."""
    shown = {pane for pane in _LEAST_TERMINAL if is_shown(pane, choices, needs.terminal)}
    rest, regions = room.region, {}
    if needs.zoomed:
        regions["table"], regions["card" if needs.card else "plot"] = rest.split_horizontal(_ZOOMED_TABLE)
        return regions
    if "finding" in shown:
        regions["finding"], rest = rest.split_horizontal(1 if room.width >= _ONE_LINE_FINDING else 2)
    if "inspector" in shown:
        side, rest = rest.split_vertical(_side_width(_INSPECTOR_WIDTH, choices, room))
        if "experiments" in shown:
            height = min(needs.experiments.height, max(3, side.height // 3))
            regions["experiments"], side = side.split_horizontal(height)
        regions["inspector"] = side
    if needs.card or "plot" in shown:
        rest, below = rest.split_horizontal(_table_height(rest.height, choices, needs))
        if needs.card:
            regions["card"] = below
        elif "second-plot" in shown:
            regions["plot"], regions["second-plot"] = below.split_vertical(below.width // 2)
        else:
            regions["plot"] = below
    if "experiments" in shown and "inspector" not in shown:
        regions["experiments"], rest = rest.split_vertical(
            _side_width(needs.experiments.width, choices, room)
        )
    return regions | {"table": rest}


def _side_width(natural: int, choices: PaneChoices, room: Size) -> int:
    return min(max(LEAST_SIDE, natural + choices.side_extra), room.width // 2)


def _table_height(room: int, choices: PaneChoices, needs: Needs) -> int:
    """A short table leaves its room to the plots."""
    wanted = min(round(room * (choices.table_share or _TABLE_SHARE)), max(_SHORT_TABLE, needs.table_height))
    most = room - (_LEAST_CARD if needs.card else LEAST_PLOT)
    return min(max(LEAST_TABLE, min(wanted, most)), room // 2 if most < LEAST_TABLE else room)
