"""A profile on the whole screen: its flame graph, its functions, and the figures of the cursor's frame."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from perfx.core.text import printable
from perfx.explorer.actions import key_name
from perfx.explorer.flame_view import FlameView
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.flame_pane import FlamePane
from perfx.explorer.widgets.function_table import FunctionTable
from perfx.explorer.widgets.line_input import LineInput
from perfx.explorer.widgets.lines import Lines, explorer_of
from perfx.explorer.widgets.menu import STEPS, STEPS_WITH_LETTERS, rows_in
from perfx.operations.profile_answer import ProfileAnswer
from perfx.render.flame.graph import UNKNOWN_NOISE

_FAR = 10**6
_MOVES = STEPS_WITH_LETTERS | {"home": -_FAR, "end": _FAR}
_SIDEWAYS = {"right": 1, "l": 1, "left": -1, "h": -1, "$": _FAR, "0": -_FAR}
_LEAST_WIDTH_BESIDE = 110
_ANSWERS = ("e", "r", "i", "?")
_FIND_KEYS = [("enter", "keep"), ("down", "next function"), ("escape", "cancel")]
HELP = """\
A frame is as wide as its time with its callees, which are below it.
▲ and ▼ mark where a function's own time changed beyond the noise.

arrows     Move. Down follows the widest callee, and end all the way
enter      Zoom to this frame; backspace zooms out a step
/          Find functions by words of their names
n, N       Go to this function's next or previous frame
tab        Switch between the graph and the functions
s, z       Sort the functions by the next column; hide or show them
b          Take the widths from the other side
y          Copy this stack
i          Read the whole answer, with its notes
e          Export as SVG, speedscope's JSON or folded stacks
r          Profile again
escape     Clear what was found, then the zoom, then leave"""


class FlameScreen(Dialog[str]):
    """The answer is `e`, `r`, `i` or `?`, which the caller carries out. `view` keeps the user's place."""

    DEFAULT_CSS = """
    FlameScreen #flames { height: 1fr; }
    FlameScreen FlamePane { width: 1fr; height: 1fr; }
    FlameScreen #about { padding: 0 1; }
    FlameScreen LineInput { display: none; }
    """

    def __init__(self, content: ProfileAnswer, view: FlameView) -> None:
        keys = [("?", "help"), ("enter", "zoom"), ("/", "find"), ("tab", "functions")]
        if view.graph.compares:
            keys.append(("b", "other side"))
        keys += [("escape", "back"), ("i", "notes"), ("e", "export"), ("r", "profile again")]
        self._keys = [*keys, ("n", "next frame"), ("s", "sort"), ("backspace", "zoom out")]
        super().__init__(content.title, ())
        self.content, self.view = content, view
        self.graph, self.table = FlamePane(view, content.title), FunctionTable(view)
        self.table.list_found()
        self._panes, self._about = Container(self.graph, self.table, id="flames"), Lines(id="about")
        self._input = LineInput(placeholder="Find a function")

    def compose(self) -> ComposeResult:
        self.styles.background = self.app.get_css_variables()["background"]
        self._arrange()
        yield from (self._panes, self._about, self._input, self.key_bar)

    def on_resize(self) -> None:
        self._arrange()
        self.call_after_refresh(self._follow)

    def on_descendant_focus(self) -> None:
        self._follow()

    def on_flame_pane_moved(self) -> None:
        self._follow()

    def on_function_table_moved(self) -> None:
        self._show_listed_function()
        self._follow()

    async def handle(self, event: events.Key | events.Paste) -> bool:
        key = key_name(event) if isinstance(event, events.Key) else ""
        if not self.view.columns:  # The key was typed ahead of the first layout.
            self.view.resize(self.app.size.width)
        if key in ("ctrl+c", "ctrl+q"):
            self.finish(None)
        elif self._input.display:
            await self._finding(key, event)
        elif key in _MOVES:
            self._move(_MOVES[key])
        elif key in _SIDEWAYS:
            self.view.sideways(_SIDEWAYS[key])
        elif key == "escape":
            self._back()
        elif key in _ANSWERS:
            self.finish(key)
        else:
            self._act(key)
        self._follow()
        return True

    def _move(self, step: int | str) -> None:
        if self.focused is self.table:
            self.table.move(step)
            self._show_listed_function()
        elif (distance := rows_in(step, self.graph.size.height)) > 0:
            self.view.down(min(distance, len(self.view.graph.tree.levels)))
        else:
            self.view.up(-distance)

    def _act(self, key: str) -> None:
        view = self.view
        match key:
            case "enter":
                view.zoom_in()
                self.set_focus(self.graph)
            case "backspace":
                view.zoom_out()
            case "n" | "N":
                view.next_frame(1 if key == "n" else -1)
            case "b" if view.graph.compares:
                view.swap_sides()
            case "/":
                self._input.display = True
                self._input.put(view.query)
                self._input.select_all()
                self.set_focus(self._input)
            case "tab" | "shift+tab" if self.table.display:
                self.set_focus(self.graph if self.focused is self.table else self.table)
            case "s":
                self.table.next_order()
                self._show_listed_function()
            case "z":
                self.table.display = not self.table.display
                self.set_focus(self.graph)
                self.call_after_refresh(self._follow)
            case "y":
                explorer_of(self).copy(";".join(view.graph.tree.stack(view.cursor)))
            case "q":
                self.finish(None)

    def _back(self) -> None:
        if self.view.query:
            self._find("")
        elif self.view.is_zoomed:
            self.view.zoom_off()
        else:
            self.finish(None)

    async def _finding(self, key: str, event: events.Key | events.Paste) -> None:
        if key in STEPS:
            self.table.move(STEPS[key])
            self._show_listed_function()
        elif key in ("enter", "escape"):
            self._input.display = False
            self.set_focus(self.graph)
            if key == "escape":
                self._find("")
        elif await self._input.edit(event) and self._input.value != self.view.query:
            self._find(self._input.value)

    def _find(self, query: str) -> None:
        self.view.find(query)
        self.table.list_found()
        if self.view.query:
            self._show_listed_function()

    def _show_listed_function(self) -> None:
        if function := self.table.function:
            self.view.show_function(function.number)

    def _arrange(self) -> None:
        """The functions stand beside the graph, or below it where the terminal is narrow."""
        width, height = self.app.size
        beside = width >= _LEAST_WIDTH_BESIDE
        self._panes.styles.layout = "horizontal" if beside else "vertical"
        self.table.styles.width = min(72, max(44, width // 3)) if beside else "100%"
        self.table.styles.height = "100%" if beside else max(5, height // 3 - 1)
        self._about.styles.height = len(self._about_lines())

    def _follow(self) -> None:
        self.graph.follow()
        self.table.follow()
        self._about.show(self._about_lines())
        self.key_bar.update(_FIND_KEYS if self._input.display else self._keys)

    def _about_lines(self) -> list[Text]:
        graph, node, colours = self.view.graph, self.view.cursor, explorer_of(self).colours
        name = Text.assemble((printable(graph.name(node)), "bold"))
        callers = [printable(graph.name(caller)) for caller in graph.path(node)[-2:0:-1][:8]]
        name.append("".join(f" ← {caller}" for caller in callers), colours.faint)
        lines = [name, Text(graph.weights(node))]
        function = graph.function(node)
        if graph.compares and function:
            style = {"slower": colours.bad, "faster": colours.good}.get(function.verdict, colours.faint)
            lines.append(Text.assemble("self in all its frames ", (graph.change(function), style)))
        elif graph.compares:
            lines.append(Text())
        notes = self.content.messages
        if graph.lacks_noise:
            notes = [f"{UNKNOWN_NOISE} r profiles both.", *notes]
        if notes:
            more = f"{len(notes)} notes (i): " if len(notes) > 1 else ""
            lines.append(Text(printable(more + notes[0]), colours.warning))
        return lines
