import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


@click.command("jobs")
@click.option("--wait", is_flag=True, help="Return only when every job is collected.")
@click.option("--cancel", metavar="JOB", help="Stop it with scancel, and keep its finished samples.")
@click.option("--forget", metavar="JOB", help="Give up on it without reaching its cluster.")
@json_option
@store_option
def command(wait: bool, cancel: str | None, forget: str | None, as_json: bool) -> None:
    """Collect the results of Slurm jobs, and show the state of the rest.

    \b
    Examples:
      perfx run recipe.toml --on slurm@login --detach
      perfx jobs
      perfx jobs --cancel 3fa2
    """
    from perfx.operations.jobs import list_jobs

    print_answer(list_jobs(open_store(), wait=wait, cancel=cancel or "", forget=forget or ""), as_json)
