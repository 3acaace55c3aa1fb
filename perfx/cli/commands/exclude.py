import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option


@click.command("exclude")
@click.argument("targets", metavar="UID[@RUN]...", nargs=-1, required=True)
@click.option("--include", is_flag=True, help="Let them count again.")
@json_option
@store_option
def command(targets: tuple[str, ...], include: bool, as_json: bool) -> None:
    """Leave runs out of every figure. They stay in the store, and `perfx show` lists them with their ids.

    \b
    Examples:
      perfx exclude 7113588d@9c01        one run
      perfx exclude 7113588d@laptop      the point's runs on a host, or of a version
      perfx exclude 7113588d             all the runs that the point has now
      perfx exclude 7113588d --include   let them count again
    """
    from perfx.operations.exclude import exclude

    print_answer(exclude(open_store(), targets, include=include), as_json)
