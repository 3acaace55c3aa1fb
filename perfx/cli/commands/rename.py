import click

from perfx.cli.answering import print_answer
from perfx.cli.options import experiment_argument, open_store, store_option


@click.command("rename")
@experiment_argument
@click.argument("new_name")
@store_option
def command(experiment: str, new_name: str) -> None:
    """Rename an experiment. Its UIDs stay as they are.

    \b
    Example:
      perfx rename sgemm_product sgemm
    """
    from perfx.operations.experiments import rename_experiment

    print_answer(rename_experiment(open_store(), experiment, new_name))
