import click

from perfx.cli.answering import print_answer
from perfx.cli.options import complete_experiment, open_store, show_activity, store_option
from perfx.cli.output import can_prompt
from perfx.core.errors import PerfxError


@click.command("delete")
@click.argument("experiments", nargs=-1, shell_complete=complete_experiment)
@click.option("--purge", is_flag=True, help="Delete for good, and shrink the store's file.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@store_option
def command(experiments: tuple[str, ...], purge: bool, yes: bool) -> None:
    """Delete experiments with all their runs, after asking. `perfx undo` brings them back for 30 days.

    \b
    Examples:
      perfx delete old
      perfx delete old --purge    for good, with any earlier `old` that was deleted or replaced
      perfx delete --purge        for good, all that was deleted or replaced
    """
    from perfx.operations.experiments import delete_experiments, describe_deletion

    store = open_store()
    if not yes and (listed := describe_deletion(store, experiments, purge=purge)):
        if not can_prompt():
            raise PerfxError(f"That deletes {listed}, and there is no terminal to ask. Add --yes.")
        warning = " This cannot be undone." if purge else ""
        click.confirm(f"Delete {listed}?{warning}", abort=True, err=True)
        show_activity()
    print_answer(delete_experiments(store, experiments, purge=purge))
