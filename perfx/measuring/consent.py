"""Nothing that came from an import runs until the user has seen the exact commands and agreed."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256

import msgspec
import numpy as np

from perfx.core.commands import placeholders
from perfx.core.errors import PerfxError
from perfx.core.uid import id_text
from perfx.measuring.plan import Plan, stored_parameters
from perfx.runners.point import Point
from perfx.storage.store import Store


def needs_consent(store: Store, plan: Plan) -> bool:
    return not plan.new and not all(store.has_consent(_digest(point)) for point in plan.points)


def give_consent(store: Store, plan: Plan) -> None:
    trust_points(store, plan.points)


def trust_points(store: Store, points: Iterable[Point]) -> None:
    store.give_consent(map(_digest, points))


def trust_experiment(store: Store, name: str) -> None:
    """For the samples that perfx ships. Call it before anything from outside can have joined them."""
    if packed := store.recipe(name):
        uids = [id_text(uid) for uid in np.unique(store.uids(name))]
        for uid, parameters in stored_parameters(store, name, uids).items():
            with suppress(PerfxError):  # A point that cannot run needs no consent.
                trust_points(store, [Point(name, uid, parameters, packed)])


def _digest(point: Point) -> str:
    """The recipe's content and the values that fill it in decide every word of every command."""
    used = {name: point.values.get(name) for name in placeholders(point.packed.recipe)}
    slurm = point.packed.recipe.slurm
    return sha256(
        msgspec.json.encode([point.packed.digest, used, point.compilers, slurm], order="sorted")
    ).hexdigest()
