import shutil
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from perfx.cli.options import experiment_argument, open_store, store_option
from perfx.cli.view_options import typed_view_options, view_options
from perfx.cli.whole_number import WholeNumber
from perfx.core.text import printable
from perfx.render.plots.registry import KINDS

_KINDS = "\b\nKinds:\n" + "\n".join(f"  {name:10} {kind.about}" for name, kind in KINDS.items())


@click.command("plot", epilog=_KINDS)
@experiment_argument
@click.argument(
    "kind", type=click.Choice(list(KINDS), case_sensitive=False), required=False, metavar="[KIND]"
)
@click.option("--x", default="", metavar="DIM", help="The dimension across.")
@click.option("--y", "--metric", default="", metavar="DIM", help="The dimension up, or the metric to draw.")
@click.option("--color", "--colour", default="", metavar="DIM", help="The dimension that colours a scatter.")
@click.option("--title", default="", help="Default: the experiment, the kind and the number of points.")
@click.option("--x-label", default="", help="Names the axis across. The unit is added.")
@click.option("--y-label", default="", help="Names the axis up.")
@click.option("--log-x/--linear-x", default=None, help="Default: logarithmic where the range is wide.")
@click.option("--log-y/--linear-y", default=None, help="The same, for the axis up.")
@click.option(
    "--uid", default="", help="The point to highlight, or to draw in a plot of one point. Default: the first."
)
@view_options
@click.option("--limit", type=WholeNumber(1, 2000), default=40, show_default=True, help="Rows of a box plot.")
@click.option("--width", type=WholeNumber(30, 1000), help="In columns. Default: the terminal's.")
@click.option("--height", type=WholeNumber(6, 500), default=22, show_default=True, help="In lines.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Save as FILE.svg.")
@store_option
def command(
    experiment: str,
    kind: str | None,
    width: int | None,
    height: int,
    output: Path | None,
    **given: Any,
) -> None:
    """Draw a plot of an experiment.

    Without KIND, it is the one that --view has, or else variance.

    \b
    Examples:
      perfx plot 7z-flags variance
      perfx plot ftla-mira scaling --x processors
      perfx plot 7z-flags scatter --x binary_size -o trade-off.svg
      perfx plot compress scatter --color threads --title "Size against time"
    """
    from perfx.operations.plot import PlotOptions, plot

    names = [field.name for field in fields(PlotOptions) if field.name != "kind"]
    options = PlotOptions(kind=kind or "", **{name: given.pop(name) for name in names})
    drawn = plot(open_store(), experiment, options, typed_view_options(**given))
    if output:
        drawn.save(output)
        return
    from rich.console import Console

    from perfx.render.plots.terminal.draw import draw, styled

    width = width or max(30, shutil.get_terminal_size().columns)
    Console(width=width).print(
        styled([[(printable(drawn.title), "strong")], *draw(drawn.figure, width, height)])
    )
