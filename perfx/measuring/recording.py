"""Writing runs to the store while they are measured."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment
from perfx.core.records import Run, Sample
from perfx.measuring.consent import trust_points
from perfx.measuring.plan import Plan
from perfx.measuring.progress import Tracker
from perfx.measuring.source import Source
from perfx.measuring.versions import Settled
from perfx.runners.agent.messages import Event
from perfx.runners.metrics import BUILT_IN, measured_dimension, printed_dimension
from perfx.runners.point import Point
from perfx.runners.trial import Trial
from perfx.storage.adding import create_or_extend
from perfx.storage.store import Store


class StoreSetup(Struct, frozen=True):
    """What the store must hold before a plan's runs can be written."""

    plan: Plan
    versions: Sequence[Settled]
    experiment_ids: dict[str, int]
    """The session's, to which a new experiment is added."""

    def make_room(self, store: Store, points: Sequence[Point]) -> None:
        """Store what the runs of these of the plan's points refer to. Call within a transaction."""
        plan = self.plan
        if plan.new:
            given = next(iter(plan.sources.values()))
            new = _with_benchmarks(store, plan.new) if given.packed.recipe.results else plan.new
            create_or_extend(store, new, given.packed.recipe.name, merge=plan.merge)
            self.experiment_ids[plan.new.name] = store.id_of(plan.new.name)
            if not (plan.merge and store.recipe_key(plan.new.name)):
                adopt_recipe(store, plan.new.name, given)
        for settled in self.versions:
            settled.keep(store)
            source, name = settled.source, settled.experiment
            if source and source.origin and source.origin == store.origins(name).get(""):
                adopt_recipe(store, name, source)
        trust_points(store, points)
        recipes = {(point.experiment, point.packed.key): point.packed.recipe for point in points}
        for (name, _), recipe in recipes.items():
            if not recipe.results:
                printed = [printed_dimension(recipe, metric) for metric in recipe.metrics]
                extend_experiment(store, name, [BUILT_IN["time"], *printed])


def _with_benchmarks(store: Store, new: Experiment) -> Experiment:
    """A harness's own parameters are not known before it runs, so the stored ones are taken for them."""
    held = store.experiment(new.name).dimensions if new.name in store else ()
    return new.with_dimensions(each for each in held if each.role == "parameter")


def adopt_recipe(store: Store, experiment: str, source: Source) -> None:
    """Make it the experiment's own recipe, less any one-off `--set`."""
    packed = source.before_set or source.packed
    if packed.key != store.recipe_key(experiment):
        store.put_recipe(experiment, packed)
    if source.origin:
        store.put_origin(experiment, "", source.origin)
    # Only here, so that remeasuring an older version does not undo a corrected direction.
    stated = {name: metric.better for name, metric in packed.recipe.metrics.items() if metric.better}
    held = store.experiment(experiment)
    dimensions = tuple(
        replace(each, better=stated[each.name]) if each.measured and each.name in stated else each
        for each in held.dimensions
    )
    if dimensions != held.dimensions:
        store.put_experiment(replace(held, dimensions=dimensions))


def extend_experiment(store: Store, name: str, dimensions: Iterable[Dimension]) -> None:
    held = store.experiment(name)
    if (extended := held.with_dimensions(dimensions)) != held:
        store.put_experiment(extended)


class Recorder:
    """Belongs to its store's thread. Progress counts a sample only once it is stored."""

    def __init__(self, store: Store, tracker: Tracker) -> None:
        self._store, self._tracker = store, tracker
        self.phase, self.expect = tracker.phase, tracker.expect
        self._has_column: dict[tuple[str, str], bool] = {}
        self._reported: set[str] = set()

    def begin(self, trials: Sequence[Trial]) -> None:
        with self._store.transaction():
            for trial in trials:
                if trial.stored:
                    self._store.reopen(trial.experiment, [trial.record(running=True)])
            self._put(trials, running=True)
        for trial in trials:
            self._tracker.begun(trial.experiment, trial.record(running=True))

    def heard(self, trials: Sequence[Trial], events: Sequence[Event]) -> None:
        if fresh := [(t, index) for t in trials for index in range(t.stored, len(t.samples))]:
            with self._store.transaction():
                self._store.journal.add_samples(
                    [(t.id, i, self._storable(t, t.samples[i])) for t, i in fresh]
                )
                # A killed run must still say how many loops its samples had, for it to be resumed.
                self._put([t for t, index in fresh if not index and t.details.loops], running=True)
        for trial in trials:
            trial.stored = len(trial.samples)
            self._report(trial)
        self._tracker.heard(trials, events)

    def end(self, trials: Sequence[Trial]) -> list[Run]:
        with self._store.transaction():
            self.heard(trials, [])
            self._put(trials, running=False)
            for name in {trial.experiment for trial in trials}:
                self._store.compact(name)
        for trial in trials:
            self.expect(trial, trial.stored)
        return [trial.record() for trial in trials]

    def _put(self, trials: Sequence[Trial], *, running: bool) -> None:
        for name in {trial.experiment for trial in trials}:
            self._store.journal.put_runs(
                name, [t.record(running=running) for t in trials if t.experiment == name]
            )

    def _report(self, trial: Trial) -> None:
        if trial.message and trial.id not in self._reported:
            self._reported.add(trial.id)
            run = trial.record()
            self._tracker.failed(f"{run.uid[:8]} @ {run.environment['host']}: {run.status}: {trial.message}")

    def _storable(self, trial: Trial, sample: Sample) -> Sample:
        """Take out of the sample any metric whose name the experiment already uses for something else."""
        printed = trial.details.read_from_output  # These got their columns with the plan.
        for name in list(sample.metrics):
            if name not in printed and not self._add_column(trial.experiment, name):
                trial.unknown[name] = "the experiment has another column of that name"
                del sample.metrics[name]
        return sample

    def _add_column(self, experiment: str, metric: str) -> bool:
        """Give the metric a column if it has none yet, and return whether that was possible."""
        if (experiment, metric) not in self._has_column:
            try:
                extend_experiment(self._store, experiment, [measured_dimension(metric)])
                self._has_column[experiment, metric] = True
            except PerfxError:
                self._has_column[experiment, metric] = False
        return self._has_column[experiment, metric]
