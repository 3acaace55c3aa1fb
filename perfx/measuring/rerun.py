"""Planning to measure stored points again: as they are on disk now, and as they were recorded."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Coded, Value, canonical
from perfx.core.commands import placeholders
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.recipe import Origin, PackedRecipe
from perfx.core.recipe_check import check_recipe
from perfx.core.space import allowed
from perfx.core.text import suggested
from perfx.core.uid import id_text, ids_from_text
from perfx.core.version import Version, find_version, version_names
from perfx.measuring.consent import is_trusted, trust_points
from perfx.measuring.harnesses.imported import WHOLE_PROCESS, Harnessed, harness_of, harness_recipe
from perfx.measuring.plan import DEFAULTS, Options, Plan
from perfx.measuring.renewal import with_credentials_of
from perfx.measuring.source import Source, is_on_disk
from perfx.runners.point import Point
from perfx.storage.adding import point_uids_for
from perfx.storage.address import Address
from perfx.storage.store import Store

_NO_ORIGIN = "The stored copy of the program is measured. To measure one that you edit: {}"


class NoCommandError(PerfxError):
    def __init__(self, address: Address) -> None:
        example = suggested("rerun", address, "--command", "cargo bench")
        super().__init__(
            f"The file of {address.experiment} does not say which command runs its benchmarks. "
            f"Give it, as in `{example}`."
        )


class NoRecipeError(PerfxError):
    def __init__(self, address: Address) -> None:
        super().__init__(
            f"{address.experiment} has no recipe, so perfx does not know how to run its points. "
            f"Write one with `{suggested('init', '--from', address)}`, "
            f"then bind it with `{suggested('attach', address.experiment, 'recipe.toml')}`."
        )


class Target(NamedTuple):
    """A point to measure again."""

    address: Address
    version: str = ""
    """A version to take as it was recorded. By default, the point's newest and what is on disk."""


class StoredPoint(NamedTuple):
    parameters: dict[str, Value]
    version: Version | None
    """The newest in which it was measured."""
    working_version: Version | None
    """The newest in which it succeeded, which is the one to compare with."""
    harness: Harnessed | None = None
    """If it is a benchmark within a harness."""


def stored_points(store: Store, name: str, uids: Sequence[str]) -> dict[str, StoredPoint]:
    runs, experiment = store.runs_of(name, ids_from_text(uids)), store.experiment(name)
    versions = experiment.versions
    places = {version.id: place for place, version in enumerate(versions)}
    found: dict[str, StoredPoint] = {}
    for run in sorted(map(runs.run, range(len(runs))), key=lambda run: places.get(run.version, -1)):
        before = found.get(run.uid, StoredPoint({}, None, None))
        version = versions[places[run.version]] if run.version in places else None
        working = version if run.status == "ok" else before.working_version
        harness = before.harness or harness_of(experiment, run)
        found[run.uid] = StoredPoint(before.parameters | run.parameters, version, working, harness)
    if missing := set(uids) - found.keys():
        raise PerfxError(f"{name} has no point {min(missing)}.")
    return found


def plan_rerun(
    store: Store,
    targets: Sequence[Target],
    options: Options = DEFAULTS,
    *,
    as_recorded: bool = False,
    command: str = "",
) -> Plan:
    """Where the files on disk differ from a point's version, the plan has both, the recorded one first."""
    targets = list(dict.fromkeys(targets))
    planners = {
        name: _Planner(
            store, name, [address.uid for address, _ in targets if address.experiment == name], command
        )
        for name in {target.address.experiment for target in targets}
    }
    points = []
    for (name, uid), version in targets:
        planner = planners[name]
        points += [planner.recorded(uid, version)] if version or as_recorded else planner.current(uid)
    return _plan(store, list(planners.values()), points, options)


def plan_variant(
    store: Store,
    target: Target,
    changes: Mapping[str, Value],
    options: Options = DEFAULTS,
    *,
    as_recorded: bool = False,
) -> Plan:
    """A stored point's program, with some of the point's values changed."""
    (name, uid), version = target
    planner = _Planner(store, name, [uid])
    known = store.experiment(name).parameter_names
    if strangers := changes.keys() - set(known):
        stranger = min(strangers)
        raise PerfxError(f"{name} has no parameter called {stranger}. {did_you_mean(stranger, known)}")
    before = planner.stored[uid]
    planner.stored[uid] = before._replace(parameters={**before.parameters, **changes})
    original = planner.recorded(uid, version) if version or as_recorded else planner.current(uid)[-1]
    variant = variant_of(store, original, {})  # The planner has put the changes in already.
    _check_variant(original, changes)
    stored = replace(original, parameters=before.parameters)
    if original in planner.own or (not _lacking_values(stored, known) and is_trusted(store, stored)):
        planner.own.add(variant)  # The user has just typed all that is new in it.
    planner.baselines.clear()
    return _plan(store, [planner], [variant], options)


