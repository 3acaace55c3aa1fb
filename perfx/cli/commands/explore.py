import codecs
import gc
import sys

import click

from perfx.cli.options import complete_experiment, open_store, store_option
from perfx.cli.reading import reading_progress
from perfx.core.errors import PerfxError


@click.command("explore")
@click.argument("target", default="", metavar="[EXPERIMENT|FILE]", shell_complete=complete_experiment)
@store_option
def command(target: str) -> None:
    """Open the explorer: on an experiment, on a file, or where it was left.

    A file is imported first. With no argument, a new store gets the samples.

    \b
    Examples:
      perfx explore 7z-flags
      perfx explore results.csv
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise PerfxError("The explorer needs a terminal. In a script, use `perfx table` or `perfx import`.")
    if codecs.lookup(sys.stdout.encoding).name != "utf-8":
        raise PerfxError(
            f"The explorer needs a UTF-8 terminal, and this one is set to {sys.stdout.encoding}. "
            "If it can show UTF-8, set LC_ALL=C.UTF-8. Otherwise use `perfx table`."
        )
    gc.disable()  # Starting up makes many objects and no garbage. The explorer turns it on again.
    from perfx.explorer.launch import explore
    from perfx.operations.explore import prepare_to_explore

    store = open_store()
    with reading_progress() as progress:
        name, messages = prepare_to_explore(store, target, progress)
    sys.exit(explore(store, name, messages))
