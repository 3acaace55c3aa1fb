from typing import TYPE_CHECKING

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.view_options import stat_option

if TYPE_CHECKING:
    from perfx.core.experiment import Statistic


@click.command("show")
@click.argument("uid")
@json_option
@click.option("--features", "all_features", is_flag=True, help="List every feature of each run.")
@click.option("--all", "all_runs", is_flag=True, help="List every run, not only the latest 20.")
@stat_option
@store_option
def command(uid: str, as_json: bool, all_features: bool, all_runs: bool, stat: "Statistic | None") -> None:
    """Show a point and its runs, oldest first.

    UID may be a unique prefix, or EXPERIMENT:UID.

    \b
    Examples:
      perfx show 7113588d
      perfx show 7z-flags:7113588d --json
    """
    from perfx.operations.show import show_point

    answer = show_point(open_store(), uid, stat=stat or "median", features=all_features, all_runs=all_runs)
    print_answer(answer, as_json)
