"""From a batch's points to suites, and from their benchmarks to the store."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial

from msgspec.structs import replace

from perfx.core.columns import Value
from perfx.core.commands import placeholders
from perfx.core.dimension import Dimension
from perfx.core.recipe import Results
from perfx.core.records import Run
from perfx.core.uid import new_id
from perfx.measuring.harnesses.reading import Reading
from perfx.measuring.harnesses.suite import TELLING_APART, Suite
from perfx.measuring.recording import Recorder, extend_experiment
from perfx.measuring.run_history import note_run_spreads
from perfx.runners.agent.messages import Event
from perfx.runners.harnesses.driver import Benchmark
from perfx.runners.point import Point
from perfx.runners.trial import Trial, way_of_commands
from perfx.stats.stopping import MOST_COMPARED
from perfx.storage.adding import point_uids_for
from perfx.storage.store import Store


def suites_of(
    store: Store, points: Sequence[Point], blank: Callable[[Point], Run], everything: Sequence[Point]
) -> dict[Suite, list[Point]]:
    """Points that are benchmarks of one command share its executions. `everything` are the whole job's."""
    groups: dict[object, list[Point]] = {}
    seen: Counter[object] = Counter()
    for point in points:
        used = sorted(placeholders(point.packed.recipe))
        command = point.experiment, point.version, point.packed.key, repr([point.values.get(n) for n in used])
        key = command, point.benchmark, *map(point.parameters.get, TELLING_APART)
        seen[key] += 1  # A command that is compared with itself must run twice.
        groups.setdefault((command, seen[key]) if point.benchmark else point, []).append(point)
    taken = {name for point in everything for name in point.command_columns}
    readings: dict[tuple[str, str], Reading] = {}
    suites: dict[Suite, list[Point]] = {}
    own_values: dict[str, dict[str, Value]] = {}  # Shared, since one suite may crash on what another read.
    for members in groups.values():
        first = members[0]
        results = first.packed.recipe.harness
        reading = readings.setdefault((first.experiment, repr(results)), Reading(results, taken))
        process = Trial(first.experiment, blank(first), way_of_commands(first))
        chosen = [blank(point) for point in members if point.benchmark]
        suite = Suite(process, chosen, reading, partial(point_uids_for, store, first.experiment))
        suite.own_values = own_values
        suites[suite] = members
    return suites


def compared_suites(
    suites: dict[Suite, list[Point]], pairs: Sequence[tuple[Point, Point]]
) -> list[tuple[Suite, Suite]]:
    """Unless a job names its pairs, a few whole suites are each compared with the first."""
    by_point = {point: suite for suite, points in suites.items() for point in points}
    named = [(by_point[old], by_point[new]) for old, new in pairs if old in by_point and new in by_point]
    if named or len(suites) > MOST_COMPARED:
        return list(dict.fromkeys(named))
    first, *others = suites
    return [(first, other) for other in others]


class SuiteRecorder:
    """Stores each benchmark's run from when it first appears, with the columns that it brings."""

    def __init__(self, store: Store, recorder: Recorder) -> None:
        self._store, self._recorder = store, recorder
        self._begun: set[Trial] = set()
        self._columns: dict[str, set[str]] = {}

    def changed(self, suites: Sequence[Suite], events: Sequence[Event]) -> None:
        self._begin([(suite, trial) for suite in suites for trial in suite.trials])
        self._recorder.heard([trial for suite in suites for trial in suite.trials], events)

    def end(self, suites: Collection[Suite]) -> list[tuple[Suite, Run]]:
        trials = [(suite, trial) for suite in suites for trial in suite.conclude()]
        self._begin(trials)
        runs = self._recorder.end([trial for _, trial in trials])
        return [(suite, run) for (suite, _), run in zip(trials, runs, strict=True)]

    def _begin(self, trials: Sequence[tuple[Suite, Trial]]) -> None:
        for suite in dict.fromkeys(suite for suite, _ in trials):
            self._add_columns(suite)
        if new := [trial for _, trial in trials if trial not in self._begun]:
            self._begun.update(new)
            note_run_spreads(self._store, new)
            self._recorder.begin(new)

    def _add_columns(self, suite: Suite) -> None:
        name = suite.process.experiment
        used = (key for trial in suite.trials for key in trial.benchmark.parameters)
        dimensions = {key: Dimension(key, "parameter") for key in used} | suite.reading.dimensions
        if new := [each for key, each in dimensions.items() if key not in self._columns.get(name, ())]:
            with self._store.transaction():
                extend_experiment(self._store, name, new)
            self._columns.setdefault(name, set()).update(dimensions)


def collected_runs(
    store: Store, recorder: Recorder, task: Trial, results: Results, columns: Sequence[str]
) -> list[Run]:
    """Store the runs of the benchmarks in a Slurm task's executions. `columns` are its `command_columns`."""
    run = task.record(running=True)
    chosen = [replace(run, id=new_id(), samples=[], fingerprint="")] if run.details.benchmark else []
    suite = Suite(task, chosen, Reading(results, columns), partial(point_uids_for, store, task.experiment))
    ended, task.ended = task.ended, None
    while task.executions:
        suite.take(task.executions.popleft(), [Benchmark(each.details.benchmark) for each in chosen])
    task.ended = ended
    return [run for _, run in SuiteRecorder(store, recorder).end([suite])]
