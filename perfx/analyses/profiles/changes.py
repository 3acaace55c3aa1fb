"""How each function's time changed between two profiles, and whether that is more than noise."""

import math

import numpy as np

from perfx.analyses.profiles.functions import Function, Verdict
from perfx.analyses.profiles.inlining import owners
from perfx.core.columns import Floats, Ints
from perfx.core.profile import Profile
from perfx.stats.student import student_quantile

ALPHA = 0.02
"""The chance that any function of an unchanged program is called slower or faster."""
_TOLERANCE = 0.01
"""A function's time differs by this share between two copies of one program, whose pages lie elsewhere."""
_WHOLE_TOLERANCE = 0.005
"""For the same reason, this share of the whole can move from one small function to another."""
_EXPECTED_FREEDOM = 2
"""The noise that is known to be there counts for this many more executions."""


def by_change(baseline: Profile, candidate: Profile) -> list[Function]:
    """Every function: those that changed beyond noise first, and then the others, each by size of change.

    The profiles share one tree.
    """
    tree, size = baseline.tree, len(baseline.tree.names)
    old_owners, new_owners = owners(baseline, candidate)
    old, new = _by_execution(baseline, old_owners), _by_execution(candidate, new_owners)
    change = new.mean(axis=0) - old.mean(axis=0)
    reach = _reach(old, new, baseline, candidate)
    tolerance = np.maximum(_TOLERANCE * old.mean(axis=0), _WHOLE_TOLERANCE * baseline.whole)
    certain = np.abs(change) > reach + tolerance

    inlined: dict[int, dict[str, None]] = {}
    is_inlined = np.zeros(size, bool)
    for profile, owner in ((baseline, old_owners), (candidate, new_owners)):
        nodes = np.flatnonzero((owner != tree.function) & (profile.own > 0))
        is_inlined[tree.function[nodes]] = True
        for pair in np.unique(owner[nodes].astype(np.int64) * size + tree.function[nodes]).tolist():
            inlined.setdefault(pair // size, {})[tree.names[pair % size]] = None

    verdicts: list[Verdict] = np.select(
        [certain & (change > 0), certain, is_inlined, np.isnan(reach)],
        ["slower", "faster", "inlined", "unknown"],
        "noise",
    ).tolist()
    columns = np.column_stack(
        [candidate.function_own, candidate.function_totals, baseline.function_own, change, reach]
    ).tolist()
    functions = []
    for number in np.lexsort((-np.abs(change), ~certain)).tolist():
        own, total, before, shift, doubt = columns[number]
        low, high = (None, None) if math.isnan(doubt) else (shift - doubt, shift + doubt)
        counted = tuple(inlined.get(number, ()))
        functions.append(
            Function(
                number, tree.names[number], own, total, before, shift, low, high, verdicts[number], counted
            )
        )
    return functions


def whole_change(baseline: Profile, candidate: Profile) -> tuple[float, float | None]:
    """The change of an average execution, and how far its interval reaches to each side, if that is known."""
    old, new = (
        np.bincount(one.execution, one.weight, one.sampling.executions)[:, None].astype(float)
        for one in (baseline, candidate)
    )
    change = candidate.whole - baseline.whole
    if not _are_interleaved(baseline, candidate):
        return change, None
    error = float((new - old).std(ddof=1)) / len(old) ** 0.5
    return change, error * float(student_quantile(len(old) - 1, 0.05))


def _are_interleaved(baseline: Profile, candidate: Profile) -> bool:
    old, new = baseline.sampling, candidate.sampling
    return bool(old.batch) and old.batch == new.batch and old.executions == new.executions > 1


def _by_execution(profile: Profile, owner: Ints) -> Floats:
    """The functions' own weights, with a row for each execution."""
    shape = profile.sampling.executions, len(profile.tree.names)
    cells = profile.execution.astype(np.int64) * shape[1] + owner[profile.node]
    return np.bincount(cells, profile.weight, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)


def _reach(old: Floats, new: Floats, baseline: Profile, candidate: Profile) -> Floats:
    """How far each function's interval reaches to each side, such that all of them hold at once.

    It is NaN unless the executions were interleaved: otherwise the machine's drift cannot be told apart.
    """
    if not _are_interleaved(baseline, candidate):
        return np.full(old.shape[1], np.nan)
    rounds, differences = len(old), new - old
    old_mean, new_mean = old.mean(axis=0), new.mean(axis=0)
    # A few rounds can agree by chance. But counts of samples vary at least as binomial ones do, and what
    # slows a whole execution slows each function in proportion.
    counting = old_mean * baseline.sampling.interval + new_mean * candidate.sampling.interval
    shares = (old_mean + new_mean) / (baseline.whole + candidate.whole or 1)
    expected = counting * (1 - shares) + shares**2 * differences.sum(axis=1).var(ddof=1)
    error = np.sqrt(np.maximum(differences.var(axis=0, ddof=1), expected) / rounds)
    # Functions with only a handful of samples could never stand out, so they take no part of the risk.
    tested = np.count_nonzero((old_mean + new_mean) * rounds >= 10 * baseline.sampling.interval)
    # The whole's variance is an estimate too, so a function that is nearly all of it gains no freedom.
    freedom = rounds - 1 + _EXPECTED_FREEDOM * (1 - shares.clip(max=1))
    return np.asarray(error * student_quantile(freedom, ALPHA / max(int(tested), 1)))
