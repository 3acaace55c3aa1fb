"""Typing a filter, with completion, history and a caret under a mistake. Words act as they are typed."""

from contextlib import suppress

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from perfx.core.errors import PerfxError
from perfx.core.expression.syntax import ExpressionError
from perfx.core.text import printable
from perfx.explorer.widgets.line_input import LineInput
from perfx.explorer.widgets.lines import Lines, explorer_of
from perfx.explorer.widgets.table_pane import TablePane
from perfx.tables.completion import complete
from perfx.tables.filtering import plain_words

_EXAMPLE = "A word to find, or a condition such as SA == 1 and time < 20ms"


class FilterBar(Vertical):
    def __init__(self, pane: TablePane) -> None:
        super().__init__()
        self.pane = pane
        self.input = LineInput(placeholder=_EXAMPLE)
        self.hint = Lines(id="hint")
        self._back = 0
        """How far back in the history the input is."""
        self._stem = ""
        """What was typed before tab was first pressed."""
        self._tabs = 0
        self._before = ("", 0)
        """The filter and the cursor from before the typing."""

    def compose(self) -> ComposeResult:
        yield self.input
        yield self.hint

    def open(self) -> None:
        workspace = explorer_of(self).opened
        self._before = (workspace.view.where, workspace.cursor)
        self.input.put(workspace.view.where)
        self.input.select_all()
        self._back = self._tabs = 0
        self._swap(typing=True)
        self._offer()

    def _swap(self, *, typing: bool) -> None:
        self.display = typing
        self.pane.filter_bar = self if typing else None
        self.screen.set_focus(self.input if typing else self.pane.grid)

    def _offer(self) -> None:
        """Show the completions, starting with the one that tab would give next."""
        choices = complete(
            self._stem if self._tabs else self.input.value, explorer_of(self).opened.table
        ).choices
        turn = self._tabs % max(1, len(choices))
        choices = choices[turn:] + choices[:turn]
        self.hint.show([Text(printable(f" {'  '.join(choices)}"), explorer_of(self).colours.faint)])

    async def handle(self, event: events.Key | events.Paste) -> None:
        key = event.key if isinstance(event, events.Key) else ""
        if key == "enter":
            await self._apply()
            return
        if key in ("escape", "ctrl+c"):
            self._restore()
            self._swap(typing=False)
            return
        app, tabs, self._tabs = explorer_of(self), self._tabs, 0
        if key == "tab":
            self._stem = self._stem if tabs else self.input.value
            start, choices = complete(self._stem, app.opened.table)
            self.input.put(self._stem[:start] + choices[tabs % len(choices)] if choices else self._stem)
            self._tabs = tabs + 1
        elif key in ("up", "down"):
            history = ["", *reversed(app.memory.filters)]
            self._back = max(0, min(self._back + (1 if key == "up" else -1), len(history) - 1))
            self.input.put(history[self._back])
        else:
            await self.input.edit(event)
        self._offer()
        self._preview()

    def _preview(self) -> None:
        """Show the rows that have the words so far. A column's name may begin an expression, so it waits."""
        app, text = explorer_of(self), self.input.value.strip()
        workspace, first = app.opened, text.partition(" ")[0].lower()
        begins_name = any(name.lower().startswith(first) for name in workspace.table.names())
        if begins_name or not plain_words(text, workspace.table):
            self._restore()
        elif text != workspace.view.where:
            try:
                workspace.change(where=text, to_top=True)
            except PerfxError as error:
                self._restore()
                self.hint.show([Text(f" {printable(str(error))}", app.colours.warning)])

    def _restore(self) -> None:
        workspace, (where, cursor) = explorer_of(self).workspace, self._before
        if workspace and workspace.view.where != where:
            with suppress(PerfxError):  # Another process may have changed the experiment since.
                workspace.change(where=where)
                workspace.move_to(cursor)

    async def _apply(self) -> None:
        app, text = explorer_of(self), self.input.value
        try:
            await app.change_view(where=text if text.strip() else "", to_top=True)
        except ExpressionError as error:
            self.input.cursor_position = error.position
            self._point_at(error.position + 1, printable(error.problem))
        except PerfxError as error:
            self._point_at(1, printable(str(error)))
        else:
            app.memory.note_filter(text.strip())
            self._swap(typing=False)

    def _point_at(self, column: int, problem: str) -> None:
        line = f"{problem} ^".rjust(column + 1) if len(problem) < column else f"{' ' * column}^ {problem}"
        fits = len(self.input.value) < self.size.width - 3
        self.hint.show([Text(line if fits else f" {problem}", explorer_of(self).colours.bad)])
