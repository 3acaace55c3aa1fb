from typing import Any

import click

from perfx.cli import measuring
from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import print_json, say


@click.command("compare")
@click.argument("baseline")
@click.argument("candidate", required=False)
@click.option("--metric", default="", help="Default: time, or the main metric.")
@measuring.tolerance_option
@measuring.gate_option
@click.option("--format", "style", type=click.Choice(["text", "markdown", "json"]), default="text")
@json_option
@click.option("--remeasure", is_flag=True, help="First measure both sides again, interleaved.")
@click.option("-r", "--runs", type=measuring.COUNT, help="With --remeasure: exactly this many samples.")
@click.option("--on", default="local", metavar="HOST", help="With --remeasure: where.")
@measuring.trust_option
@store_option
def command(
    baseline: str, candidate: str | None, limit: float | None, style: str, as_json: bool, **given: Any
) -> None:
    """Compare two points or experiments: ratio, 95% interval and verdict.

    Add @HOST or @RUN to a side to choose among its runs. One point alone means its last two runs.

    \b
    Examples:
      perfx compare 7113588d 01350134
      perfx compare main branch --fail-if-slower 3% --format markdown
      perfx compare compress@laptop compress@pi4
      perfx compare old new --remeasure
    """
    from perfx.cli.results import print_comparison, trips
    from perfx.measuring.plan import Options
    from perfx.operations.compare import compare, compare_remeasured, plan_remeasure
    from perfx.render.comparison_text import comparison_markdown
    from perfx.stats.comparison import NOT_INTERLEAVED

    store = open_store()
    report = compare(store, baseline, candidate, metric=given["metric"], tolerance=given["tolerance"])
    if given["remeasure"]:
        plan = plan_remeasure(store, report, Options(on=(given["on"],), runs=given["runs"]))
        report = compare_remeasured(store, report, measuring.carry_out(store, plan, trust=given["trust"]))
    if as_json or style == "json":
        print_json(report.as_json())
    elif style == "markdown":
        click.echo(comparison_markdown(report))
    else:
        print_comparison(report)
    points = set(report.points)
    runnable = len(points) > len(report.comparisons) and all(map(store.recipe, {name for name, _ in points}))
    if NOT_INTERLEAVED in report.caveats and runnable and not given["remeasure"]:
        say("--remeasure measures both sides again, interleaved.")
    raise click.exceptions.Exit(int(trips(report, limit)))
