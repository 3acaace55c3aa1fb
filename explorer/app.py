"""The explorer: its panes, and the routing of keys to actions."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace
from textual import events
from textual.app import App, ComposeResult
from textual.theme import BUILTIN_THEMES

from perfx.core.errors import PerfxError
from perfx.core.text import printable_lines
from perfx.core.trouble import explaining_trouble
from perfx.explorer.actions import Action, Pane, find_action, footer_keys, key_name
from perfx.explorer.housekeeping import LargeFrames
from perfx.explorer.memory import Memory
from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.watching import Watcher
from perfx.explorer.widgets.experiment_list import ExperimentList
from perfx.explorer.widgets.inspector import FindingLine, Inspector
from perfx.explorer.widgets.jobs_pane import JobsPane
from perfx.explorer.widgets.key_bar import KeyBar
from perfx.explorer.widgets.panes import Panes
from perfx.explorer.widgets.plot_pane import PlotPane
from perfx.explorer.widgets.table_pane import TablePane
from perfx.explorer.workspace import Workspace
from perfx.storage.store import Store

if TYPE_CHECKING:
    from perfx.explorer.screens.dialog import Dialog
    from perfx.render.document import Answer

_T = TypeVar("_T")
_DEFAULT_THEME = "tokyo-night"
_MANY_RUNS = 500_000
_LOOK_SECONDS = 0.2
_KEEP_RANGE_OPEN = ("moving:by_", "moving:back", "selecting:to_here", "selecting:extend", "selecting:toggle")
_FILTER_KEYS = [("enter", "apply"), ("tab", "complete"), ("up", "history"), ("escape", "cancel")]


class Explorer(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "perfx"
    AUTO_FOCUS = "Grid"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, store: Store, memory: Memory, workspace: Workspace | None) -> None:
        if "TEXTUAL_THEME" not in os.environ:  # Set any later, a theme has every style worked out twice.
            self.set_reactive(
                Explorer.theme, memory.theme if memory.theme in BUILTIN_THEMES else _DEFAULT_THEME
            )
        super().__init__()
        self.store, self.memory, self.workspace = store, memory, workspace
        self.listing = store.listing()
        self.animation_level = "none"
        self.colours = ThemeColours(self)
        self.experiments, self.table_pane, self.plot = ExperimentList(), TablePane(), PlotPane()
        self.second_plot = PlotPane(beside=self.plot)
        self.finding, self.inspector = FindingLine(), Inspector()
        self.jobs, self.key_bar = JobsPane(), KeyBar(id="keys")
        self.panes = Panes(
            self.finding,
            self.experiments,
            self.inspector,
            self.table_pane,
            self.plot,
            self.second_plot,
            self.jobs.card,
        )
        self.watcher, self.large_frames = Watcher(self), LargeFrames()
        self.dialogs: list[Dialog[Any]] = []
        self._settled = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.panes, self.jobs, self.key_bar)

    def on_mount(self) -> None:
        self.sync()
        self.run_worker(self.watcher.keep_watching())

    def on_unmount(self) -> None:
        for entry in self.jobs.unfinished:
            self.jobs.cancel(entry, leave=True)
        self.remember()
        with suppress(PerfxError):  # A store that cannot be written can still be explored.
            self.memory.save(self.store)

    def on_descendant_focus(self) -> None:
        self.key_bar.update(_FILTER_KEYS if self.table_pane.filter_bar else footer_keys(self.pane))

    @property
    def opened(self) -> Workspace:
        return self.require_experiment()

    def require_experiment(self) -> Workspace:
        if not self.workspace:
            raise PerfxError("No experiment is open. Press i to import a file.")
        return self.workspace

    def name_of(self, workspace: Workspace) -> str:
        """What the workspace's experiment is called now. It may have been renamed since it was read."""
        name = self.store.name_of(workspace.experiment_id)
        if name is None:
            raise PerfxError(f"The experiment {workspace.name} was deleted.")
        return name

    @property
    def pane(self) -> Pane:
        focused = self.screen_stack[0].focused
        if focused is self.experiments:
            return "experiments"
        return "jobs" if focused is self.jobs else "table"

    def sync(self) -> None:
        """Bring every pane up to date with the workspace. A pane that has not changed does no work."""
        if not self.is_running:  # A read may end while the panes are being taken down.
            return
        self.large_frames.note(self.workspace)
        self.experiments.follow()
        self.jobs.card.follow()
        if self.workspace:
            self.workspace.stretch_range()
        for pane in (self.table_pane, self.plot, self.second_plot, self.finding, self.inspector, self.panes):
            pane.follow()
        self.on_descendant_focus()

    @property
    def is_current(self) -> bool:
        """Whether the panes that are drawn in threads have caught up."""
        return all(pane.is_current for pane in (self.plot, self.second_plot, self.finding, self.inspector))

    def use_theme(self, name: str) -> None:
        self.theme = self.memory.theme = name
        self.colours = ThemeColours(self)
        self.jobs.follow()
        self.key_bar.refresh()

    def remember(self) -> None:
        if self.workspace:
            self.memory.experiment_id = self.workspace.experiment_id
            self.memory.places_by_id[self.workspace.experiment_id] = self.workspace.place

    def tell(self, message: str, *, error: bool = False) -> None:
        text = printable_lines(message)
        self.notify(
            text, severity="error" if error else "information", timeout=8 if error else 4, markup=False
        )

    def report(self, answer: "Answer") -> None:
        """Show the messages of an operation that has no other result."""
        for message in answer.messages:
            self.tell(message, error=answer.outcome == "failed")

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(text)
        self.tell(f"Copied: {text[:200]}")

    async def on_event(self, event: events.Event) -> None:
        """Each key is dealt with before the next is read, so that keys typed ahead land where they should."""
        if isinstance(event, events.InputEvent):
            self.large_frames.note_input()
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self.dialogs:
            if not await self.dialogs[-1].handle(event):
                await super().on_event(event)
            else:
                await self._settled.wait()
        elif bar := self.table_pane.filter_bar:
            await bar.handle(event)
            self.sync()
        elif isinstance(event, events.Key) and (action := find_action(key_name(event), self.pane)):
            await self.perform(action)

    async def perform(self, action: Action) -> None:
        """Start an action, and return once its handler has ended or waits for the user or a thread."""
        self._settled.clear()
        self.run_worker(self.carry_out(action))
        await self._settled.wait()

    async def carry_out(self, action: Action) -> None:
        if self.workspace and not action.handler.startswith(_KEEP_RANGE_OPEN):
            self.workspace.open_range = None
        name = f"perfx.explorer.handlers.{action.handler}"
        if (module := name.partition(":")[0]) not in sys.modules:
            await self.busy_with(partial(import_module, module))
        handler = resolve_name(name)
        await self.guarded(lambda: handler(self, *action.arguments))

    async def guarded(self, work: Callable[[], object]) -> None:
        """Do some work, and show its error, if any, as a message."""
        try:
            with explaining_trouble():
                if isinstance(waiting := work(), Awaitable):
                    await waiting
        except PerfxError as error:
            self.tell(str(error), error=True)
        finally:
            self._settled.set()
        self.sync()

    async def ask(self, dialog: "Dialog[_T]") -> _T | None:
        """The dialog's answer, or None if the user backs out."""
        self.sync()
        if asker := asyncio.current_task():  # Keys are held after an answer, but never beyond its use.
            asker.add_done_callback(lambda _: self._settled.set())
        await dialog.prepare(self)
        self.dialogs.append(dialog)
        await self.push_screen(dialog)
        self._settled.set()
        answer = await dialog.answer
        self.dialogs.remove(dialog)
        self.pop_screen()
        return answer

    async def until_nothing_is_asked(self) -> None:
        """Wait until the user has closed any dialog, and the filter bar."""
        while self.dialogs or self.table_pane.filter_bar:
            await asyncio.sleep(_LOOK_SECONDS)

    def unsettle(self) -> None:
        """A dialog has been answered: hold further keys until its handler has gone on."""
        self._settled.clear()

    async def busy_with(self, work: Callable[[], _T]) -> _T:
        """Do work in a thread, with a sign once it takes a while. In a handler, the next key waits for it."""
        with self.key_bar.busy():
            return await asyncio.to_thread(work)

    async def in_thread(self, work: Callable[[], _T]) -> _T:
        """Do slow work in a thread, while the explorer goes on taking keys."""
        self._settled.set()
        return await self.busy_with(work)

    async def with_store(self, work: Callable[[Store], _T], *, hold_keys: bool = False) -> _T:
        def run() -> _T:
            with Store(self.store.path) as store:
                return work(store)

        return await (self.busy_with if hold_keys else self.in_thread)(run)

    async def change_view(self, *, to_top: bool = False, **fields: Any) -> None:
        """Change some fields of the view, with a sign of being busy where the experiment is large."""
        workspace = self.opened
        if len(workspace.table.runs) < _MANY_RUNS:
            workspace.change(to_top=to_top, **fields)
            return
        view = replace(workspace.view, **fields)
        sheet = await self.busy_with(partial(workspace.sheet_for, view))
        if self.workspace is workspace:
            workspace.show_sheet(sheet, to_top=to_top)
        elif self.opened.experiment_id == workspace.experiment_id:  # It has been read again meanwhile.
            self.opened.show(view, to_top=to_top)
