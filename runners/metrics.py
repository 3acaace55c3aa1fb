"""The dimensions of what the agent measures."""

from perfx.core.dimension import STANDARD_METRICS, Dimension
from perfx.core.direction import with_direction
from perfx.core.recipe import Recipe
from perfx.core.units import Unit, find_unit

BUILT_IN = STANDARD_METRICS | {
    dimension.name: dimension
    for dimension in (
        Dimension("wall_time", "metric", "s", "lower"),
        Dimension("gpu_power", "metric", "W", "lower"),
        Dimension("loops", "counter", note="Times, energy and counts are per loop."),
        Dimension("cpu_wait", "counter", "s", note="The part of the time that it waited for a core."),
        Dimension("page_faults", "counter"),
        Dimension("major_faults", "counter"),
    )
}


def printed_unit(recipe: Recipe, name: str) -> Unit:
    """The unit in which the program prints one of the recipe's metrics."""
    written = recipe.metrics[name].unit or (BUILT_IN[name].unit if name in BUILT_IN else "")
    return find_unit(written) or Unit(written)


def printed_dimension(recipe: Recipe, name: str) -> Dimension:
    unit = printed_unit(recipe, name).base
    metric = recipe.metrics[name]
    if metric.counter:
        return Dimension(name, "counter", unit, metric.better)
    return with_direction(Dimension(name, "metric", unit, metric.better))


def measured_dimension(name: str) -> Dimension:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name.startswith(("energy_", "power_")):
        whole = BUILT_IN[name.partition("_")[0]]
        return Dimension(name, "metric", whole.unit, whole.better)
    return Dimension(name, "counter", "s" if name.endswith("_clock") else "")
