import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


@click.command("undo")
@click.argument("step", type=int, required=False)
@click.option("--list", "listing", is_flag=True, help="Show what can be undone, and change nothing.")
@json_option
@store_option
def command(step: int | None, listing: bool, as_json: bool) -> None:
    """Take back the last delete, import --replace, merge or exclude of the past 30 days.

    Whatever was measured since stays. Repeat it to go further back.

    \b
    Examples:
      perfx undo           take back the last step
      perfx undo --list    show the steps
      perfx undo 4         take back step 4 alone
    """
    from perfx.operations.undo import list_steps, undo

    store = open_store()
    print_answer(list_steps(store) if listing else undo(store, step), as_json)
