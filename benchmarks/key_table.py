"""The keys that `benchmarks.keys` times: every action that measures nothing, and what follows in dialogs."""

from typing import Literal, NamedTuple

from perfx.explorer.actions import ACTIONS, Action


class Case(NamedTuple):
    name: str
    steps: tuple[str | Action, ...]
    """The last is timed. A step is an action, a key's name, or text to type after a quote."""
    column: Literal["parameter", "metric"] = "parameter"
    """The kind of column that the cursor starts in."""


_NOT_TIMED = ("jobs:", "general:quit_app", "hosts:examine", "experiments:add_samples", "undoing:exclude")
"""They need a job, end the explorer, measure the machine or change what later cases would see."""


def _action(words: str) -> Action:
    return next(action for action in ACTIONS if action.about.startswith(words))


def _case(name: str, steps: str, column: Literal["parameter", "metric"] = "parameter") -> Case:
    """In `steps`, an underscore stands for a space, and `:Words` is the action that begins so."""
    words = [step.replace("_", " ") for step in steps.split()]
    return Case(name, tuple(_action(w[1:]) if w[0] == ":" and w[1:] else w for w in words), column)


def _name(action: Action) -> str:
    key = action.keys.partition(" ")[0] or ":"
    return f"{key} {action.about[:40] or action.handler}"


_EACH_ACTION = [
    Case(_name(action), (action,))
    for action in ACTIONS
    if action.pane in ("table", "anywhere") and not action.handler.startswith(_NOT_TIMED)
]
_FOLLOWING = [
    _case("sort by the metric, in reverse", "s s", "metric"),
    _case("group by the metric", "g", "metric"),
    _case("open a group", "g enter"),
    _case("pivot", "G enter"),
    _case("filter: a letter", "/ 1"),
    _case("filter: apply an expression", "/ 'time_>_0.02 enter"),
    _case("filter: complete a name", "/ t tab"),
    _case("the frontier", "F enter"),
    _case("a derived column", "= 'time*2 enter"),
    _case("dimensions: a letter", "d t"),
    _case("details: next page", "enter tab"),
    _case("compare two points", "space space c"),
    _case("compare with the first choice", "C enter"),
    _case("a range to the end", "V end"),
    _case("tag all: the prompt", "a t"),
    _case("open: a letter", "o s"),
    _case("open another experiment", "o 'second enter"),
    _case("actions: a letter", ": s"),
    _case("go to a UID that is not there", "u 'fffffffffff enter"),
    _case("another theme", ":Change_the_theme down enter"),
    _case("import: the preview", "i 'few.csv enter"),
]
_WRITING = [
    _case("tag a point", "t 'keep enter"),
    _case("save a view", "v 'Save enter 'mine enter"),
    _case("D exclude a run", "D"),
    _case("undo it", "U enter"),
    _case("import: store", "i 'few.csv enter enter"),
    _case("rename", ":Rename x enter"),
    _case("delete", ":Delete_this y"),
]
CASES = [*_EACH_ACTION, *_FOLLOWING, *_WRITING]
