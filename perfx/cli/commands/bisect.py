from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import format_option, json_option, open_store, store_option
from perfx.cli.whole_number import WholeNumber


@click.command("bisect")
@click.argument("target", metavar="RECIPE|UID")
@click.argument("good")
@click.argument("bad")
@click.option("--metric", default="", help="What changed. Default: time.")
@click.option(
    "--set", "values", multiple=True, metavar="NAME=A", help="Choose a point, or replace a setting."
)
@measuring.tolerance_option
@click.option(
    "-M",
    "--max-runs",
    "-r",
    "--runs",
    "max_runs",
    type=measuring.COUNT,
    help="At most this many rounds to settle one question.",
)
@click.option("--max-time", "max_seconds", type=measuring.time, help="Or this long a commit. Default: 10 s.")
@click.option("-w", "--warmup", type=WholeNumber(0), help="Executions before each group of samples.")
@click.option("--timeout", type=measuring.time, help="Skip a commit whose execution takes longer.")
@click.option("--on", multiple=True, metavar="HOST", help="local, user@host, a saved host, or slurm.")
@measuring.seed_option
@click.option("--fresh", is_flag=True, help="Reuse no build, and resume no bisection.")
@measuring.no_lock_option
@click.option("-e", "--experiment", default="", help="Where the runs are kept. Default: NAME-bisect.")
@measuring.trust_option
@measuring.dry_run_option
@format_option
@json_option
@store_option
def command(
    target: str,
    good: str,
    bad: str,
    metric: str,
    values: tuple[str, ...],
    tolerance: float,
    experiment: str,
    trust: bool,
    dry_run: bool,
    style: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the commit between two git revisions that changed a time, or another metric.

    GOOD is the older one. Your checkout is not touched, and an interrupted search resumes.

    \b
    Examples:
      perfx bisect recipe.toml v1.0 main
      perfx bisect 3fa2 HEAD~40 HEAD --metric max_rss
    """
    from perfx.operations.bisect import bisect

    store = open_store()
    job = bisect(
        store,
        target,
        good,
        bad,
        measuring.options_from(**given),
        metric=metric,
        tolerance=tolerance,
        values=measuring.assignments(values),
        experiment=experiment,
    )
    answer = measuring.run_job(store, job, trust=trust, dry_run=dry_run)
    print_answer(answer, as_json, style)
