"""Which runs the two sides of a comparison mean."""

import itertools
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Ints, Value
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.points import is_in
from perfx.core.records import OK, Environment, environment_name
from perfx.core.uid import ids_from_text
from perfx.stats.log_samples import batches_of
from perfx.storage.address import locate, looks_like_uid
from perfx.storage.store import Store
from perfx.tables.comparing.compared_runs import BROKEN, ComparedRuns
from perfx.tables.lineage import NO_RUN
from perfx.tables.loading import rows_of_part, split_address
from perfx.tables.narrowing import narrowed, runs_called
from perfx.tables.rows import Rows
from perfx.tables.table import Table

ONE_STAND_IN = "one is a stand-in, which is another program"
_MOST_RUNS = 100


class Sides(NamedTuple):
    baseline: ComparedRuns
    candidate: ComparedRuns
    whole: bool
    """Whether they are experiments, and not points."""


def choose_sides(store: Store, baseline: str, candidate: str | None = None, where: str = "") -> Sides:
    """Each text names an experiment or a point, perhaps with `@HOST`, `@VERSION` or, for a point, `@RUN`.

    One side alone is compared with what the table's `change` is against. `where` filters the points.
    """
    alone = candidate in (None, baseline)
    whole = _names_experiment(store, baseline)
    if candidate is not None and whole != _names_experiment(store, candidate):
        raise PerfxError("Compare two points or two experiments, not a point with an experiment.")
    if where and not whole:
        raise PerfxError("--where chooses among the points of experiments. Leave it out to compare points.")
    table_of = cache(partial(whole_table, store))  # Both sides are often of one experiment.

    def choices(text: str) -> list[ComparedRuns]:
        if not whole:
            return _each_run(store, text)
        name, at = split_address(store, text)
        return _by_environment(text, table_of(name), at)

    if whole and alone:
        return _filtered(*_newest_versions(baseline, choices(baseline)), where)
    if alone:
        return Sides(*_against_reference(store, baseline), whole)
    assert candidate is not None
    baselines, candidates = (list(map(_Choice.of, choices(text))) for text in (baseline, candidate))
    pairs = [
        (a, b)
        for a, b in itertools.product(baselines, candidates)
        if a.facts.get("stand_in") == b.facts.get("stand_in")
    ]
    reason = "both name the same runs" if pairs else ONE_STAND_IN
    pairs = [(a, b) for a, b in pairs if not a.side.has_same_runs(b.side)]
    if not pairs:
        raise PerfxError(f"There is nothing to compare in {baseline} and {candidate}: {reason}.")
    a, b = (choice.side for choice in max(pairs, key=lambda pair: _preference(*pair, whole=whole)))
    if whole:
        a, b = _in_one_program(table_of(a.experiment.name), a, b)
        a, b = _interleaved_with(a, b), _interleaved_with(b, a)
    return _filtered(a.versioned(), b.versioned(), where)._replace(whole=whole)


def _filtered(a: ComparedRuns, b: ComparedRuns, where: str) -> Sides:
    return Sides(a.where(where), b.where(where), whole=True) if where else Sides(a, b, whole=True)


def whole_table(store: Store, name: str) -> Table:
    """The table with each run's details, which tell how its samples were taken."""
    experiment = store.experiment(name)
    return Table(experiment, Rows(store.runs(name, details=True), experiment.versions))


def _names_experiment(store: Store, text: str) -> bool:
    name, _ = split_address(store, text)
    if name in store:
        return True
    if not looks_like_uid(name):
        raise PerfxError(f"{name} is neither an experiment nor a UID. {did_you_mean(name, store.names())}")
    return False


def _by_environment(text: str, whole: Table, at: Sequence[str]) -> list[ComparedRuns]:
    """In each environment, the rows of its newest program."""
    table, chosen = narrowed(whole, at)
    counted = ~table.runs.excluded[table.rows.shown]
    rows = np.flatnonzero(counted if chosen is None else counted & chosen)
    if not len(rows):
        raise PerfxError(f"{text} has no successful run, so it cannot be compared.")
    newest: dict[int, Ints] = {}
    for group in table.by_environment(rows):
        newest.setdefault(int(table.rows.environment.codes[group[0]]), group)
    choices = [ComparedRuns.of_rows(text, table, group) for group in newest.values()]
    if len(choices) == 1:
        return choices
    return [choice._replace(place=environment_name(choice.facts)) for choice in choices]


