import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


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
    from perfx.operations.tune import reduce

    store = open_store()
    job = reduce(store, uid, measuring.options_from((on,), runs=runs), base=base, metric=metric)
    print_answer(measuring.run_job(store, job, trust=trust), as_json)
