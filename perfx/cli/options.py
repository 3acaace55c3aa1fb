"""Options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perfx.cli import status_line

if TYPE_CHECKING:
    from perfx.storage.store import Store

_Decorator = Callable[[Any], Any]
_ACTIVITIES = {
    "compare": "Comparing",
    "delete": "Deleting",
    "describe": "Profiling the columns",
    "check": "Reaching the hosts",
    "clean": "Cleaning the hosts",
    "doctor": "Examining this machine",
    "exclude": "Marking the runs",
    "exec": "Building",
    "explain": "Working out the effects",
    "export": "Exporting",
    "history": "Looking for steps",
    "jobs": "Waiting for Slurm",
    "merge": "Merging",
    "model": "Modelling",
    "plot": "Drawing",
    "report": "Writing the report",
    "samples": "Adding the samples",
    "scale": "Fitting laws",
    "score": "Scoring",
    "table": "Making the table",
    "tune": "Searching",
    "undo": "Undoing",
}
"""What the status line says of each command. The others read the store, until they have more to say."""


def _remember_store(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta["store"] = path


store_option = click.option(
    "--store",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_remember_store,
    expose_value=False,
    is_eager=True,
    help="The store's file. Default: $PERFX_STORE, or one in your data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="Markdown suits a pull request.",
)
output_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.",
)


def open_store() -> "Store":
    """The store that `--store` chose, before or after the command's name. It closes with the command.

    A command's work begins here, and so does its status line.
    """
    from perfx.storage.store import Store

    context = click.get_current_context()
    if context.command.name != "explore":  # The explorer takes the whole terminal.
        show_activity()
    return context.with_resource(Store(context.meta.get("store")))


def show_activity() -> None:
    """Say what the command is doing, if it takes long. That lasts until it prints anything."""
    context = click.get_current_context()
    activity = _ACTIVITIES.get(context.command.name or "", "Reading the store")
    context.call_on_close(status_line.end)
    status_line.show_with_time(lambda: activity)


def complete_experiment(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    with context:
        return [name for name in open_store().names() if name.startswith(start)]


experiment_argument = click.argument("experiment", shell_complete=complete_experiment)


def stacked(options: Sequence[_Decorator]) -> _Decorator:
    """Return one decorator that adds all these options, in this order."""

    def add_all(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add_all
