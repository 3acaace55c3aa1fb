import click

from perfx.cli.answering import print_answer
from perfx.cli.options import complete_experiment, open_store, store_option


@click.command("merge")
@click.argument("experiments", nargs=-1, required=True, shell_complete=complete_experiment)
@click.option("-e", "--experiment", "--into", "target", metavar="NAME", help="Default: the first one named.")
@store_option
def command(experiments: tuple[str, ...], target: str | None) -> None:
    """Copy the runs of some experiments into another. The copied ones stay as they are.

    Equal parameter values become one point. Runs from different environments keep rows of their own.

    \b
    Examples:
      perfx merge mine theirs            add theirs to mine
      perfx merge mine theirs -e both    put both into a new experiment
    """
    from perfx.operations.experiments import merge_experiments

    print_answer(merge_experiments(open_store(), experiments, target or ""))
