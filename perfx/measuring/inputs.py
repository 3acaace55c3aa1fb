"""Learning what a version reads outside its recipe's files, and noticing when that changes under a batch."""

import os
from collections.abc import Mapping

from perfx.core.files import STORE_SUFFIXES
from perfx.core.version import WRITTEN
from perfx.measuring.versions import machine_key, version_id
from perfx.runners.machine import Machine, NamedInputs
from perfx.runners.point import Point
from perfx.runners.trial import Trial
from perfx.storage.store import Store


def named_inputs(machine: Machine, points: list[Point]) -> NamedInputs:
    """The files that these points of one recipe may read, and whether that is all of their `directory`.

    Commands that are timed with no recipe run wherever the user happens to be, so only what they name counts.
    """
    recipe = points[0].packed.recipe
    return machine.named_inputs(points, whole_folder=bool(recipe.directory) and not recipe.is_bench)


def note_inputs(store: Store, experiment: str, version: str, key: str, digests: Mapping[str, str]) -> None:
    """Add to what the version is known to read on the machine with this key. Known digests stay."""
    with store.transaction():
        inputs = store.inputs(experiment, version)
        if digests.keys() - inputs.get(key, {}).keys():
            store.put_inputs(experiment, version, inputs | {key: {**digests, **inputs.get(key, {})}})


class InputWatch:
    """Watches the files that one version's points name, through one batch on one machine."""

    def __init__(self, store: Store, machine: Machine, points: Mapping[Trial, Point]) -> None:
        self._store, self._machine, self._points = store, machine, points
        first = next(iter(points.values()))
        self._experiment, self._version, self._key = first.experiment, version_id(first), machine_key(machine)
        self._paths = _without_store(named_inputs(machine, list(points.values())).paths, store)
        self._states = machine.file_states(self._paths)
        self.notes: list[str] = []

    def begin(self) -> None:
        """Note the inputs before any sample is stored, so that a killed job has still said what it read."""
        recipes = self._unread_recipes()
        self._paths = [path for path in self._paths if path not in recipes]
        self._note({path: state.digest for path, state in self._states.items() if path not in recipes})

    def _unread_recipes(self) -> set[str]:
        """A recipe in its own `directory` is no input, unless a command names it: the version covers it."""
        origins = self._store.origins(self._experiment).values()
        recipes = {os.path.realpath(origin.recipe) for origin in origins if origin.recipe}
        commands = [str(command) for point in self._points.values() for command in point.commands.values()]
        return {path for path in recipes if not any(os.path.basename(path) in line for line in commands)}

    def after_first_round(self) -> None:
        for trial in self._points:
            self._note(trial.read)
        self.after_cleanup()

    def after_cleanup(self) -> None:
        """Tell the commands' outputs, which have changed since the last look, from their inputs."""
        before, self._states = self._states, self._machine.file_states(self._paths)
        written = {path for path in self._paths if before.get(path) != self._states.get(path)}
        self._paths = [path for path in self._paths if path not in written]
        with self._store.transaction():
            inputs = self._store.inputs(self._experiment, self._version)
            known = inputs.get(self._key, {})
            read = {path: known.get(path) or state.digest for path, state in self._states.items()}
            if (updated := known | read | dict.fromkeys(written, WRITTEN)) != known:
                self._store.put_inputs(self._experiment, self._version, inputs | {self._key: updated})

    def after_last_round(self) -> None:
        """A run fails if its program was edited or rebuilt since the job began."""
        self._states = self._machine.file_states(self._paths)
        known = self._store.inputs(self._experiment, self._version).get(self._key, {})
        changed = _differing(known, {path: state.digest for path, state in self._states.items()})
        for trial, point in self._points.items():
            own = _differing(known, trial.read)
            if changed:
                own += [
                    p for p in self._machine.named_inputs([point], whole_folder=False).paths if p in changed
                ]
            if own:
                trial.end(
                    "failed", f"{own[0]} changed during the job, so the samples are not of one program."
                )
        if changed and not any(trial.ended for trial in self._points):
            self.notes.append(f"{changed[0]} changed during the job, so the next job is of a new version.")

    def _note(self, digests: Mapping[str, str]) -> None:
        if digests:
            note_inputs(self._store, self._experiment, self._version, self._key, digests)


def input_watches(store: Store, machine: Machine, points: Mapping[Trial, Point]) -> list[InputWatch]:
    """One for each version among the points."""
    groups: dict[tuple[str, str], dict[Trial, Point]] = {}
    for trial, point in points.items():
        groups.setdefault((point.experiment, version_id(point)), {})[trial] = point
    return [InputWatch(store, machine, group) for group in groups.values()]


def _without_store(paths: list[str], store: Store) -> list[str]:
    """A store that lies in the recipe's `directory` changes with every job, and is no part of the program."""
    own = {os.path.realpath(store.path) + suffix for suffix in STORE_SUFFIXES}
    return [path for path in paths if os.path.realpath(path) not in own]


def _differing(known: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [path for path, digest in now.items() if known.get(path, WRITTEN) not in (WRITTEN, digest)]
