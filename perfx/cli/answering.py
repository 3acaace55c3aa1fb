"""What the commands that analyse an experiment share."""

import shutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from perfx.cli.options import json_option, store_option
from perfx.cli.output import print_json
from perfx.cli.view_options import stat_option, view_from, where_option

if TYPE_CHECKING:
    from perfx.render.document import Answer
    from perfx.storage.store import Store
    from perfx.tables.sheet import Sheet

_Command = TypeVar("_Command", bound=Callable[..., None])
_OPTIONS = [
    where_option,
    click.option("--view", "view_name", metavar="NAME", help="Take the rows of a saved view."),
    click.option("--derive", metavar="NAME=EXPRESSION", multiple=True, help="Add a computed column."),
    stat_option,
    json_option,
    store_option,
]


def analysis_options(command: _Command) -> _Command:
    """The command takes `as_json`, and passes the others on to `chosen_sheet`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def chosen_sheet(store: "Store", experiment: str, **options: Any) -> "Sheet":
    from perfx.tables.loading import open_sheet

    return open_sheet(store, experiment, view_from(store.experiment(experiment), **options))


def print_answer(answer: "Answer", as_json: bool) -> None:
    if as_json:
        print_json(answer.data)
        return
    from rich.console import Console

    from perfx.core.text import printable
    from perfx.render.plots.terminal.draw import styled

    lines = answer.lines(max(40, shutil.get_terminal_size((110, 24)).columns))
    Console().print(styled([[(printable(answer.title), "plain")], [], *lines]), soft_wrap=True)
