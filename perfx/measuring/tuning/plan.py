"""What a search will tune. As with any plan, making it runs nothing and writes nothing."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np

from perfx.analyses.search.space import Space, recipe_space
from perfx.core.columns import Ints, Value, as_text
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.measuring.plan import DEFAULTS, Options, Plan, plan_points, replace_recipe
from perfx.measuring.tuning.goal import Goal, SearchProgress
from perfx.runners.agent.events import metric_name
from perfx.runners.metrics import BUILT_IN, measured_dimension, printed_dimension
from perfx.storage.store import Store

FLAGS = "flags"
"""The parameter that holds a compiler's flags."""


@dataclass(frozen=True)
class Flags:
    """Asks to search the compiler's flags, in place of the recipe's own values."""

    base: str | None = None
    """None: the recipe's first value."""
    unsafe: bool = False
    any_output: bool = False


@dataclass(frozen=True, kw_only=True)
class Tuning(Plan):
    """Its one point is the baseline."""

    goal: Goal
    space: Space
    """Of the recipe. A space of flags is known only once the compiler has been asked."""
    flags: Flags | None = None
    confirm_runs: int | None = None
    """None samples until the comparison is precise, and 0 confirms nothing."""

    @property
    def packed(self) -> PackedRecipe:
        return self.points[0].packed

    @property
    def experiment(self) -> str:
        return self.points[0].experiment

    @property
    def title(self) -> str:
        return f"tuning {self.experiment}"

    def search_progress(self) -> SearchProgress:
        return SearchProgress(self.goal, recipe_metrics(self.packed.recipe), "time")

    def describe(self) -> str:
        """The baseline's commands, and every value that may take a place in them."""
        listed = self.packed.recipe.parameters.items()
        lines = [f"  {name:9} {', '.join(map(repr, map(as_text, levels)))}" for name, levels in listed]
        others = ["  and the compiler's own flags"] if self.flags else []
        return "\n".join([super().describe(), "and the same with other values:", *lines, *others])

    @property
    def consent(self) -> str:
        """For a recipe from the store, which may have been imported: it covers the lists of values too."""
        return sha256(msgspec.json.encode([self.packed.digest, self.packed.recipe])).hexdigest()


def plan_tuning(
    store: Store,
    packed: PackedRecipe,
    goal: Goal,
    options: Options = DEFAULTS,
    *,
    flags: Flags | None = None,
    experiment: str = "",
    merge: bool = False,
    confirm_runs: int | None = None,
) -> Tuning:
    recipe = packed.recipe
    if flags:
        if not has_flags(recipe):
            raise PerfxError(f"To search a compiler's flags, `build` must use a parameter as {{*{FLAGS}}}.")
        if flags.base is not None:
            others = [level for level in recipe.parameters[FLAGS] if level != flags.base]
            packed = replace_recipe(packed, parameters=recipe.parameters | {FLAGS: [flags.base, *others]})
    elif not recipe.parameters:
        raise PerfxError(f"{recipe.name} has no parameters to tune. List some under [parameters].")
    space = recipe_space(packed.recipe, goal.seed)
    baseline = parameters_at(packed.recipe, space, _first_point(space))
    plan = plan_points(store, packed, [baseline], options, experiment=experiment, merge=merge)
    tuning = Tuning(
        plan.points, options, plan.new, merge, goal=goal, space=space, flags=flags, confirm_runs=confirm_runs
    )
    tuning.search_progress()
    return tuning


def has_flags(recipe: Recipe) -> bool:
    return FLAGS in recipe.parameters and f"{{*{FLAGS}}}" in recipe.build


def stored_recipe(store: Store, name: str) -> tuple[PackedRecipe, str]:
    """An experiment's recipe, and the experiment that tuning it fills. A stand-in never ranks, so not its."""
    if not (packed := store.recipe(name)):
        raise PerfxError(
            f"{name} has no recipe. Bind one with `perfx attach`, or search its recorded points with "
            "`perfx tune --replay`."
        )
    return packed, packed.recipe.name if store.experiment(name).stand_in else name


def plan_step(store: Store, tuning: Tuning, points: list[dict[str, Value]], **options: Any) -> Plan:
    changed = replace(tuning.options, fresh=False, **options)
    return plan_points(
        store, tuning.packed, points, changed, experiment=tuning.experiment, merge=tuning.merge
    )


def parameters_at(recipe: Recipe, space: Space, point: Ints) -> dict[str, Value]:
    return {name: levels[c] for name, levels, c in zip(recipe.parameters, space.levels, point, strict=True)}


def recipe_metrics(recipe: Recipe) -> list[Dimension]:
    """All that its runs may have."""
    counters = [measured_dimension(metric_name(event)) for event in recipe.counters]
    printed = {name: printed_dimension(recipe, name) for name in recipe.metrics}
    return [*(BUILT_IN | printed).values(), *counters]


def _first_point(space: Space) -> Ints:
    """Each parameter's first value, or else the allowed point that is nearest to that."""
    first = np.zeros((1, len(space.levels)), space.pool.dtype)
    nearest: Ints = first[0] if space.holds(first)[0] else space.pool[space.pool.sum(axis=1).argmin()]
    return nearest
