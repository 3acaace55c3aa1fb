import click

from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import print_json, say
from perfx.core.text import counted, printable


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
    from perfx.measuring import detached

    store = open_store()
    if forget:
        detached.forget_job(store, detached.find_job(store, forget))
    results = [detached.cancel_job(store, detached.find_job(store, cancel))] if cancel else []
    results += detached.collect(store, wait=wait)
    if as_json:
        print_json(
            [
                {
                    "id": job.id,
                    "title": job.title,
                    "host": job.host.name,
                    "state": job.queue_state,
                    "finished": job.whole,
                    "collected": [{"uid": run.uid, "status": run.status} for run in runs],
                    "error": error or None,
                }
                for job, runs, error in results
            ]
        )
    for job, runs, error in results:
        if not as_json:
            click.echo(
                printable(f"{job.id[:8]}  {job.title}  {job.queue_state} · {counted(len(runs), 'new run')}")
            )
        for problem in filter(
            None,
            [error, *(f"{r.uid[:8]}: {r.status}: {r.details.message}" for r in runs if r.status != "ok")],
        ):
            say(problem)
    if not results:
        say("No job waits to be collected.")
    failed = any(
        error or any(run.status not in ("ok", "cancelled") for run in runs) for _, runs, error in results
    )
    raise click.exceptions.Exit(int(failed))
