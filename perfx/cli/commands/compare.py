from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.answering import print_answer
from perfx.cli.options import format_option, json_option, open_store, store_option


@click.command("compare")
@click.argument("baseline")
@click.argument("candidate", required=False)
@click.option("--by", default="", metavar="PARAMETER", help="Compare each of its values with the first.")
@click.option("--where", default="", metavar="FILTER", help="Only the matching points of experiments.")
@click.option("--metric", default="", help="Default: time, or the main metric.")
@click.option("--better", type=click.Choice(["lower", "higher"]), help="Which way the metric is better.")
@measuring.tolerance_option
@measuring.gate_option
@format_option
@json_option
@click.option("--remeasure", is_flag=True, help="First measure both sides again, interleaved.")
@click.option("-r", "--runs", type=measuring.COUNT, help="With --remeasure: exactly this many samples.")
@click.option("--on", default="local", metavar="HOST", help="With --remeasure: where.")
@measuring.trust_option
@store_option
def command(baseline: str, candidate: str | None, style: str, as_json: bool, **given: Any) -> None:
    """Compare points, versions, hosts or experiments: ratio, 95% interval and verdict.

    Add @HOST, @VERSION or @RUN to a side to choose among its runs. One side alone is compared with
    its version before, or else, for a point, with its previous run.

    \b
    Examples:
      perfx compare 7113588d 01350134
      perfx compare compress
      perfx compare compress --by threads
      perfx compare compress@laptop compress@pi4
      perfx compare main branch --fail-if-slower 3% --format markdown
      perfx compare old new --remeasure
    """
    from perfx.operations.compare import CompareOptions, compare

    options = CompareOptions(
        baseline,
        candidate,
        given["by"],
        given["where"],
        given["metric"],
        given["tolerance"],
        given["limit"],
        given["better"],
    )
    store = open_store()
    compared = compare(store, options)
    if given["remeasure"]:
        from perfx.operations.job import Options
        from perfx.operations.remeasure import remeasure

        job = remeasure(store, compared, Options(on=(given["on"],), runs=given["runs"]))
        print_answer(measuring.run_job(store, job, trust=given["trust"]), as_json, style)
    else:
        print_answer(compared, as_json, style)
