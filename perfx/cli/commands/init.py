from pathlib import Path

import click

from perfx.cli.options import open_store, store_option
from perfx.cli.output import say
from perfx.core.errors import PerfxError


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
    from perfx.core.files import write_whole
    from perfx.operations.recipes import example_recipe, starter_recipe
    from perfx.storage.address import locate

    path = path / "recipe.toml" if path.is_dir() else path
    if path.exists():
        raise PerfxError(f"{path} exists already. Give another name: perfx init NAME.toml")
    if uid:
        store = open_store()
        address = locate(store, uid)
        text, then = starter_recipe(store, address), f"attach {address.experiment}"
    else:
        folder = path.resolve().parent.name
        text, then = example_recipe(folder if path.stem == "recipe" and folder else path.stem), "run"
    write_whole(path, text.encode())
    say(f"Wrote {path}. Edit it, then: perfx {then} {path}")
