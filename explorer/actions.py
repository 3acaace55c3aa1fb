"""Every action, declared once. Keys, footer, help and palette all come from this list."""

from typing import Literal, NamedTuple, TypeAlias

from textual import events

from perfx.render.plots.registry import KINDS

Pane: TypeAlias = Literal["table", "experiments", "jobs", "anywhere"]


_FAR = 2**40
"""A step that reaches the end of any list."""


class Action(NamedTuple):
    keys: str
    """The keys, separated by spaces. An action that has none is in the palette only."""
    about: str
    handler: str
    """`module:function` in `perfx.explorer.handlers`, which is imported at first use."""
    arguments: tuple[object, ...] = ()
    footer: str = ""
    pane: Pane = "table"
    listed: bool = True
    """Whether help and palette show it."""


def _steps(pane: Pane, handler: str) -> list[Action]:
    steps: dict[str, int | str] = {
        "down j": 1,
        "up k": -1,
        "pagedown ctrl+f": "+page",
        "pageup ctrl+b": "-page",
        "home ctrl+home": -_FAR,
        "end ctrl+end": _FAR,
    }
    return [Action(keys, "", handler, (step,), pane=pane, listed=False) for keys, step in steps.items()]


SECTIONS: dict[str, list[Action]] = {
    "Run": [
        Action("r", "Rerun the selection, or this row, here", "running:rerun", footer="rerun"),
        Action(
            "R", "Rerun on another host, or with a number of samples", "running:rerun", (True,), footer="ssh"
        ),
        Action("", "Rerun as recorded, whatever is on disk", "running:rerun", (False, True)),
        Action(
            "c",
            "Compare two selected points, or this row with what its change is against",
            "comparing:compare",
            footer="compare",
        ),
        Action(
            "C",
            "Compare experiments, hosts, versions or a parameter's values",
            "comparing:compare_experiments",
        ),
        Action("E", "Edit this point's parameters and run the variant", "running:run_variant"),
        Action(
            "N",
            "New experiment: type commands and parameters, and save a recipe",
            "authoring:new_experiment",
            footer="new",
            pane="anywhere",
        ),
        Action("A ctrl+e", "Alter the recipe in $EDITOR; r then gives the verdict", "authoring:edit_recipe"),
        Action("", "Run a recipe", "running:run_recipe", pane="anywhere"),
        Action("", "Bench commands", "running:bench", pane="anywhere"),
        Action(
            "",
            "Bench suites: compare each benchmark of their harnesses",
            "running:bench",
            ("auto",),
            pane="anywhere",
        ),
        Action("", "Bench a command against a git revision", "revisions:bench_against", pane="anywhere"),
        Action("", "Run a recipe against a git revision", "revisions:run_against", pane="anywhere"),
        Action("", "Run a recipe over a range of commits", "revisions:run_range", pane="anywhere"),
        Action("", "Bisect this point between two revisions", "revisions:bisect"),
        Action("", "Attach a recipe to this experiment", "running:attach_recipe"),
        Action(
            "T", "Tune: search a recipe's parameters, or a C program's flags", "tuning:tune", pane="anywhere"
        ),
        Action("", "Reduce this point's flags to those that matter", "tuning:reduce"),
        Action("", "Replay a search on these recorded rows", "tuning:replay"),
        Action("H", "Hosts: add, group, check, clean", "hosts:manage", pane="anywhere"),
        Action(
            "",
            "Doctor: what this machine can measure, and what makes it noisy",
            "hosts:examine",
            pane="anywhere",
        ),
        Action("", "Jobs with Slurm: collect, see the queue, cancel", "hosts:slurm_jobs", pane="anywhere"),
        Action("K", "Cancel the running job", "jobs:cancel_running", pane="anywhere"),
        Action("J", "Go to the jobs", "jobs:focus", pane="anywhere"),
    ],
    "Rows": [
        *_steps("table", "moving:by_rows"),
        Action("right l", "", "moving:by_columns", (1,), listed=False),
        Action("left h", "", "moving:by_columns", (-1,), listed=False),
        Action("0 ^", "", "moving:by_columns", (-_FAR,), listed=False),
        Action("$", "", "moving:by_columns", (_FAR,), listed=False),
        Action("enter", "Open the point or group", "moving:open_row", footer="details"),
        Action("escape", "Back: leave the group, then clear the selection, then the filter", "moving:back"),
        Action("/", "Filter by words as you type, or by an expression", "rows:edit_filter", footer="filter"),
        Action("f", "Filter to the cursor's value", "rows:filter_to_value"),
        Action("F", "Keep only the frontier of two or more objectives, or stop", "rows:toggle_frontier"),
        Action("s", "Sort by this column; again reverses", "rows:sort", footer="sort"),
        Action("S", "Then sort by this column too", "rows:sort", (True,)),
        Action("g", "Group by this column; again ungroups", "rows:group", footer="group"),
        Action("G", "Pivot: this column down, another across", "rows:pivot"),
        Action("@", "Show a row for each version, or only the newest", "columns:toggle_versions"),
        Action("u", "Go to a UID", "moving:go_to_uid", pane="anywhere"),
    ],
    "Columns": [
        Action("d", "Pick and order dimensions", "columns:pick", footer="dimensions"),
        Action("m", "Switch statistic: median, mean, min", "columns:next_statistic"),
        Action("<", "Move this column left", "columns:move", (-1,)),
        Action(">", "Move this column right", "columns:move", (1,)),
        Action("-", "Hide this column", "columns:hide"),
        Action("=", "Add a derived column", "columns:derive"),
        Action("b", "Make this row the baseline, or stop", "columns:toggle_baseline"),
        Action("v", "Views: open, save or delete one", "views:choose"),
    ],
    "Selection": [
        Action(
            "space",
            "Select this row, or unselect it, and go to the next",
            "selecting:toggle",
            footer="select",
        ),
        Action("V", "Start or end a range; after space, select from that row to here", "selecting:to_here"),
        Action("shift+down", "", "selecting:extend", (1,), listed=False),
        Action("shift+up", "", "selecting:extend", (-1,), listed=False),
        Action("a", "Select all that match the filter", "selecting:matching"),
        Action("!", "Select all noisy", "selecting:noisy"),
        Action("#", "Select all failed", "selecting:failed"),
        Action("*", "Select the frontier", "selecting:on_frontier"),
        Action("y", "Copy the UID", "selecting:copy_uid"),
        Action("Y", "Copy the command that reproduces it", "selecting:copy_command"),
        Action("t", "Tag the selection, or this point", "selecting:tag"),
        Action("n", "Annotate this point", "selecting:annotate"),
        Action("D", "Exclude this row's run, or the selection's, or include them again", "undoing:exclude"),
    ],
    "Plots": [
        Action("p", "Next plot", "plotting:step", (1,), footer="plot"),
        Action("P", "Previous plot", "plotting:step", (-1,)),
        Action("z", "Fill the screen with the plot, or stop", "plotting:zoom"),
        Action("x", "Choose the dimension across", "plotting:choose_axis", ("x",)),
        Action("X", "Choose the dimension up, or the metric", "plotting:choose_axis", ("y",)),
        Action("L", "Switch logarithmic axes", "plotting:next_log"),
        Action("ctrl+n", "Next plot in the second pane", "plotting:step_second"),
        Action("ctrl+x", "Colour the scatter by a dimension", "plotting:choose_axis", ("color",)),
        Action(
            ".",
            "Go to the next point of the plot: along its frontier, line, cells or bars",
            "plotting:walk",
            (1,),
        ),
        Action(",", "Go to the previous point of the plot", "plotting:walk", (-1,)),
        Action("", "Save the plot as SVG", "plotting:save"),
        *(
            Action("", f"Plot {k.title}: {k.about}", "plotting:show", (name,))
            for name, k in KINDS.items()
            if k.tab
        ),
    ],
    "Panes": [
        Action("+", "Make the table taller", "panes:resize_table", (1,)),
        Action("_", "Make the plots taller", "panes:resize_table", (-1,)),
        Action(")", "Widen the panes at the side", "panes:resize_side", (1,)),
        Action("(", "Narrow the panes at the side", "panes:resize_side", (-1,)),
        Action("1", "Show or hide the list of experiments", "panes:toggle", ("experiments",)),
        Action("2", "Show or hide the inspector", "panes:toggle", ("inspector",)),
        Action("3", "Show or hide the plots", "panes:toggle", ("plot",)),
        Action("4", "Show or hide the second plot", "panes:toggle", ("second-plot",)),
        Action("5", "Show or hide the main finding", "panes:toggle", ("finding",)),
        Action("", "Reset the panes to fit the terminal", "panes:reset"),
    ],
    "Answers": [
        Action(
            "w",
            "What matters: parameters, pairs and best values",
            "explaining:explain",
            footer="what matters",
        ),
        Action("%", "Describe each column: values, range and histogram", "experiments:profile_columns"),
        Action("W", "How it scales: speed-up, law and predictions", "scaling:scale"),
        Action("O", "Steps over the versions, by commit; b there bisects one", "history:overview"),
        Action(
            "Z", "Flame graph of this row, against any older version, or of two selected", "profiling:profile"
        ),
        Action("", "Flame graph of this row alone", "profiling:profile", (True,)),
        Action("", "Import folded stacks as this point's profile", "profiling:import_stacks"),
        Action("", "Exec: run a debugger or any tool in this point's built folder", "executing:execute"),
        Action("B", "Score the benchmark suite, or compare two systems", "scoring:score"),
        Action("M", "Model a metric from counters, on the selection or all rows", "modelling:train"),
        Action("", "Apply a saved model to these rows", "modelling:use"),
    ],
    "Experiments": [
        *_steps("experiments", "experiments:move"),
        Action("enter escape", "Go to the table", "general:focus_table", footer="table", pane="experiments"),
        Action("o", "Open an experiment", "experiments:choose", footer="open", pane="anywhere"),
        Action("]", "Next experiment", "experiments:move", (1,), pane="anywhere"),
        Action("[", "Previous experiment", "experiments:move", (-1,), pane="anywhere"),
        Action("I", "About this experiment: notes, credit, system", "experiments:about"),
        Action("i", "Import a file", "importing:import_file", footer="import", pane="anywhere"),
        Action("e", "Export the selection, or the experiment", "exporting:export", footer="export"),
        Action("", "Edit this experiment's notes", "experiments:describe"),
        Action("", "Merge another experiment into this one", "experiments:merge"),
        Action("", "Rename this experiment", "experiments:rename"),
        Action("", "Delete this experiment", "experiments:delete"),
        Action("U", "Undo a deletion, replacement, merge or exclusion", "undoing:undo", pane="anywhere"),
        Action(
            "", "Purge: delete for good all that was deleted or replaced", "undoing:purge", pane="anywhere"
        ),
        Action("", "Add the sample experiments", "experiments:add_samples", pane="anywhere"),
    ],
    "Jobs": [
        *_steps("jobs", "jobs:move"),
        Action("enter", "Show the job's answer and output", "jobs:output", footer="output", pane="jobs"),
        Action(
            "x delete", "Cancel the job, or clear a finished one", "jobs:cancel", footer="cancel", pane="jobs"
        ),
        Action("r", "Retry the job", "jobs:retry", footer="retry", pane="jobs"),
        Action("escape", "Go to the table", "general:focus_table", footer="table", pane="jobs"),
    ],
    "General": [
        Action("tab", "Next pane", "general:next_pane", pane="anywhere"),
        Action("shift+tab", "", "general:next_pane", (-1,), pane="anywhere", listed=False),
        Action(": ctrl+p", "Find any action by name", "general:palette", footer="actions", pane="anywhere"),
        Action("", "Change the theme, dark or light", "general:choose_theme", pane="anywhere"),
        Action("?", "Help", "general:show_help", footer="help", pane="anywhere"),
        Action("q ctrl+q ctrl+c", "Quit", "general:quit_app", footer="quit", pane="anywhere"),
    ],
}
ACTIONS = [action for section in SECTIONS.values() for action in section]
# A narrow footer keeps the first of these.
FOOTER_ORDER = (
    "?",
    "r",
    "R",
    "/",
    "s",
    "w",
    "p",
    ":",
    "o",
    "i",
    "e",
    "N",
    "c",
    "enter",
    "d",
    "space",
    "g",
    "q",
)


def applies(action: Action, pane: Pane) -> bool:
    """The table's actions work from the experiments pane too, unless that pane has the key."""
    return action.pane in (pane, "anywhere") or (action.pane, pane) == ("table", "experiments")


def find_action(key: str, pane: Pane) -> Action | None:
    found = [action for action in ACTIONS if key in action.keys.split() and applies(action, pane)]
    return min(found, key=lambda action: action.pane != pane, default=None)


def footer_keys(pane: Pane) -> list[tuple[str, str]]:
    """The footer's keys with their labels, the most needed first."""
    keys = {
        action.keys.split()[0]: action for action in ACTIONS if action.footer and action.pane == "anywhere"
    }
    own = {action.keys.split()[0]: action for action in ACTIONS if action.footer and action.pane == pane}
    order = [*FOOTER_ORDER, *keys] if pane == "table" else ["?", *own, *FOOTER_ORDER, *keys]
    return [(key, (keys | own)[key].footer) for key in dict.fromkeys(order) if key in keys | own]


def key_name(event: events.Key) -> str:
    """A printable key goes by its character, as the list of actions writes it."""
    character = event.character or (event.key if len(event.key) == 1 else "")
    return character if character.isprintable() and character.strip() else event.key
