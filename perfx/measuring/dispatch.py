"""Handing a plan's points to its machines, a batch at a time."""

import math
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from perfx.core.records import Details, Run, Sweep
from perfx.core.text import counted
from perfx.core.uid import new_id
from perfx.measuring.detached import through_slurm
from perfx.measuring.plan import Plan
from perfx.measuring.progress import Tracker
from perfx.measuring.recording import Recorder, prepare_experiments
from perfx.measuring.resume import Earlier, changed_input, note_inputs
from perfx.runners.batch import Batch
from perfx.runners.link import HostError
from perfx.runners.machine import Machine
from perfx.runners.point import Point
from perfx.runners.trial import UNFINISHED, Trial, blank_run
from perfx.stats.stopping import Rule
from perfx.storage.store import Store

MOST_INTERLEAVED = 100
"""A larger sweep goes in batches, so that its first points are finished long before its last are built."""


class Backlog:
    """Points that wait for a machine. What a dying machine hands back goes to another."""

    def __init__(self, points: Sequence[Point], takers: int, most: int) -> None:
        self._points, self._takers, self._most = list(points), takers, most
        self._busy = 0
        self._changed = threading.Condition()

    @contextmanager
    def batch(self) -> Iterator[list[Point]]:
        """Empty once all is done. Points left in the list are handed back."""
        with self._changed:
            self._changed.wait_for(lambda: self._points or not self._busy)
            # Shares shrink as the end nears, so that the machines finish together.
            share = math.ceil(len(self._points) / (2 * self._takers - 1))
            size = min(share, self._most)
            taken, self._points[:size] = self._points[:size], []
            self._busy += 1
        try:
            yield taken
        finally:
            with self._changed:
                self._points[:0] = taken
                self._busy -= 1
                self._changed.notify_all()


class Dispatch:
    def __init__(
        self, store_path: Path, plan: Plan, machines: list[Machine], rule: Rule, job: int, tracker: Tracker
    ) -> None:
        self._store_path, self._plan, self._rule, self._job, self._tracker = (
            store_path,
            plan,
            rule,
            job,
            tracker,
        )
        self.notes = _shared_machines(machines)
        self.left_with_slurm = 0
        self._runs: dict[Machine, list[tuple[Point, Run]]] = {machine: [] for machine in machines}
        self._earlier = Earlier(plan.earlier if self._inputs_are_unchanged(machines) else [], rule.max_runs)
        seed = plan.options.seed
        self._details = Details(seed=random.randrange(2**31) if seed is None else seed)
        self._backlogs: dict[Machine, Backlog] = {}
        resumed: list[Run] = []
        for team in [machines] if plan.options.split else [[machine] for machine in machines]:
            points = [point for point in plan.points if not self._is_done(point, team, resumed)]
            backlog = Backlog(points, len(team), MOST_INTERLEAVED if plan.interleaved else 1)
            self._backlogs |= dict.fromkeys(team, backlog)
        if plan.sweep and all(machine.host.slurm is None for machine in machines):
            earlier = resumed[0].details.sweep if resumed else None
            size = len(plan.points) * len({*self._backlogs.values()})
            self._details = replace(self._details, sweep=Sweep(earlier.id if earlier else new_id(), size))
        if kept := sum(len(run.samples) for run in resumed):
            self.notes.append(
                f"Resumed an interrupted sweep, keeping {counted(kept, 'sample')}. --fresh starts anew."
            )

    def runs(self) -> list[Run]:
        order = {point: place for place, point in enumerate(self._plan.points)}
        hosts = list(self._runs.values())
        groups = [[pair for pairs in hosts for pair in pairs]] if self._plan.options.split else hosts
        return [run for pairs in groups for _, run in sorted(pairs, key=lambda pair: order[pair[0]])]

    def work(self, machine: Machine) -> None:
        """On a thread of the machine's own, until nothing is left for it."""
        with Store(self._store_path) as store:
            if machine.host.slurm is not None:
                self._submit(store, machine)
                return
            try:
                while not machine.cancelled.is_set():
                    with self._backlogs[machine].batch() as points:
                        if not points or machine.cancelled.is_set():
                            return
                        self._measure(store, machine, points)
            except HostError as error:
                if not machine.cancelled.is_set():
                    self.notes.append(str(error))
                    self._tracker.failed(str(error))

    def _submit(self, store: Store, machine: Machine) -> None:
        plan = self._plan
        try:
            runs, note = through_slurm(store, machine, plan, self._rule.min_runs, self._job, self._tracker)
        except HostError:
            if machine.cancelled.is_set():
                return
            raise
        self._runs[machine] = runs
        self.notes += [note] if note else []
        self.left_with_slurm += len(plan.points) - len(runs) if plan.options.detach else 0

    def _inputs_are_unchanged(self, machines: list[Machine]) -> bool:
        for machine in machines:
            own = [run for run in self._plan.earlier if run.environment.get("host") == machine.name]
            if own and (name := changed_input(own, machine.stamps(self._plan.points))):
                self.notes.append(f"{name} has changed since the sweep was interrupted, so it began anew.")
                return False
        return True

    def _is_done(self, point: Point, team: list[Machine], resumed: list[Run]) -> bool:
        for machine in team if self._plan.earlier and team[0].host.slurm is None else ():
            if run := self._earlier.like(blank_run(point, machine.environment(point))):
                resumed.append(run)
                if run.status not in UNFINISHED:
                    self._runs[machine].append((point, run))
                    self._tracker.begun(point.experiment, run)
                    return True
        return False

    def _measure(self, store: Store, machine: Machine, points: list[Point]) -> None:
        """Takes the points that it has dealt with out of the list."""
        batch, now = new_id(), time.time()
        blanks = [
            replace(blank_run(p, machine.environment(p), replace(self._details, batch=batch)), started=now)
            for p in points
        ]
        runs = [self._earlier.like(blank) or blank for blank in blanks]
        trials = {Trial(point.experiment, run): point for point, run in zip(points, runs, strict=True)}
        recorder = Recorder(store, self._tracker)
        stamps = machine.stamps(points) if self._plan.sweep else {}
        for trial, point in trials.items() if stamps else ():
            note_inputs(trial, point.named, stamps)

        def forget_outputs() -> None:
            """What the commands have changed by now is what they write."""
            read = {name: now for name, now in machine.stamps(points).items() if now == stamps.get(name)}
            if read != stamps:
                for trial, point in trials.items():
                    note_inputs(trial, point.named, read)
                recorder.note(list(trials))

        with store.transaction():
            prepare_experiments(store, self._plan, points)
            recorder.begin(list(trials))
        options, seed = self._plan.options, str(self._details.seed)
        try:
            Batch(
                machine,
                trials,
                options,
                self._rule,
                self._job,
                seed,
                recorder,
                forget_outputs if stamps else None,
            ).measure()
        finally:
            points[:] = [point for trial, point in trials.items() if trial.ended == "lost"]
            self._runs[machine] += zip(trials.values(), recorder.end(list(trials)), strict=True)


def _shared_machines(machines: Sequence[Machine]) -> list[str]:
    names: dict[str, list[str]] = {}
    for machine in (machine for machine in machines if machine.host.slurm is None):
        names.setdefault(machine.hello["identity"], []).append(machine.host.name)
    return [
        f"{', '.join(alike)} are one machine, so their measurements may have disturbed each other."
        for alike in names.values()
        if len(alike) > 1
    ]
