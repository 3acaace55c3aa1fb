"""The workloads of a search: those that guide it, and those that it never sees."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec.structs import replace

from perfx.analyses.search.space import Space, recipe_space
from perfx.core.columns import Coded, Ints, Mask, Value, as_text
from perfx.core.errors import PerfxError
from perfx.core.expression.syntax import names_in, parse
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.core.space import allowed
from perfx.measuring.sweep import parameter_dimension

Workload: TypeAlias = Mapping[str, Value]
"""The values of the workload parameters that vary. It is empty where none does."""

MOST_WORKLOADS = 100
_MOST_SEARCHED = 6
_FEWEST_TO_HOLD_ONE_BACK = 3
"""Of two, one would be left, and the search would be fitted to it."""


class Workloads(NamedTuple):
    searched: tuple[Workload, ...] = ({},)
    unseen: tuple[Workload, ...] = ()
    """Only the confirmation measures candidates on these."""

    @property
    def every(self) -> tuple[Workload, ...]:
        return self.searched + self.unseen

    @property
    def parameters(self) -> list[str]:
        return list(self.searched[0])


def workload_name(workload: Workload) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in workload.items())


def workload_parameters(packed: PackedRecipe) -> list[str]:
    """The names of those that have several values."""
    varying = (name for name, levels in packed.recipe.parameters.items() if len(Coded.of(levels).levels) > 1)
    return [name for name in varying if parameter_dimension(packed, name).is_workload]


def divided(workloads: Sequence[Workload], *, confirms: bool, training: Collection[str] = ()) -> Workloads:
    """The last is held back for the confirmation. Of very many, an even share is searched.

    `training` are the words of the `train` step. A workload that they name cannot count as unseen.
    """
    places = {
        at for at, each in enumerate(workloads) if len(each) == 1 and as_text(*each.values()) in training
    }
    others = [at for at in range(len(workloads)) if at not in places]
    if confirms and len(workloads) >= _FEWEST_TO_HOLD_ONE_BACK:
        others = others[:-1]
    room = min(len(others), max(0, _MOST_SEARCHED - len(places)))
    places |= {others[round(at)] for at in np.linspace(0, len(others) - 1, room).tolist()}
    return Workloads(
        tuple(workload for place, workload in enumerate(workloads) if place in places),
        tuple(workload for place, workload in enumerate(workloads) if place not in places),
    )


def shared_space(recipe: Recipe, names: Sequence[str], seed: int) -> tuple[Space, list[Workload]]:
    """The settings that every workload allows, as points of the first, and those workloads."""
    levels = [Coded.of(recipe.parameters[name]).levels for name in names]
    if (count := math.prod(map(len, levels))) > MOST_WORKLOADS:
        raise PerfxError(
            f"{recipe.name} has {count:,} workloads, and a search takes {MOST_WORKLOADS}. "
            f"Choose some with --set {names[0]}=A,B."
        )
    workloads: list[Workload] = [
        dict(zip(names, values, strict=True)) for values in itertools.product(*levels)
    ]
    lowered = {name.lower() for name in names}
    binding = tuple(c for c in recipe.constraints if lowered & {name.lower() for name in names_in(parse(c))})
    others = tuple(constraint for constraint in recipe.constraints if constraint not in binding)
    held = {name: recipe.parameters[name][:1] for name in names}
    space = recipe_space(replace(recipe, parameters=recipe.parameters | held, constraints=others), seed)
    if not binding:
        return space, workloads

    def allowed_in(workload: Workload, points: Ints) -> Mask:
        columns = {
            name: Coded(points[:, at], list(space.levels[at])) for at, name in enumerate(recipe.parameters)
        }
        columns |= {name: Coded.constant(value, len(points)) for name, value in workload.items()}
        return allowed(replace(recipe, constraints=binding), columns, len(points))

    def allowed_in_all(points: Ints) -> Mask:
        return np.asarray(np.all([allowed_in(workload, points) for workload in workloads], axis=0))

    workloads = [workload for workload in workloads if allowed_in(workload, space.pool).any()]
    if not workloads:
        raise PerfxError(f"The constraints of {recipe.name} leave no point.")
    if not len(pool := space.pool[allowed_in_all(space.pool)]):
        raise PerfxError(
            f"The constraints of {recipe.name} allow no setting in every workload. "
            f"Tune one at a time, with --set {names[0]}=VALUE."
        )
    first = [
        [workloads[0][name]] if name in names else own
        for name, own in zip(recipe.parameters, space.levels, strict=True)
    ]
    rule = (lambda points: space.holds(points) & allowed_in_all(points)) if space.rule else None
    return Space(first, pool, rule), workloads
