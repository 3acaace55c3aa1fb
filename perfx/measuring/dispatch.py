"""Handing a plan's points to its machines, a batch at a time."""

import math
import random
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from msgspec.structs import replace

from perfx.core.records import Details, Run, Sweep
from perfx.core.text import counted
from perfx.core.uid import new_id
from perfx.measuring.inputs import input_watches, named_inputs
from perfx.measuring.progress import Tracker
from perfx.measuring.recording import Recorder, StoreSetup
from perfx.measuring.resume import EarlierRuns, interrupted_sweep
from perfx.measuring.run_history import note_run_spreads
from perfx.measuring.versions import version_id
from perfx.runners.batch import Batch
from perfx.runners.link import HostError
from perfx.runners.machine import Machine
from perfx.runners.point import Point
from perfx.runners.trial import UNFINISHED, Trial, blank_run, way_of_running
from perfx.stats.stopping import Rule
from perfx.storage.store import Store

MOST_INTERLEAVED = 100
"""A larger sweep goes in batches, so that its first points are finished long before its last are built."""


class Backlog:
    """Points that wait for a machine. What a dying machine hands back goes to another."""

    def __init__(self, points: Sequence[Point], takers: int, most: int, baselines: Collection[Point]) -> None:
        """`baselines` stay with the point that follows them, unless points go one at a time."""
        self._points, self._takers, self._most, self._baselines = list(points), takers, most, baselines
        self._reserved: dict[Machine, list[Point]] = {}
        self._busy = 0
        self._changed = threading.Condition()

    def reserve(self, point: Point, machine: Machine) -> None:
        """Keep the point for the machine that began it, since its samples count on no other."""
        self._points.remove(point)
        self._reserved.setdefault(machine, []).append(point)

    @contextmanager
    def batch(self, machine: Machine) -> Iterator[list[Point]]:
        """Give the next points, or none once all are done. Points left in the list are handed back."""
        with self._changed:
            taken = self._reserved.pop(machine, [])
            if not taken:
                self._changed.wait_for(lambda: self._points or not self._busy)
                size = self._share()
                taken, self._points[:size] = self._points[:size], []
            self._busy += 1
        try:
            yield taken
        finally:
            with self._changed:
                self._points[:0] = taken
                self._busy -= 1
                self._changed.notify_all()

    def _share(self) -> int:
        """How many points the next batch has. Shares shrink, so that the machines finish together."""
        size = min(math.ceil(len(self._points) / (2 * self._takers - 1)), self._most)
        if size and self._most > 1 and self._points[size - 1] in self._baselines:
            return size + 1
        return size


