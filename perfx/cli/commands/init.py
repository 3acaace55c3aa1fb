from pathlib import Path

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import open_store, store_option


@click.command("init")
@click.argument("path", type=click.Path(path_type=Path), default="recipe.toml")
@click.option("--from", "uid", metavar="UID", help="Fill in this point's parameters.")
@store_option
def command(path: Path, uid: str | None) -> None:
    """Write a commented recipe to start from.

    \b
    Examples:
      perfx init
      perfx init sgemm.toml --from sgemm:4be1
    """
    from perfx.operations.recipes import write_recipe

    print_answer(write_recipe(open_store(), path, like=uid or ""))
