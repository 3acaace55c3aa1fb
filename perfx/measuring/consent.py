"""Nothing that came from an import runs until the user has seen the exact commands and agreed.

`Session` checks this before it reaches any host, so no caller can forget to.
"""

from collections.abc import Iterable
from hashlib import sha256

import msgspec

from perfx.core.commands import placeholders
from perfx.core.recipe import PackedRecipe
from perfx.runners.point import Point
from perfx.storage.store import Store


def is_trusted(store: Store, point: Point) -> bool:
    return store.has_consent(_point_digest(point))


def trust_points(store: Store, points: Iterable[Point]) -> None:
    store.give_consent(map(_point_digest, points))


def is_recipe_trusted(store: Store, packed: PackedRecipe) -> bool:
    """Whether the user has agreed to a search of it: its commands, with any value that it lists."""
    return store.has_consent(_recipe_digest(packed))


def trust_recipe(store: Store, packed: PackedRecipe) -> None:
    store.give_consent([_recipe_digest(packed)])


def _point_digest(point: Point) -> str:
    """The recipe's content and the values that fill it in decide every word of every command."""
    used = {name: point.values.get(name) for name in placeholders(point.packed.recipe)}
    parts = [point.packed.exact_digest, used, point.compilers, point.packed.recipe.slurm]
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()


def _recipe_digest(packed: PackedRecipe) -> str:
    return sha256(msgspec.json.encode([packed.exact_digest, packed.recipe])).hexdigest()