class Dispatch:
    def __init__(
        self,
        open_store: Callable[[], AbstractContextManager[Store]],
        setup: StoreSetup,
        machines: list[Machine],
        rule: Rule,
        job: int,
        tracker: Tracker,
    ) -> None:
        self._open_store, self._setup, self._rule = open_store, setup, rule
        self._job, self._tracker = job, tracker
        self._plan = plan = setup.plan
        self.notes = _shared_machines(machines)
        self.left_with_slurm = 0
        self._runs: dict[Machine, list[tuple[Point, Run]]] = {machine: [] for machine in machines}
        self._earlier = EarlierRuns(self._resumable(machines), rule.max_runs)
        seed = plan.options.seed
        self._details = Details(seed=random.randrange(2**31) if seed is None else seed)
        self._backlogs: dict[Machine, Backlog] = {}
        resumed: list[Run] = []
        for team in [machines] if plan.options.split else [[machine] for machine in machines]:
            resumed += self._share_out(team)
        if plan.sweep and all(machine.host.slurm is None for machine in machines):
            earlier = resumed[0].details.sweep if resumed else None
            size = len(plan.points) * len({*self._backlogs.values()})
            self._details = replace(self._details, sweep=Sweep(earlier.id if earlier else new_id(), size))
        if kept := sum(len(run.samples) for run in resumed):
            self.notes.append(
                f"Resumed an interrupted sweep, keeping {counted(kept, 'sample')}. --fresh starts anew."
            )

    def runs(self) -> list[tuple[Point, Run]]:
        """Return each point with its run, host by host, in the plan's order."""
        order = {point: place for place, point in enumerate(self._plan.points)}
        hosts = list(self._runs.values())
        groups = [[pair for pairs in hosts for pair in pairs]] if self._plan.options.split else hosts
        return [pair for pairs in groups for pair in sorted(pairs, key=lambda pair: order[pair[0]])]

    def work(self, machine: Machine) -> None:
        """Measure on the machine until nothing is left for it. Each machine has a thread of its own."""
        with self._open_store() as store:
            if machine.host.slurm is not None:
                self._submit(store, machine)
                return
            try:
                while not machine.cancelled.is_set():
                    with self._backlogs[machine].batch(machine) as points:
                        if not points or machine.cancelled.is_set():
                            return
                        if points[0].packed.recipe.results:
                            self._measure_suites(store, machine, points)
                        else:
                            self._measure(store, machine, points)
            except HostError as error:
                if not machine.cancelled.is_set():
                    self.notes.append(str(error))
                    self._tracker.failed(str(error))

    def _submit(self, store: Store, machine: Machine) -> None:
        from perfx.measuring.detached import through_slurm

        plan = self._plan
        try:
            runs, note = through_slurm(
                store, machine, self._setup, self._rule.min_runs, self._job, self._tracker
            )
        except HostError:
            if machine.cancelled.is_set():
                return
            raise
        self._runs[machine] = runs
        if note:
            self.notes.append(note)
        if plan.options.detach:
            self.left_with_slurm += len(plan.points) - len(runs)

    def _resumable(self, machines: list[Machine]) -> list[Run]:
        """The runs of an interrupted sweep, if its program is certainly the one that is there now."""
        plan = self._plan
        if (
            not plan.sweep
            or plan.options.fresh
            or any(machine.host.slurm is not None for machine in machines)
        ):
            return []
        with self._open_store() as store:
            runs = interrupted_sweep(store, plan.points[0].experiment)
        if not runs:
            return []
        if runs[-1].version != version_id(plan.points[0]):
            self.notes.append("The program has changed since the sweep was interrupted, so it began anew.")
            return []
        if not all(named_inputs(machine, plan.points).complete for machine in machines):
            self.notes.append("The `directory` is too large to check for changes, so the sweep began anew.")
            return []
        return runs

    def _share_out(self, team: list[Machine]) -> list[Run]:
        """Give the team a backlog of the points that are not finished, and return the runs that are kept."""
        plan = self._plan
        kept, points, begun = [], [], {}
        for point in plan.points:
            if earlier := self._furthest(point, team):
                machine, run = earlier
                kept.append(run)
                if run.status not in UNFINISHED:
                    self._runs[machine].append((point, run))
                    self._tracker.begun(point.experiment, run)
                    continue
                begun[point] = machine
            points.append(point)
        backlog = Backlog(points, len(team), MOST_INTERLEAVED if plan.interleaved else 1, plan.baselines)
        if len(team) > 1:
            for point, machine in begun.items():
                backlog.reserve(point, machine)
        self._backlogs |= dict.fromkeys(team, backlog)
        return kept

    def _furthest(self, point: Point, team: list[Machine]) -> tuple[Machine, Run] | None:
        """The machine on which an interrupted sweep got furthest with the point, and its run there."""
        if not self._earlier:
            return None
        found = [
            (machine, run)
            for machine in team
            if (run := self._earlier.like(blank_run(point, machine.environment(point))))
        ]
        return max(
            found, key=lambda pair: (pair[1].status not in UNFINISHED, len(pair[1].samples)), default=None
        )

    def _measure(self, store: Store, machine: Machine, points: list[Point]) -> None:
        """Measure the points that run no harness, and take those that were not lost out of the list."""
        details, now = replace(self._details, batch=new_id()), time.time()
        own = [point for point in points if not point.packed.recipe.results]
        others = [point for point in points if point.packed.recipe.results]
        blanks = [
            replace(blank_run(point, machine.environment(point), details), started=now) for point in own
        ]
        trials = {
            Trial(point.experiment, run, way_of_running(point)): point
            for point, run in zip(own, self._earlier.carried_on(blanks), strict=True)
        }
        recorder, watches = Recorder(store, self._tracker), input_watches(store, machine, trials)
        with store.transaction():
            self._setup.make_room(store, points)
            for watch in watches:
                watch.begin()
            note_run_spreads(store, list(trials))
            recorder.begin(list(trials))
        options, seed, pairs = self._plan.options, str(details.seed), self._plan.compared
        try:
            Batch(machine, trials, options, self._rule, self._job, seed, recorder, watches, pairs).measure()
        finally:
            points[:] = [point for trial, point in trials.items() if trial.ended == "lost"] + others
            self._runs[machine] += zip(trials.values(), recorder.end(list(trials)), strict=True)
            self.notes += [note for watch in watches for note in watch.notes]

    def _measure_suites(self, store: Store, machine: Machine, points: list[Point]) -> None:
        """Like `_measure`, for the points that run a harness."""
        from perfx.measuring.harnesses.batch import SuiteBatch
        from perfx.measuring.harnesses.storing import SuiteRecorder, compared_suites, suites_of

        plan, details, now = self._plan, replace(self._details, batch=new_id()), time.time()
        own = [point for point in points if point.packed.recipe.results]
        suites = suites_of(
            store,
            own,
            lambda point: replace(blank_run(point, machine.environment(point), details), started=now),
            plan.points,
        )
        commands = {suite.process: members[0] for suite, members in suites.items()}
        recorder, watches = Recorder(store, self._tracker), input_watches(store, machine, commands)
        storing = SuiteRecorder(store, recorder)
        with store.transaction():
            self._setup.make_room(store, own)
            for watch in watches:
                watch.begin()
            storing.changed(list(suites), [])
        batch = SuiteBatch(
            *(machine, commands, plan.options, self._rule, self._job, str(details.seed), recorder, watches),
            suites=list(suites),
            suite_pairs=compared_suites(suites, plan.compared),
            changed=storing.changed,
        )
        try:
            batch.measure()
        finally:
            lost = set()
            for suite, run in storing.end(suites):
                point = next((each for each in suites[suite] if each.uid == run.uid), suites[suite][0])
                self._runs[machine].append((point, run))
                if run.status == "lost":
                    lost.add(point)
            points[:] = [point for point in points if point in lost or point not in own]
            self.notes += [*batch.notes, *(note for watch in watches for note in watch.notes)]


def _shared_machines(machines: Sequence[Machine]) -> list[str]:
    names: dict[str, list[str]] = {}
    for machine in machines:
        if machine.host.slurm is None:
            names.setdefault(machine.hello["identity"], []).append(machine.host.name)
    return [
        f"{', '.join(alike)} are one machine, so their measurements may have disturbed each other."
        for alike in names.values()
        if len(alike) > 1
    ]
