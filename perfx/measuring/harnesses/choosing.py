"""Choosing one of a suite's benchmarks, for a search or a bisection to follow."""

from collections.abc import Mapping, Sequence

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.recipe import Recipe
from perfx.core.records import Run

_KEY = "benchmark"


def split_choice(recipe: Recipe, values: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """The values of `--set` that are the recipe's own, and the benchmark that `--set benchmark=…` names."""
    own = dict(values)
    if recipe.results and _KEY not in recipe.parameters | recipe.settings:
        name = own.pop(_KEY, "")
        return own, name
    return own, ""


def runs_named(runs: Sequence[Run], name: str) -> list[Run]:
    """The runs of the benchmark with this full name, or else of all its arguments. With no name, all."""
    known = [run for run in runs if run.details.benchmark]
    if not name or not known:
        return known
    exact = [run for run in known if run.details.benchmark == name]
    if found := exact or [run for run in known if run.parameters.get(_KEY) == name]:
        return found
    hint = did_you_mean(name, [run.details.benchmark for run in known])
    raise PerfxError(f"The harness has no benchmark {name}. {hint}")