def _newest_versions(text: str, newest: list[ComparedRuns]) -> tuple[ComparedRuns, ComparedRuns]:
    """The rows of the newest version, each against its run in the version before."""
    pairs = []
    for new in newest:
        places = new.versions.of_run
        earlier = new.references[new.references != NO_RUN]
        earlier = earlier[new.in_environment(new.runs.environment[earlier])]
        earlier = earlier[places[earlier] < places[new.rows].max()]
        if len(earlier):
            rows = np.r_[earlier, _not_remeasured(new, int(places[earlier].max()))]
            old = new.with_runs(rows)._replace(name=new.experiment.name)
            pairs.append((old.versioned(), new.versioned()))
    if not pairs:
        raise PerfxError(
            f"No point of {text} was also measured in an older version. Name a second experiment or host, "
            "as in EXPERIMENT@HOST, or a parameter with --by."
        )
    return max(pairs, key=lambda pair: _preference(*map(_Choice.of, pair), whole=True))


def _not_remeasured(new: ComparedRuns, version: int) -> Ints:
    """A run for each point that succeeded in this version, but has no run on the new side."""
    runs = new.runs
    there = new.in_environment(runs.environment) & (new.versions.of_run == version)
    rows = np.flatnonzero(there & (runs.status == OK) & ~runs.excluded)
    rows = rows[~is_in(runs.uid[rows], runs.uid[new.rows])]
    return np.sort(rows[np.unique(runs.uid[rows], return_index=True)[1]])


def _point(store: Store, text: str) -> tuple[ComparedRuns, Rows]:
    """The point's runs that the text names, oldest first, and the table's rows for the point."""
    address, at = split_address(store, text)
    name, uid = locate(store, address)
    experiment, runs = store.experiment(name), store.runs_of(name, ids_from_text([uid]))
    every = rows_of_part(store, experiment, runs, showing=np.ones(len(runs), bool))
    chosen = ~runs.excluded
    for part in at:
        named = runs_called(experiment, runs, part)
        if not named.any():
            hosts = [facts.get("host") for facts in every.environments]
            known = did_you_mean(part, map(str, filter(None, dict.fromkeys([*hosts, *every.versions.names]))))
            raise PerfxError(f"{address} has no run with a host, version or id called {part}. {known}")
        chosen &= named
    if not (runs.status[chosen] == OK).any():
        raise PerfxError(f"{text} has no successful run, so it cannot be compared.")
    rows = np.flatnonzero(chosen)
    side = ComparedRuns(text, experiment, runs, every.versions, rows, every.reference[rows], rows)
    return side, every.part(runs.take(rows))


def _each_run(store: Store, text: str) -> list[ComparedRuns]:
    """Each successful run. Where a later version broke, that failure goes with it."""
    point, folded = _point(store, text)
    shown = {folded.environment.at(row): point.rows[folded.shown[row]] for row in range(len(folded))}
    return [
        point.only(place)._replace(latest=np.array([shown[point.runs.environment.at(point.rows[place])]]))
        for place in np.flatnonzero(point.runs.status[point.rows] == OK)[-_MOST_RUNS:].tolist()
    ]


def _against_reference(store: Store, text: str) -> tuple[ComparedRuns, ComparedRuns]:
    """Of the point's rows that have a change, the one that was measured last."""
    point, folded = _point(store, text)
    places = [place for place in folded.shown.tolist() if point.references[place] != NO_RUN]
    if not places:
        raise PerfxError(f"There is nothing to compare in {text}: it has no earlier successful run.")
    choices = [point.only(place) for place in places]
    new = max(choices, key=lambda one: ("stand_in" not in one.facts, one.version, one.rows[0]))
    old = new.with_runs(new.references)._replace(name=split_address(store, text)[0])
    if old.version != new.version:
        new = new._replace(name=old.name)
    if old.facts.get("host") != new.facts.get("host"):
        old, new = (side._replace(place=environment_name(side.facts)) for side in (old, new))
    return old.versioned(), new.versioned()


