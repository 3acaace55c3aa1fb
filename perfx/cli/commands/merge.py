import click

from perfx.cli.options import complete_experiment, open_store, store_option
from perfx.cli.output import say
from perfx.core.errors import PerfxError
from perfx.core.text import counted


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
    from perfx.operations.manage import merge

    store = open_store()
    target = target or store.experiment(experiments[0]).name
    sources = [name for name in dict.fromkeys(experiments) if name != target]
    if not sources:
        raise PerfxError(f"Name another experiment to merge into {target}.")
    added = merge(store, sources, target)
    say(f"{target} gained {counted(added.new_runs, 'run')}, and has {counted(added.points, 'point')}.")
