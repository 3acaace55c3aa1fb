"""A profile: where some executions of a program spent their time, and its form as a run's attachment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import msgspec
import numpy as np

from perfx.core.call_tree import NO_PARENT, CallTree, Stack, joined_trees, tree_of
from perfx.core.columns import Floats, Ints
from perfx.core.errors import PerfxError

ATTACHMENT = "profile"
"""Its name in `Details.attachments`."""
DEEPEST_STACK = 4096
MOST_EXECUTIONS = 1000


class Sampling(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """How a profile was taken."""

    profiler: str = ""
    """Such as `perf`, or the format of an imported file."""
    unit: str = "s"
    """Of the weights. An imported file may have only `samples`."""
    per: str = ""
    """What an execution's weights are of: the `execution`, one `loop` of it, or a harness's `iteration`."""
    interval: Annotated[float, msgspec.Meta(ge=0)] = 0
    """The weight of one sample, or 0 if that is unknown."""
    executions: Annotated[int, msgspec.Meta(ge=1, le=MOST_EXECUTIONS)] = 1
    batch: str = ""
    """Shared by the profiles whose executions were interleaved."""
    date: float | None = None
    host: str = ""
    notes: tuple[str, ...] = ()
    """What the profile lacks, and how to get it."""


@dataclass(frozen=True, eq=False)
class Profile:
    """`node`, `execution` and `weight` have an entry for each distinct stack of each execution."""

    tree: CallTree
    node: Ints
    execution: Ints
    weight: Floats
    sampling: Sampling

    @classmethod
    def of(cls, executions: Sequence[Mapping[Stack, float]], sampling: Sampling) -> Self:
        """From the weight of each stack in each execution. No stack is empty or beyond `DEEPEST_STACK`."""
        tree, nodes = tree_of([stack for stacks in executions for stack in stacks])
        return cls(
            tree,
            nodes,
            np.repeat(np.arange(len(executions)), [len(stacks) for stacks in executions]),
            np.array([weight for stacks in executions for weight in stacks.values()], float),
            msgspec.structs.replace(sampling, executions=len(executions)),
        )

    @cached_property
    def own(self) -> Floats:
        """Each node's weight without its callees, as the mean of the executions."""
        return np.bincount(self.node, self.weight, len(self.tree)) / self.sampling.executions

    @cached_property
    def totals(self) -> Floats:
        """Each node's weight with its callees: its width in a flame graph."""
        return self.tree.with_callees(self.own)

    @property
    def whole(self) -> float:
        """The weight of an average execution."""
        return float(self.own.sum())

    @cached_property
    def function_own(self) -> Floats:
        """For each of `tree.names`, its weight without its callees."""
        return np.bincount(self.tree.function, self.own, len(self.tree.names)).astype(float)

    @cached_property
    def function_totals(self) -> Floats:
        """For each of `tree.names`, the weight of the stacks that it is in."""
        nodes = self.tree.outermost
        return np.bincount(self.tree.function[nodes], self.totals[nodes], len(self.tree.names)).astype(float)

    def stacks(self) -> Iterator[tuple[Stack, float]]:
        """Each distinct stack, with its weight in an average execution."""
        for node in np.flatnonzero(self.own).tolist():
            yield self.tree.stack(node), float(self.own[node])


def on_one_tree(profiles: Sequence[Profile]) -> list[Profile]:
    """The same profiles, with nodes and functions numbered alike. What one lacks weighs 0 there."""
    if all(profile.tree is profiles[0].tree for profile in profiles):
        return list(profiles)
    tree, places = joined_trees([profile.tree for profile in profiles])
    return [
        replace(one, tree=tree, node=place[one.node]) for one, place in zip(profiles, places, strict=True)
    ]


class _Stored(msgspec.Struct):
    """JSON, in whose texts an export can replace a credential. The arrays are little-endian, in base64."""

    sampling: Sampling
    names: list[str]
    function: bytes
    parent: bytes
    node: bytes
    execution: bytes
    weight: bytes


def encode(profile: Profile) -> bytes:
    tree = profile.tree
    numbers = (tree.function, tree.parent, profile.node, profile.execution)
    function, parent, node, execution = (array.astype("<i4").tobytes() for array in numbers)
    weight = profile.weight.astype("<f8").tobytes()
    stored = _Stored(profile.sampling, list(tree.names), function, parent, node, execution, weight)
    return msgspec.json.encode(stored)


def decode(content: bytes, source: str) -> Profile:
    """`source` names the profile in an error. It is checked whole, since it may come from anyone's bundle."""
    try:
        stored = msgspec.json.decode(content, type=_Stored)
        numbers = (stored.function, stored.parent, stored.node, stored.execution)
        function, parent, node, execution = (np.frombuffer(array, "<i4") for array in numbers)
        tree = CallTree(stored.names, function, parent)
        profile = Profile(tree, node, execution, np.frombuffer(stored.weight, "<f8"), stored.sampling)
        _check(profile)
    except (msgspec.DecodeError, ValueError) as error:
        raise PerfxError(f"The profile of {source} is damaged: {error}.") from None
    return profile


def _check(profile: Profile) -> None:
    tree = profile.tree
    if len(tree.function) != len(tree) or not len(profile.node) == len(profile.execution) == len(
        profile.weight
    ):
        raise ValueError("its arrays differ in length")
    ranges: list[tuple[Ints | Floats, int, float | Ints]] = [
        (tree.function, 0, len(tree.names)),
        (tree.parent, NO_PARENT, np.arange(len(tree))),
        (profile.node, 0, len(tree)),
        (profile.execution, 0, profile.sampling.executions),
        (profile.weight, 0, np.inf),
    ]
    if not all(((values >= low) & (values < end)).all() for values, low, end in ranges):
        raise ValueError("a number is out of range")
    if (np.diff(tree.parent) < 0).any():
        raise ValueError("its calls are out of order")
    node, depth = len(tree) - 1, 0
    while node != NO_PARENT:
        node, depth = int(tree.parent[node]), depth + 1
        if depth > DEEPEST_STACK:
            raise ValueError(f"a stack is deeper than the limit of {DEEPEST_STACK} calls")
