import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


@click.command("list")
@json_option
@store_option
def command(as_json: bool) -> None:
    """List the experiments in the store.

    \b
    Example:
      perfx list --json
    """
    from perfx.operations.listing import list_experiments

    print_answer(list_experiments(open_store()), as_json)
