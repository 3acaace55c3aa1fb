import click

from perfx.cli.answering import print_answer
from perfx.cli.options import complete_experiment, open_store, store_option
from perfx.cli.output import can_prompt
from perfx.core.errors import PerfxError


@click.command("delete")
@click.argument("experiments", nargs=-1, required=True, shell_complete=complete_experiment)
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@store_option
def command(experiments: tuple[str, ...], yes: bool) -> None:
    """Delete experiments with all their runs, after asking.

    \b
    Example:
      perfx export old -o old.json.gz && perfx delete old
    """
    from perfx.operations.experiments import delete_experiments, describe_deletion

    store = open_store()
    if not yes:
        listed = describe_deletion(store, experiments)
        if not can_prompt():
            raise PerfxError(
                f"Deleting {listed} cannot be undone, and there is no terminal to ask. Add --yes."
            )
        click.confirm(f"Delete {listed}? This cannot be undone.", abort=True, err=True)
    print_answer(delete_experiments(store, experiments))
