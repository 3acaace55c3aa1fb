"""The options that choose rows and columns."""

from typing import TYPE_CHECKING

import click

from perfx.cli.options import stacked
from perfx.core.text import split_names

if TYPE_CHECKING:
    from perfx.core.experiment import Statistic
    from perfx.operations.views import ViewOptions

where_option = click.option(
    "--where", metavar="FILTER", help="Keep matching rows: 'SA == 1 and time < 20ms'."
)
derive_option = click.option(
    "--derive", metavar="NAME=EXPRESSION", multiple=True, help="Add a computed column."
)
stat_option = click.option("--stat", type=click.Choice(["median", "mean", "min"]), help="Default: median.")
_OPTIONS = [
    click.option("--view", "view_name", metavar="NAME", help="Start from a saved view."),
    click.option("--columns", metavar="A,B", help="The columns, in order."),
    where_option,
    click.option("--sort", metavar="[-]A,B", help="Sort by these columns; - is descending."),
    stat_option,
    click.option("--group-by", metavar="A,B", help="A row per combination of these columns."),
    click.option("--pivot", metavar="A", help="With --group-by: a column per value of this dimension."),
    derive_option,
    click.option("--baseline", metavar="UID", help="Add each metric's change against this point."),
    click.option("--pareto", metavar="A,B", help="Keep the frontier. A:max or A:min sets a direction."),
    click.option("--all-versions", is_flag=True, help="A row for each version of a point."),
]
view_options = stacked(_OPTIONS)
"""The command passes these on, as keywords, to `typed_view_options`."""


def typed_view_options(
    *,
    view_name: str | None = None,
    columns: str | None = None,
    where: str | None = None,
    sort: str | None = None,
    stat: "Statistic | None" = None,
    group_by: str | None = None,
    pivot: str | None = None,
    derive: tuple[str, ...] = (),
    baseline: str | None = None,
    pareto: str | None = None,
    all_versions: bool = False,
    limit: int | None = None,
) -> "ViewOptions":
    """Whichever of these options a command has, as the operations take them."""
    definitions = (definition.partition("=") for definition in derive)
    return {
        "view": view_name or "",
        "columns": split_names(columns),
        "where": where or "",
        "sort": split_names(sort),
        "stat": stat,
        "group_by": split_names(group_by),
        "pivot": pivot or "",
        "derive": {name.strip(): expression.strip() for name, _, expression in definitions},
        "baseline": baseline or "",
        "pareto": split_names(pareto),
        "all_versions": all_versions,
        "limit": limit,
    }
