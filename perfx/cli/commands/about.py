import click

from perfx.cli.answering import print_answer
from perfx.cli.options import experiment_argument, json_option, open_store, store_option


@click.command("about")
@experiment_argument
@json_option
@store_option
def command(experiment: str, as_json: bool) -> None:
    """Show an experiment's notes and credit, and the systems that it was measured on.

    \b
    Examples:
      perfx about spec-k20m
      perfx about compress@pi4 --json
    """
    from perfx.operations.about import about
    from perfx.operations.selection import Selection

    print_answer(about(open_store(), Selection(experiment)), as_json)
