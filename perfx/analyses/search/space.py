"""What a search may propose. A point is a row of codes: per parameter, a position in its levels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, Value
from perfx.core.errors import PerfxError
from perfx.core.expression.syntax import names_in, parse
from perfx.core.recipe import Recipe
from perfx.core.space import allowed

_MOST_CELLS = 20_000_000
"""A space whose points times parameters exceed this is sampled, not listed."""
_MOST_STEPS = 32


@dataclass(frozen=True, eq=False)
class Space:
    levels: Sequence[Sequence[Value]]
    pool: Ints
    """Every point, or with `rule`, a sample of them."""
    rule: Callable[[Ints], Mask] | None = None
    """Which points belong to a space that is too large to list."""
    odds: Floats | None = None
    """Where level 0 is a sound default: per parameter, the odds that another level is worth a try."""
    opening: Ints | None = None
    """Points to try before any random one."""

    def keys(self, points: Ints) -> Ids:
        """A 64-bit hash of each point."""
        keys = np.zeros(len(points), np.uint64)
        for column, salts in zip(points.T, self._salts, strict=True):
            keys += salts[column]
        return keys

    @cached_property
    def pool_keys(self) -> Ids:
        return self.keys(self.pool)

    def holds(self, points: Ints) -> Mask:
        if self.rule:
            return self.rule(points)
        keys, known = self.keys(points), self._sorted_keys
        found: Mask = known[np.searchsorted(known, keys).clip(max=len(known) - 1)] == keys
        return found

    def neighbours(self, points: Ints) -> Ints:
        """Return the points of the space that differ from one of these in at most one parameter."""
        parameters, steps, sizes = self._moves
        moved = np.repeat(points[:, None, :], len(steps), axis=1)
        moved[:, np.arange(len(steps)), parameters] = (points[:, parameters] + steps) % sizes
        flat = moved.reshape(len(points) * len(steps), len(self.levels))
        return flat[self.holds(flat)]

    @cached_property
    def _salts(self) -> list[Ids]:
        random = np.random.default_rng(0)
        return [random.integers(2**64, size=len(levels), dtype=np.uint64) for levels in self.levels]

    @cached_property
    def _sorted_keys(self) -> Ids:
        return np.sort(self.pool_keys)

    @cached_property
    def _moves(self) -> Ints:
        moves = []
        for parameter, size in enumerate(map(len, self.levels)):
            doubling = [sign * 2**power for power in range(size.bit_length() - 1) for sign in (1, -1)]
            moves += [(parameter, s, size) for s in (range(1, size) if size <= _MOST_STEPS else doubling)]
        return np.array(moves, int).reshape(-1, 3).T


def point_finder(space: Space, names: Sequence[str]) -> Callable[[Mapping[str, Value]], Ints | None]:
    """Finds a point by its values. `names` are the space's first parameters, and any others take level 0."""
    # As keys, True and 1 would be one.
    places = [{repr(level): code for code, level in enumerate(levels)} for levels in space.levels]
    others = [0] * (len(places) - len(names))

    def point(parameters: Mapping[str, Value]) -> Ints | None:
        codes = [at.get(repr(parameters.get(name))) for name, at in zip(names, places, strict=False)]
        if None in codes or parameters.keys() - set(names):
            return None
        found = np.array(codes + others, space.pool.dtype)
        return found if space.holds(found[None])[0] else None

    return point


def listed_space(columns: Sequence[Coded], length: int) -> Space:
    """Row `i` of the pool is row `i` of the columns."""
    pruned = [column.pruned() for column in columns]
    pool = np.empty((length, len(pruned)), _code_type([column.levels for column in pruned]))
    for place, column in enumerate(pruned):
        pool[:, place] = column.codes
    return Space([column.levels for column in pruned], pool)


def recipe_space(recipe: Recipe, seed: int) -> Space:
    """Grow the space a parameter at a time, applying each constraint as soon as possible.

    That lists a space of few points among countless combinations, and samples one of very many.
    """
    levels = {name: Coded.of(values).levels for name, values in recipe.parameters.items()}
    needs = {text: names_in(parse(text)) for text in recipe.constraints}
    needs = {text: {n for n in levels if n.lower() in map(str.lower, used)} for text, used in needs.items()}

    def passing(points: Ints, names: Sequence[str], constraints: Sequence[str]) -> Mask:
        columns = {name: Coded(codes, levels[name]) for name, codes in zip(names, points.T, strict=True)}
        return allowed(replace(recipe, constraints=tuple(constraints)), columns, len(points))

    random, most = np.random.default_rng(seed), _MOST_CELLS // max(16, len(levels))
    pool, whole = np.zeros((1, 0), _code_type(list(levels.values()))), True
    order = list(dict.fromkeys([*(n for used in needs.values() for n in levels if n in used), *levels]))
    for count, name in enumerate(order, 1):
        size = len(levels[name])
        copies = min(size, max(1, most // max(1, len(pool))))
        whole &= copies == size
        firsts = np.zeros(len(pool), int) if copies == size else random.integers(size, size=len(pool))
        codes = (firsts[:, None] + np.arange(copies) * size // copies) % size
        pool = np.column_stack([pool.repeat(copies, axis=0), codes.ravel().astype(pool.dtype)])
        if due := [text for text, used in needs.items() if name in used and used <= {*order[:count]}]:
            pool = pool[passing(pool, order[:count], due)]
    pool = pool[passing(pool, order, recipe.constraints)][:, [order.index(name) for name in levels]]
    if not len(pool):
        found = "leave no point" if whole else f"allow none of {most:,} points tried"
        raise PerfxError(f"The constraints of {recipe.name} {found}.")
    rule = None if whole else lambda points: passing(points, list(levels), recipe.constraints)
    return Space(list(levels.values()), pool, rule)


def _code_type(levels: Sequence[Sequence[Value]]) -> np.dtype[np.integer]:
    return np.min_scalar_type(max(map(len, levels), default=1))
