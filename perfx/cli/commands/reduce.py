import click

from perfx.cli import measuring
from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import print_json, say


@click.command("reduce")
@click.argument("uid")
@click.option("--base", metavar="FLAGS", help="Flags that stay. Default: the search's base, or the -O level.")
@click.option("--objective", "--metric", "metric", default="time", help="What the gain is in. Default: time.")
@click.option("-r", "--runs", type=measuring.COUNT, help="Samples a side. Default: 10 or more.")
@click.option("--on", default="local", metavar="HOST", help="Where to measure.")
@measuring.trust_option
@json_option
@store_option
def command(
    uid: str, base: str | None, metric: str, runs: int | None, on: str, trust: bool, as_json: bool
) -> None:
    """Cut a point's flags to the fewest that keep its gain, and say what each is worth.

    \b
    Examples:
      perfx reduce 3fa2c1
      perfx reduce prog-flags:3fa2c1 --base=-O2 --objective binary_size
    """
    from perfx.cli.results import INTERRUPTED
    from perfx.measuring.plan import Options
    from perfx.measuring.tuning.reduce import ReduceJob, plan_reduction
    from perfx.measuring.tuning.summary import reduced_text
    from perfx.storage.address import locate

    store = open_store()
    plan = plan_reduction(store, locate(store, uid), Options(on=(on,), runs=runs), base=base, metric=metric)
    measuring.seek_consent(store, plan, trust=trust)
    job = ReduceJob(store.path, plan)
    with measuring.showing_progress(job):
        reduced = job.run()
    for note in reduced.notes:
        say(note)
    if reduced.cancelled:
        say("Interrupted. The finished samples are kept.")
        raise click.exceptions.Exit(INTERRUPTED)
    if as_json:
        print_json(reduced.as_json())
    elif reduced.row:
        click.echo(reduced_text(reduced))
    raise click.exceptions.Exit(int(not reduced.ok))
