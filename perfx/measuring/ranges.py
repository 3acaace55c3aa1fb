"""Which commits of a range to measure, and in which batches, so that drift cannot pass for a step.

The commits of a batch are interleaved, so they share any drift. Where one batch cannot hold them all,
each takes every k-th commit and not a stretch, and all measure a few anchors: commits that were measured
before. A history then scales each batch by what it found for those.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.core.git import commits_between, first_parents, merge_base, resolve_commit
from perfx.core.records import Run
from perfx.core.run_table import environment_key
from perfx.core.version import Commit, Version
from perfx.measuring.plan import Plan
from perfx.measuring.session import Session
from perfx.measuring.versions import settle, version_id
from perfx.runners.trial import UNFINISHED, blank_run
from perfx.storage.store import Store

MOST_COMMITS = 50
MOST_IN_BATCH = 60
MOST_ANCHORS = 3

_T = TypeVar("_T")


def commits_in(top: Path, revisions: str) -> list[Commit]:
    """The commits of `A..B`, oldest first, with both ends. A merge stands for the branch that it merged.

    An end that is left out is HEAD, and a single revision stands for all that led to it.
    """
    first, dots, last = revisions.partition("..")
    if last.startswith("."):
        raise PerfxError(f"Write the range with two dots, as in v1.0..main, not {revisions}.")
    if not dots:
        return first_parents(top, resolve_commit(top, revisions).hash)
    old, new = resolve_commit(top, first or "HEAD"), resolve_commit(top, last or "HEAD")
    base = merge_base(top, old.hash, new.hash)
    if not base or base == new.hash != old.hash:
        raise PerfxError(f"{last or 'HEAD'} does not come after {first or 'HEAD'}. Put the older one first.")
    return [resolve_commit(top, base), *commits_between(top, base, new.hash, first_parent=True)]


def evenly(items: Sequence[_T], most: int) -> list[_T]:
    """At most this many, evenly spaced. The last is always among them, and the first if there is room."""
    if len(items) <= most:
        return list(items)
    if most == 1:
        return [items[-1]]
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]


def strided(items: Sequence[_T], most: int) -> list[list[_T]]:
    """As few groups of at most this many as possible, each of which spans all of the items."""
    count = math.ceil(len(items) / most)
    return [list(items[start::count]) for start in range(count)]


def _suite_of(run: Run, suites: Mapping[str, Mapping[str, Value]]) -> str:
    """The UID of the suite, among those with these values, that has the run's benchmark."""
    return next((uid for uid, values in suites.items() if values.items() <= run.parameters.items()), run.uid)


def stored_outcomes(store: Store, session: Session, plan: Plan) -> dict[Version, bool]:
    """The plan's versions that have finished runs of all points on all hosts, and whether any succeeded."""
    machines, name = session.machines(plan), plan.points[0].experiment
    if name not in store:
        return {}
    suites = {point.uid: point.parameters for point in plan.points if point.is_suite}
    runs = store.runs(name, details=bool(suites))
    succeeded: dict[tuple[str, str, str], bool] = {}
    for run in map(runs.run, range(len(runs))):
        if run.status not in UNFINISHED and not run.excluded:
            uid = _suite_of(run, suites) if run.details.benchmark else run.uid
            key = uid, run.version, environment_key(run.environment)
            succeeded[key] = succeeded.get(key, False) or run.status == "ok"
    found: dict[Version, list[bool | None]] = {}
    for planned, point in zip(plan.points, settle(store, plan, machines)[0].points, strict=True):
        places = (
            environment_key(blank_run(point, machine.environment(point)).environment) for machine in machines
        )
        outcomes = [succeeded.get((point.uid, version_id(point), place)) for place in places]
        assert planned.version
        found.setdefault(planned.version, []).extend(outcomes)
    return {version: any(outcomes) for version, outcomes in found.items() if None not in outcomes}