class _Choice(NamedTuple):
    """Runs that could be a side, with what is asked of it for each of its many pairings."""

    side: ComparedRuns
    facts: Environment
    size: int
    version: int
    program: tuple[str, int]
    batch: Value
    started: float
    disturbed: bool

    @classmethod
    def of(cls, side: ComparedRuns) -> "_Choice":
        runs, rows = side.runs, side.rows
        # Failures count, or else an older environment's runs would be chosen over those of one that broke.
        size = np.count_nonzero(np.isin(runs.status[rows], [OK, *BROKEN]))
        program, batch = (side.experiment.name, side.program), batches_of(runs, rows[:1]).at(0)
        disturbed = bool(runs.disturbed[rows].any())
        return cls(side, side.facts, int(size), side.version, program, batch, side.started, disturbed)


def _preference(a: _Choice, b: _Choice, *, whole: bool) -> tuple[object, ...]:
    """The experiment's own program; as many points as can be; like with like; and then the latest."""
    own = "stand_in" not in a.facts
    size = min(a.size, b.size)
    same_host = a.facts.get("host") == b.facts.get("host")
    versions = (0, 0) if whole else (b.version, a.version)
    interleaved = bool(a.batch) and a.batch == b.batch
    # An older interleaved pair says nothing of a newer run, so the newest decides.
    newest, oldest = max(a.started, b.started), min(a.started, b.started)
    if a.version != b.version and a.side.experiment.name == b.side.experiment.name:
        newest = (a if a.version > b.version else b).started
    trusted = whole or interleaved or not (a.disturbed or b.disturbed)
    return own, size, same_host, a.program == b.program, versions, trusted, newest, interleaved, oldest


def _in_one_program(whole: Table, a: ComparedRuns, b: ComparedRuns) -> tuple[ComparedRuns, ComparedRuns]:
    """Two hosts are compared in the newest program that both have, if there is one and none was named."""
    if a.experiment.name != b.experiment.name or a.program == b.program or a.names_version or b.names_version:
        return a, b
    programs, counted = whole.rows.versions.programs[whole.rows.versions.of_run], ~whole.runs.excluded
    own = [set(programs[counted & side.in_environment(whole.runs.environment)].tolist()) for side in (a, b)]
    if not (shared := own[0] & own[1]):
        return a, b
    table = whole.as_of(max(shared))

    def as_it_was(side: ComparedRuns) -> ComparedRuns:
        rows = np.flatnonzero(
            side.in_environment(table.rows.environment) & (table.rows.program == max(shared))
        )
        return ComparedRuns.of_rows(side.name, table, rows)._replace(place=side.place)

    return as_it_was(a), as_it_was(b)


def _interleaved_with(side: ComparedRuns, other: ComparedRuns) -> ComparedRuns:
    """Where the other side's change is against a run of this side's version, take that run."""
    if side.experiment.name != other.experiment.name or side.version >= other.version:
        return side

    def identities(of: ComparedRuns, rows: Ints) -> list[tuple[object, ...]]:
        runs = of.runs
        parts = (runs.uid[rows].tolist(), runs.environment[rows].tolist(), runs.version[rows].tolist())
        return list(zip(*parts, strict=True))

    references = other.references[other.references != NO_RUN]
    ids = dict(zip(identities(other, references), other.runs.id[references].tolist(), strict=True))
    referred = np.flatnonzero(is_in(side.runs.id, other.runs.id[references]))
    places = dict(zip(side.runs.id[referred].tolist(), referred.tolist(), strict=True))
    own = zip(identities(side, side.rows), side.rows.tolist(), strict=True)
    return side._replace(rows=np.array([places[ids[key]] if key in ids else row for key, row in own]))
