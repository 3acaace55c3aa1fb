from typing import Any

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import complete_experiment, open_store, store_option


@click.command("annotate")
@click.argument(
    "targets", metavar="EXPERIMENT|UID...", nargs=-1, required=True, shell_complete=complete_experiment
)
@click.option("--note", "--notes", metavar="TEXT", help="Replace the note. An empty one removes it.")
@click.option("--credit", metavar="TEXT", help="Replace an experiment's credit.")
@click.option("--tag", "tags", metavar="WORD", multiple=True, help="Add a tag to points.")
@click.option("--untag", metavar="WORD", multiple=True, help="Remove a tag from points.")
@store_option
def command(targets: tuple[str, ...], **changes: Any) -> None:
    """Set the notes of experiments, or the tags and notes of points. With no option, print them.

    \b
    Examples:
      perfx annotate compress --note 'Measured on battery.'
      perfx annotate 7113588d 01350134 --tag best
    """
    from perfx.operations.annotate import Changes, annotate

    print_answer(annotate(open_store(), targets, Changes(**changes)))