def variant_of(store: Store, point: Point, changes: Mapping[str, Value]) -> Point:
    """The point with other values, which must keep to its recipe's constraints."""
    recipe = point.packed.recipe
    values = {
        k: canonical(value) for k, value in {**point.parameters, **changes}.items() if value is not None
    }
    check_recipe(recipe, values)
    _check_variant(point, changes)
    given = {name: levels[0] for name, levels in recipe.parameters.items()} | values
    if not allowed(recipe, {name: Coded.constant(value, 1) for name, value in given.items()}, 1)[0]:
        raise PerfxError(f"These values break the recipe's constraints: {'; '.join(recipe.constraints)}.")
    [uid] = point_uids_for(store, point.experiment, [values])
    return replace(point, uid=uid, parameters=values)


def _check_variant(point: Point, changes: Mapping[str, Value]) -> None:
    if point.benchmark and (own := changes.keys() - placeholders(point.packed.recipe)):
        raise PerfxError(f"{min(own)} is set by the harness, and not by perfx. Change it in the benchmark.")


def trust_experiment(store: Store, name: str) -> None:
    """Agree to run a sample that perfx ships. Call it before anything from outside can have joined it."""
    uids = [id_text(uid) for uid in np.unique(store.uids(name))]
    planner = _Planner(store, name, uids)
    for uid in uids:
        with suppress(PerfxError):  # A point that cannot run needs no consent.
            trust_points(store, planner.current(uid))


def _plan(store: Store, planners: list["_Planner"], points: list[Point], options: Options) -> Plan:
    return Plan(
        points=points,
        options=options,
        experiment_ids={planner.name: store.id_of(planner.name) for planner in planners},
        sources={source.version: source for planner in planners for source in planner.sources.values()},
        baselines=frozenset().union(*(planner.baselines for planner in planners)),
        own=frozenset().union(*(planner.own for planner in planners)),
        notes=tuple(dict.fromkeys(note for planner in planners for note in planner.notes)),
    ).checked()


def _lacking_values(point: Point, parameter_names: Sequence[str]) -> set[str]:
    """The parameters that the point's commands use, but of which it has no value."""
    return placeholders(point.packed.recipe).intersection(parameter_names) - point.parameters.keys()


