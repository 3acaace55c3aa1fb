"""Call stacks that share their beginnings, as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import TypeAlias

import numpy as np

from perfx.core.columns import Floats, Ints, offsets_of

Stack: TypeAlias = tuple[str, ...]
"""The names of functions, from the outermost caller to the one that was running."""
NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class CallTree:
    """A node is a function that was reached through one chain of callers.

    Nodes are numbered level by level, and within a level by parent and then by name. So each level is a row
    of a flame graph from left to right, and a node's children are neighbours. There may be several roots.
    """

    names: Sequence[str]
    """Of the functions, in alphabetical order."""
    function: Ints
    """Each node's place in `names`."""
    parent: Ints
    """Each node's caller, or `NO_PARENT`. It never decreases."""

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth, the roots first."""
        edges = [0]
        while edges[-1] < len(self):
            edges.append(int(self.parent.searchsorted(self.parent.dtype.type(edges[-1]))))
        return [slice(start, end) for start, end in pairwise(edges)]

    def children(self, node: int) -> range:
        """The roots are the children of `NO_PARENT`."""
        return range(*self.parent.searchsorted(np.array([node, node + 1], self.parent.dtype)).tolist())

    def stack(self, node: int) -> Stack:
        names = []
        while node != NO_PARENT:
            names.append(self.names[self.function[node]])
            node = int(self.parent[node])
        return tuple(reversed(names))

    def with_callees(self, own: Floats) -> Floats:
        """Each node's own weight, plus that of all the nodes below it."""
        totals = own.astype(float)
        for above, level in reversed(list(pairwise(self.levels))):
            callers = self.parent[level] - above.start
            totals[above] += np.bincount(callers, totals[level], above.stop - above.start)
        return totals

    @cached_property
    def outermost(self) -> Ints:
        """The nodes that are not within another call of their function, so that recursion counts once."""
        sizes = self.with_callees(np.ones(len(self))).astype(np.int64)
        # In depth-first order, the nodes below one follow it directly.
        place = np.zeros(len(self), np.int64)
        for depth, level in enumerate(self.levels):
            before = np.cumsum(sizes[level]) - sizes[level]
            if depth:
                callers = self.parent[level]
                eldest = np.r_[True, callers[1:] != callers[:-1]]
                before += place[callers] + 1 - np.maximum.accumulate(np.where(eldest, before, 0))
            place[level] = before
        starts = self.function.astype(np.int64) * len(self) + place
        order = np.argsort(starts)
        reached = np.maximum.accumulate((starts + sizes)[order])
        return np.extract(starts[order] >= np.r_[0, reached][:-1], order)


def tree_of(stacks: Sequence[Stack]) -> tuple[CallTree, Ints]:
    """The tree of some stacks, none of them empty, and the node at which each ends."""
    names = sorted(set(chain.from_iterable(stacks)))
    numbers = {name: number for number, name in enumerate(names)}
    depths = np.fromiter(map(len, stacks), np.int64, len(stacks))
    frames = np.fromiter(map(numbers.__getitem__, chain.from_iterable(stacks)), np.int32, int(depths.sum()))
    starts, nodes = offsets_of(depths)[:-1], np.full(len(stacks), NO_PARENT)
    growing = _GrowingTree(names)
    deeper = np.arange(len(stacks))
    for depth in range(int(depths.max(initial=0))):
        deeper = deeper[depths[deeper] > depth]
        nodes[deeper] = growing.add_level(nodes[deeper], frames[starts[deeper] + depth])
    return growing.finished(), nodes


def joined_trees(trees: Sequence[CallTree]) -> tuple[CallTree, list[Ints]]:
    """The tree that has the stacks of them all, and where the nodes of each are in it."""
    names = sorted(set(chain.from_iterable(tree.names for tree in trees)))
    numbers = {name: number for number, name in enumerate(names)}
    functions = [np.array([numbers[name] for name in tree.names], int)[tree.function] for tree in trees]
    # The last place stays as it is, and is what NO_PARENT indexes.
    places = [np.full(len(tree) + 1, NO_PARENT) for tree in trees]
    growing = _GrowingTree(names)
    for levels in _levels_abreast(trees):
        callers = [places[index][trees[index].parent[level]] for index, level in levels]
        called = [functions[index][level] for index, level in levels]
        nodes = growing.add_level(np.concatenate(callers), np.concatenate(called))
        for index, level in levels:
            places[index][level], nodes = np.split(nodes, [level.stop - level.start])
    return growing.finished(), [place[:-1] for place in places]


def _levels_abreast(trees: Sequence[CallTree]) -> Iterator[list[tuple[int, slice]]]:
    for depth in range(max(len(tree.levels) for tree in trees)):
        yield [(index, tree.levels[depth]) for index, tree in enumerate(trees) if depth < len(tree.levels)]


class _GrowingTree:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._levels: list[Ints] = [np.zeros(0, np.int64)]
        self._nodes = 0

    def add_level(self, parents: Ints, functions: Ints) -> Ints:
        """Returns the node of each pair. Equal pairs are one node."""
        keys = parents.astype(np.int64) * len(self._names) + functions
        # A stable sort makes use of the sorted stretches that the levels of trees are.
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        first = np.r_[True, keys[1:] != keys[:-1]]
        nodes = np.empty(len(keys), np.int64)
        nodes[order] = self._nodes + np.cumsum(first) - 1
        self._levels.append(keys[first])
        self._nodes += len(self._levels[-1])
        return nodes

    def finished(self) -> CallTree:
        parent, function = np.divmod(np.concatenate(self._levels), max(len(self._names), 1))
        return CallTree(self._names, function.astype(np.int32), parent.astype(np.int32))
