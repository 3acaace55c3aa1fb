"""Setting aside the calls that only one of two profiles has, so that inlining is no gain or loss."""

from typing import NamedTuple

import numpy as np

from perfx.core.call_tree import NO_PARENT, CallTree
from perfx.core.columns import Ints, Mask
from perfx.core.profile import Profile

_FEWEST_SAMPLES = 5
"""With fewer, a call may be missing from the other profile by chance."""
_NOBODY = -1


class Owners(NamedTuple):
    """For each node of the shared tree, the function that its own weight counts for, on each side."""

    baseline: Ints
    candidate: Ints


def owners(baseline: Profile, candidate: Profile) -> Owners:
    """A call that is gone counts for its caller, since samples cannot tell inlining from removal.

    A new call does so only if its caller lost at least half of that time. Otherwise it is new work.
    """
    tree = baseline.tree
    old_callers, old_edges = _calls(baseline, candidate)
    new_callers, new_edges = _calls(candidate, baseline)
    gone = _vanished(baseline, candidate, old_callers, old_edges, new_edges)
    old_owners = np.where(gone, old_callers, tree.function)

    new = _vanished(candidate, baseline, new_callers, new_edges, old_edges)
    size = len(tree.names)
    lost = np.bincount(old_owners, baseline.own, size) - candidate.function_own
    moved = np.bincount(new_callers[new], candidate.own[new], size)
    new &= (lost >= moved / 2)[new_callers]
    return Owners(old_owners, np.where(new, new_callers, tree.function))


def _calls(profile: Profile, other: Profile) -> tuple[Ints, Ints]:
    """For each node, its nearest caller that both profiles have, and a number for that pair of functions.

    A node that this profile lacks, or that has no such caller, has `_NOBODY` for its number.
    """
    tree = profile.tree
    callers = _nearest_callers(tree, other.function_totals > 0)
    edges = callers.astype(np.int64) * len(tree.names) + tree.function
    return callers, np.where((profile.totals > 0) & (callers != _NOBODY), edges, _NOBODY)


def _nearest_callers(tree: CallTree, eligible: Mask) -> Ints:
    callers = np.full(len(tree), _NOBODY)
    for level in tree.levels:
        parents = tree.parent[level]
        if parents[0] != NO_PARENT:
            functions = tree.function[parents]
            callers[level] = np.where(eligible[functions], functions, callers[parents])
    return callers


def _vanished(profile: Profile, other: Profile, callers: Ints, edges: Ints, other_edges: Ints) -> Mask:
    """The nodes of calls that the other profile lacks, unless their function is called from elsewhere."""
    tree = profile.tree
    fall = profile.function_own - other.function_own
    # The conditions below imply this one, which spares most nodes of a large profile the search.
    fell = (fall >= profile.function_own / 6)[tree.function]
    missing = fell & (edges != _NOBODY) & (callers != tree.function) & (edges != other_edges)
    missing[missing] = ~np.isin(edges[missing], other_edges[fell], kind="sort")
    weights = np.bincount(tree.function[missing], profile.own[missing], len(tree.names))
    samples = weights * profile.sampling.executions
    is_function = np.array([not name.startswith("[") for name in tree.names], bool)
    vanished = is_function & (samples >= _FEWEST_SAMPLES * profile.sampling.interval) & (weights > 0)
    # Calls from rare callers are often missing by chance, so those that are must be a good part of it.
    vanished &= (fall >= weights * 2 / 3) & (weights >= profile.function_own / 4)
    return np.asarray(missing & vanished[tree.function])