class _Planner:
    """Turns stored points of one experiment into points to measure."""

    def __init__(self, store: Store, name: str, uids: Sequence[str], command: str = "") -> None:
        self._store, self.name, self._command = store, name, command
        self._experiment, self._origins = store.experiment(name), store.origins(name)
        self._own_key = store.recipe_key(name)
        self._recipes: dict[str, PackedRecipe] = {}
        self.stored = stored_points(store, name, uids)
        self.sources: dict[tuple[str, str], Source] = {}
        self.baselines: set[Point] = set()
        self.own: set[Point] = set()
        self.notes: list[str] = []

    def recorded(self, uid: str, version_name: str) -> Point:
        """The point in the named version, or else in its newest, with that version's stored files."""
        stored, versions = self.stored[uid], self._experiment.versions
        version = find_version(versions, version_name) if version_name else stored.version
        if not version:
            return self.current(uid)[-1]
        if not version.recipe:
            name = version_names(versions)[version.id]
            raise PerfxError(f"The store lacks the files of version {name}, so it cannot be measured again.")
        return self._point(uid, stored.parameters, self._packed(version.recipe), version)

    def current(self, uid: str) -> list[Point]:
        """The point as it is on disk, after its stored version if that is another program."""
        stored = self.stored[uid]
        parameters = stored.parameters
        source = self._source(uid, parameters)
        newest, working = stored.version, stored.working_version
        if newest and newest.recipe == source.packed.key and not (source.origin or source.folder):
            return [self._point(uid, parameters, source.packed, newest)]
        point = self._point(uid, parameters, source.packed, source.version)
        old = None
        if working and working.recipe:
            old = replace(point, packed=self._packed(working.recipe), version=working)
        if source.origin and self._vouches(point, old):
            self.own.add(point)
        if (
            not old
            or old.packed.digest == point.packed.digest
            or bool(old.packed.recipe.results) != bool(point.packed.recipe.results)
            or old.packed.recipe.name != point.packed.recipe.name
        ):
            return [point]
        renewed = with_credentials_of(old, point)
        if renewed is not old and point in self.own and is_trusted(self._store, old):
            self.own.add(renewed)
        self.baselines.add(renewed)
        return [renewed, point]

    def _vouches(self, point: Point, old: Point | None) -> bool:
        """Whether its values are the user's too: listed in the recipe, or agreed to in the old version."""
        recipe = point.packed.recipe
        used = placeholders(recipe) & point.parameters.keys()
        foreign = {name for name in used if point.parameters[name] not in recipe.parameters.get(name, ())}
        if not foreign:
            return True
        return old is not None and foreign <= placeholders(old.packed.recipe) and is_trusted(self._store, old)

    def _source(self, uid: str, parameters: Mapping[str, Value]) -> Source:
        """The recipe that measured the point, or else the experiment's own. It is read again if it can be."""
        version = self.stored[uid].version
        if self._command:
            return self._harness_source(uid)
        if version and version.recipe and not self._experiment.stand_in:
            key, origin = version.recipe, self._origin_of(version)
        elif self._own_key:
            key, origin = self._own_key, self._origins.get("")
        elif self.stored[uid].harness:
            return self._harness_source(uid)
        else:
            raise NoRecipeError(Address(self.name, uid))
        place = key, origin.recipe if origin else ""
        if place not in self.sources:
            source = Source(self._packed(key))
            # A value that this point lacks is refused later, with the point's name.
            known = {**dict.fromkeys(self._experiment.parameter_names, 1), **parameters}
            if origin and is_on_disk(origin):
                source = Source.reload(origin, source.packed, known)
            elif origin and origin != Origin():
                self.notes.append(
                    f"{origin.recipe or 'A source file'} is gone, so the stored copy is measured."
                )
            elif source.packed.files and not self._experiment.stand_in:
                self.notes.append(_NO_ORIGIN.format(suggested("attach", self.name, "recipe.toml")))
            check_recipe(source.packed.recipe, known)
            self.sources[place] = source
        return self.sources[place]

    def _harness_source(self, uid: str) -> Source:
        """With the command that is given now, or was for another benchmark, or else that the file names."""
        if not (harness := self.stored[uid].harness):
            raise PerfxError(f"--command runs a harness, but {self.name}:{uid} is no benchmark of one.")
        typed = (v.recipe for v in reversed(self._experiment.versions) if v.recipe and v.id in self._origins)
        if self._command:
            source = Source(harness_recipe(self.name, self._command, harness.format), Origin())
        elif key := next(typed, ""):
            source = Source(self._packed(key))
        elif harness.command:
            source = Source(harness_recipe(self.name, harness.command, harness.format))
        else:
            raise NoCommandError(Address(self.name, uid))
        return self.sources.setdefault((source.packed.key, ""), source)

    def _origin_of(self, version: Version) -> Origin | None:
        """Where the version was read from, or else where the recipe of the same name was last read from."""
        origin, latest = self._origins.get(version.id), self._origins.get("")
        if (origin and is_on_disk(origin)) or not latest:
            return origin
        same_name = self._packed(self._own_key).recipe.name == self._packed(version.recipe).recipe.name
        return latest if same_name else origin

    def _point(self, uid: str, parameters: dict[str, Value], packed: PackedRecipe, version: Version) -> Point:
        harness, stand_in = self.stored[uid].harness, self._experiment.stand_in
        if harness and packed.recipe.times_processes and not stand_in:
            stand_in = True
            self.notes.append(WHOLE_PROCESS)
        benchmark = harness.benchmark if harness and packed.recipe.results else ""
        point = Point(self.name, uid, parameters, packed, stand_in, version, benchmark)
        if unknown := _lacking_values(point, self._experiment.parameter_names):
            raise PerfxError(f"{self.name}:{uid} cannot be run: its {min(unknown)} is unknown.")
        return point

    def _packed(self, key: str) -> PackedRecipe:
        if key not in self._recipes:
            self._recipes[key] = self._store.contents.recipe(key)
        return self._recipes[key]
