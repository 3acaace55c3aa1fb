"""Settling which version a job measures.

A plan knows its recipe, files and commit. Only a host can say whether the files that the program reads
outside those are as an earlier version saw them, so the version is settled once the hosts have answered.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import count

import msgspec

from perfx.core.errors import PerfxError
from perfx.core.git import descendants
from perfx.core.version import WRITTEN, Commit, Inputs, Version, version_names
from perfx.measuring.plan import Plan
from perfx.measuring.source import PROGRAM_DIGITS, Source
from perfx.runners.machine import Machine
from perfx.runners.point import Point
from perfx.storage.store import Store

_ID_DIGITS = 16


class Settled(msgspec.Struct, frozen=True):
    """A version of an experiment, with what the store must be told of it before its first run."""

    experiment: str
    version: Version
    source: Source | None = None
    """None for a stored version that is measured as recorded."""
    inputs: Inputs = {}
    later_commits: frozenset[str] = frozenset()
    """The version stands before any version of these commits."""

    def keep(self, store: Store) -> None:
        """Store it, unless it is there. Call within a transaction."""
        if not self.source:
            return
        name, held = self.experiment, store.experiment(self.experiment)
        if all(version.id != self.version.id for version in held.versions):
            place = _first_place(held.versions, self.later_commits)
            if commit := self.source.revision:
                edits = (n for n, other in enumerate(held.versions) if other.commit == _edited(commit))
                place = min(place, next(edits, place))
            versions = (*held.versions[:place], self.version, *held.versions[place:])
            store.contents.put_recipe(self.source.packed)
            store.put_experiment(msgspec.structs.replace(held, versions=versions))
            store.put_inputs(name, self.version.id, self.inputs)
        if self.source.origin:
            store.put_origin(name, self.version.id, self.source.origin)


def settle(store: Store, plan: Plan, machines: Sequence[Machine]) -> tuple[Plan, list[Settled], list[str]]:
    """The plan with each point's version settled, those versions, and notes. Nothing is stored yet.

    A point that only serves to compare with is dropped if its version can no longer be measured.
    """
    settled: dict[tuple[str, Version | None], Settled | None] = {}
    planned = {version.commit.hash for version in plan.sources if version.commit}
    notes = []
    for point in plan.points:
        key = point.experiment, point.version
        if key in settled:
            continue
        assert point.version
        history = _History(store, point.experiment, machines)
        source = None if point.version.id else plan.sources[point.version]
        if source and source.revision:
            settled[key] = history.version_at(source, planned)
        elif source:
            settled[key] = history.version_of(source, same_commit=bool(plan.new))
        elif changed := history.changed_inputs(point.version):
            name = version_names(history.versions)[point.version.id]
            reason = (
                f"Version {name} cannot be measured again: {changed[0]} has changed, and is not in `files`."
            )
            if point not in plan.baselines:
                raise PerfxError(reason)
            settled[key] = None
            notes.append(reason)
        else:
            settled[key] = Settled(point.experiment, point.version)
    points = {
        point: replace(point, version=found.version)
        for point in plan.points
        if (found := settled[point.experiment, point.version])
    }
    return plan.with_points(points), [found for found in settled.values() if found], notes


def version_id(point: Point) -> str:
    return point.version.id if point.version else ""


def machine_key(machine: Machine) -> str:
    """What `Inputs` know the machine by."""
    return str(machine.hello["facts"]["machine"])


class _History:
    """An experiment's versions, beside what its hosts hold now."""

    def __init__(self, store: Store, name: str, machines: Sequence[Machine]) -> None:
        self._store, self._name = store, name
        self._machines = {machine_key(machine): machine for machine in machines}
        self.versions = store.experiment(name).versions if name in store else ()

    def changed_inputs(self, version: Version) -> list[str]:
        recorded = self._recorded(version)
        return changed_paths(recorded, self._now([recorded])) or self._changed_repository(version)

    def _changed_repository(self, version: Version) -> list[str]:
        """A version that ran in a `directory` of a repository can be measured only while it is unchanged."""
        if not (version.commit and self._store.contents.listed_recipe(version.recipe)[0].directory):
            return []
        origin = self._store.origins(self._name).get(version.id)
        now = Source(self._store.contents.recipe(version.recipe), origin).version
        changed = now.commit and now.program != version.program[:PROGRAM_DIGITS]
        return ["a file that git tracks"] if changed else []

    def version_of(self, source: Source, *, same_commit: bool) -> Settled:
        """What is on disk is the newest version, unless an older commit is checked out.

        Without `same_commit`, a commit that leaves the program as it was does not make a new version.
        """
        program, inputs = self._program(source.version.program)
        later = self._later_commits(source) if same_commit else frozenset()
        before = self.versions[: _first_place(self.versions, later)]
        if before and (last := before[-1]).recipe:
            commit_fits = last.commit == source.version.commit or not same_commit
            if last.program == program and commit_fits:
                return Settled(self._name, last, source)
        return Settled(self._name, self._new_version(source, program), source, inputs, later)

    def version_at(self, source: Source, planned: Iterable[str]) -> Settled:
        """A commit's files are one version whenever they are measured, which stands where its ancestry says.

        `planned` are the commits of the versions that are about to be stored with it.
        """
        assert source.revision and source.folder
        program, inputs = self._program(source.version.program)
        for held in reversed(self.versions):
            if (
                held.program == program
                and held.commit
                and not held.commit.dirty
                and held.commit.hash == source.revision.hash
            ):
                return Settled(self._name, held, source)
        others = {*planned, *(held.commit.hash for held in self.versions if held.commit)}
        later = descendants(source.folder, source.revision.hash, others) | {source.precedes}
        return Settled(self._name, self._new_version(source, program), source, inputs, frozenset(later))

    def _new_version(self, source: Source, program: str) -> Version:
        version = msgspec.structs.replace(source.version, program=program, date=time.time())
        return msgspec.structs.replace(version, id=self._free_id(version))

    def _program(self, digest: str) -> tuple[str, Inputs]:
        """The program that this recipe and today's inputs make, and all that is known of those inputs."""
        recorded: dict[str, Inputs] = {}
        for version in reversed(self.versions):
            if version.program[:PROGRAM_DIGITS] == digest and version.program not in recorded:
                recorded[version.program] = self._recorded(version)
        now = self._now(recorded.values())
        for program, inputs in recorded.items():
            if not changed_paths(inputs, now):
                return program, inputs
        if not recorded:
            return digest, {}
        return f"{digest}-{_digest([list(recorded), now])}", _as_now(next(iter(recorded.values())), now)

    def _recorded(self, version: Version) -> Inputs:
        return self._store.inputs(self._name, version.id)

    def _now(self, recorded: Iterable[Inputs]) -> Inputs:
        """Today's digest of every file in these records that one of the job's hosts still has."""
        now: Inputs = {}
        for key, machine in self._machines.items():
            if paths := {path for inputs in recorded for path in inputs.get(key, ())}:
                now[key] = {path: state.digest for path, state in machine.file_states(sorted(paths)).items()}
        return now

    def _later_commits(self, source: Source) -> frozenset[str]:
        commit = source.version.commit
        others = {version.commit.hash for version in self.versions if version.commit}
        if not commit or commit.dirty or not source.folder or others <= {commit.hash}:
            return frozenset()
        return frozenset(descendants(source.folder, commit.hash, others))

    def _free_id(self, version: Version) -> str:
        """An unused id, which is the same in every store for the same content and commit."""
        taken = {held.id for held in self.versions}
        if not version.commit and len(version.program) == _ID_DIGITS and version.program not in taken:
            return version.program
        ids = (_digest([version.program, version.commit, number]) for number in count())
        return next(candidate for candidate in ids if candidate not in taken)


def changed_paths(old: Inputs, new: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The files of `old` that differ or are gone, on the machines that both know."""
    return sorted(
        {
            path
            for key in old.keys() & new.keys()
            for path, digest in old[key].items()
            if digest not in (WRITTEN, new[key].get(path))
        }
    )


def _as_now(inputs: Inputs, now: Inputs) -> Inputs:
    """The same files with today's digests, less those that are gone."""
    return {
        key: {
            path: WRITTEN if digest == WRITTEN else now[key][path]
            for path, digest in inputs[key].items()
            if path in now[key]
        }
        for key in inputs.keys() & now.keys()
    }


def _first_place(versions: Sequence[Version], commits: frozenset[str]) -> int:
    """The place of the first version of one of these commits, or else the end."""
    places = (place for place, held in enumerate(versions) if held.commit and held.commit.hash in commits)
    return next(places, len(versions))


def _edited(commit: Commit) -> Commit:
    return msgspec.structs.replace(commit, dirty=True)


def _digest(parts: object) -> str:
    return sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:_ID_DIGITS]
