"""The kinds of plot, in the order in which the explorer offers them."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from perfx.render.plots.figure import Figure
    from perfx.render.plots.request import Request


class Kind(NamedTuple):
    title: str
    function: str
    """The function is in `perfx.render.plots.kinds`, and is imported when the plot is first drawn."""
    about: str
    tab: bool = True
    """Whether the explorer has a tab for the plot. If not, it shows the plot within an analysis."""


KINDS = {
    "variance": Kind(
        "Variance", "variance:variance", "each point's samples and box, against the highlighted one"
    ),
    "scaling": Kind("Scaling", "scaling:scaling", "time and speed-up against a numeric dimension"),
    "scatter": Kind("Trade-off", "scatter:scatter", "any two dimensions, with the frontier"),
    "effects": Kind(
        "Effects", "effects:effects", "what matters: each parameter's share; with --x, its values"
    ),
    "histogram": Kind("Histogram", "samples:histogram", "of all points, and of one point's samples"),
    "order": Kind("Order", "samples:run_order", "one point's samples in run order"),
    "history": Kind("History", "history:history", "one point over its versions, with steps; or its runs"),
    "heatmap": Kind("Heat map", "heat_map:heat_map", "a metric over two parameters"),
    "search": Kind("Search", "search:best_so_far", "the best so far, as points were tried"),
    "law": Kind("Law", "laws:law", "one series, its fitted law and efficiency", tab=False),
    "model": Kind(
        "Model", "counter_model:model", "a saved counter model against the measurements", tab=False
    ),
    "ratios": Kind("Ratios", "ratios:ratios", "a suite's ratios, base and peak", tab=False),
}


def make_figure(kind: str, request: "Request") -> "Figure":
    """Raises `PerfxError`, with the reason, where the data cannot give this plot."""
    function: Callable[[Request], Figure] = resolve_name(f"perfx.render.plots.kinds.{KINDS[kind].function}")
    return function(request)
