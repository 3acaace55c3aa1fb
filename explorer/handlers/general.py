"""Panes, help, the palette, themes and quitting."""

import asyncio

from rich.text import Text

from perfx.core.text import counted
from perfx.explorer.actions import ACTIONS, SECTIONS, applies, find_action
from perfx.explorer.app import Explorer
from perfx.tables.marks import LEGEND

_MOVING = (
    "Arrows or h j k l move; page up, page down, home and end jump; 0 and $ go to the first and last column."
)
_MOUSE = "Click a cell to go there, twice to open it, a heading to sort, or the left edge to select."
_CELL = "5.405 s ± 0.2% (2) is the statistic, its spread and the number of samples. The title says which."


def focus_table(app: Explorer) -> None:
    app.screen.set_focus(app.table_pane.grid)


def next_pane(app: Explorer, step: int = 1) -> None:
    (app.screen.focus_next if step > 0 else app.screen.focus_previous)()


async def show_help(app: Explorer) -> None:
    """List the keys of the focused pane."""
    from perfx.explorer.screens.reader import Reader

    colours, pane = app.colours, app.pane
    lines = [Text(_MOVING), Text(_MOUSE)] if pane == "table" else []
    sections = sorted(SECTIONS.items(), key=lambda section: section[0].lower() != pane)
    for title, actions in sections:
        keyed = [a for a in actions if a.listed and a.keys and find_action(a.keys.split()[0], pane) is a]
        if keyed:
            lines += [Text(), Text(title, colours.heading)]
            lines += [Text.assemble((f"  {a.keys.split()[0]:8}", colours.accent), a.about) for a in keyed]
    if pane == "table":
        lines += [Text(), Text("Reading the table", colours.heading), Text(f"  {_CELL}")]
        lines += [Text.assemble((f"  {sign:8}", colours.accent), meaning) for sign, meaning in LEGEND.items()]
    if await app.ask(Reader(f"Help: {pane}", lines, [(":", "find an action by name")])):
        await palette(app)


async def palette(app: Explorer) -> None:
    from perfx.explorer.screens.picker import Choice, Picker

    offered = [
        a for a in ACTIONS if a.listed and applies(a, app.pane) and (app.workspace or a.pane != "table")
    ]
    choices = [Choice(action, action.about, action.keys.partition(" ")[0]) for action in offered]
    if action := await app.ask(Picker("Actions", choices)):
        await app.carry_out(action)


async def choose_theme(app: Explorer) -> None:
    from perfx.explorer.screens.picker import Choice, Picker

    choices = [
        Choice(name, name, "dark" if theme.dark else "light") for name, theme in app.available_themes.items()
    ]
    if name := await app.ask(Picker("Theme", choices, app.theme)):
        app.use_theme(name)


async def quit_app(app: Explorer) -> None:
    if waiting := app.jobs.unfinished:
        from perfx.explorer.screens.reader import Reader

        question = f"{counted(len(waiting), 'job')} will be cancelled, and the samples so far kept."
        if any(host.startswith("slurm") for entry in waiting for host in entry.job.hosts):
            question += " What is already with Slurm goes on, and is collected later."
        if not await app.ask(Reader("Quit?", question, [("y", "cancel and quit")])):
            return
        for entry in reversed(app.jobs.unfinished):
            app.jobs.cancel(entry, leave=True)
        while app.jobs.unfinished:
            await asyncio.sleep(0.05)
    app.exit()
