"""A measuring session: links to hosts, over which plans are built and measured."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.measuring.dispatch import Dispatch
from perfx.measuring.hosts import resolve_hosts
from perfx.measuring.inputs import named_inputs
from perfx.measuring.plan import Plan
from perfx.measuring.progress import Progress, Tracker
from perfx.measuring.recording import StoreSetup
from perfx.measuring.versions import settle
from perfx.runners.batch import Batch
from perfx.runners.host import Host
from perfx.runners.link import HostError
from perfx.runners.machine import Machine, job_number
from perfx.runners.point import Point
from perfx.runners.trial import Trial, blank_run, way_of_running
from perfx.storage.own_runs import claim_own_runs
from perfx.storage.store import Store

_T = TypeVar("_T")


@dataclass(frozen=True)
class Result:
    runs: list[Run] = field(default_factory=list)
    """Host by host, in the plan's order."""
    run_ids: dict[str, list[str]] = field(default_factory=dict)
    """By experiment."""
    cancelled: bool = False
    ok: bool = False
    """Whether every point has its successful run, or was left with Slurm as asked."""
    notes: list[str] = field(default_factory=list)
    baseline_ids: frozenset[str] = frozenset()
    """The runs of the plan's `baselines`."""
    planned_uids: dict[str, str] = field(default_factory=dict)
    """By run id, the UID of the plan's point. A suite has many runs, each with a UID of its own."""

    def runs_of(self, uid: str, *, baseline: bool = False) -> list[Run]:
        """The runs that came of a point of the plan, or of its older version."""
        own = (run for run in self.runs if self.planned_uids[run.id] == uid)
        return [run for run in own if (run.id in self.baseline_ids) == baseline]

    def without_baselines(self) -> Self:
        return replace(self, runs=[run for run in self.runs if run.id not in self.baseline_ids])


class Built(NamedTuple):
    ok: bool
    message: str
    binary_digest: str = ""
    fingerprint: str = ""


class Session:
    """Within `with`, it takes any number of plans. It refuses commands that the user has not agreed to."""

    def __init__(self, store_path: Path) -> None:
        self._store_path = store_path
        self._number = job_number()
        self._machines: dict[Host, Machine] = {}
        self._experiment_ids: dict[str, int] = {}
        self._tracker = Tracker()
        self._cancelled = False
        self.overall_progress: Callable[[Progress], Progress] = lambda step: step
        """Work of many steps, such as a search, puts its own measure of progress here."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._on_each(list(self._machines.values()), Machine.close)

    def follow(self, plan: Plan) -> None:
        """From now on, the plan's names mean the experiments that had them when it was made."""
        for name, key in plan.experiment_ids.items():
            self._experiment_ids.setdefault(name, key)

    @contextmanager
    def open_store(self) -> Iterator[Store]:
        """A connection for this thread, in which the session's experiments keep their names."""
        with Store(self._store_path) as store, store.following(self._experiment_ids):
            yield store

    def progress(self) -> Progress:
        return self.overall_progress(self._tracker.snapshot())

    def cancel(self) -> None:
        self._cancelled = True
        for machine in list(self._machines.values()):
            machine.cancel()

    def leave(self) -> None:
        """Like `cancel`, but what is with Slurm goes on, to be collected later."""
        for machine in list(self._machines.values()):
            machine.left = True
        self.cancel()

    def measure(self, plan: Plan) -> Result:
        phase = "failed"
        try:
            result = self._measure(plan)
            phase = "cancelled" if result.cancelled else "done" if result.ok else "failed"
            return result
        except HostError:
            if not self._cancelled:
                raise
            phase = "cancelled"
            return Result(cancelled=True)
        finally:
            self._tracker.phase(phase)

    def build(self, plan: Plan) -> list[Built]:
        """Build on the plan's first host. Nothing is stored, and `measure` then finds the builds cached."""
        machine = self._first_machine(plan)
        try:
            trials = self.build_on(machine, plan)
        except HostError:
            if not self._cancelled:
                raise
            return [Built(False, "Cancelled.")] * len(plan.points)
        return [
            Built(not t.ended, t.message, t.details.binary_digest, t.record().fingerprint) for t in trials
        ]

    def build_on(self, machine: Machine, plan: Plan) -> list[Trial]:
        """Build the plan's points on one of its `machines`, and return a trial for each."""
        points = {Trial(p.experiment, blank_run(p, {}), way_of_running(p)): p for p in plan.points}
        rule = plan.options.rule(plan.points[0].packed.recipe, len(points))
        Batch(machine, points, plan.options, rule, self._number, "", self._tracker).build()
        machine.ask("unlock")
        return list(points)

    def machines(self, plan: Plan) -> list[Machine]:
        """The plan's hosts that answer. Like `measure`, it refuses a plan that lacks consent."""
        return self._connect(self._hosts(plan), plan)[0]

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def call(self, plan: Plan, words: Sequence[str]) -> tuple[bool, str]:
        """Run a command, untimed, where the plan's first point is built. Gives its success and its output."""
        return self._first_machine(plan).call(plan.points[0], words)

    def knows_all_inputs(self, plan: Plan) -> bool:
        """Whether all that the plan's program may read is watched, so that stored runs can be reused."""
        machines = self.machines(plan)
        return self._cancelled or all(named_inputs(machine, plan.points).complete for machine in machines)

    def _first_machine(self, plan: Plan) -> Machine:
        [machine], _ = self._connect(self._hosts(plan)[:1], plan)
        return machine

    def _measure(self, plan: Plan) -> Result:
        hosts = self._hosts(plan)
        self._tracker.phase("connecting")
        machines, notes = self._connect(hosts, plan)
        if self._cancelled:
            return Result(cancelled=True)
        with self.open_store() as store:
            for machine in machines:
                machine.check_folders(plan.points)
            plan, versions, dropped = settle(store, plan, machines)
        wanted = len(plan.points) * (1 if plan.options.split else len(hosts))
        rule = plan.options.rule(plan.points[-1].packed.recipe, len(plan.points))
        self._tracker.restart(wanted, rule.min_runs)
        setup = StoreSetup(plan, versions, self._experiment_ids)
        dispatch = Dispatch(self.open_store, setup, machines, rule, self._number, self._tracker)
        self._on_each(machines, dispatch.work)
        pairs = dispatch.runs()
        return Result(
            runs=[run for _, run in pairs],
            run_ids=self._tracker.snapshot().run_ids,
            cancelled=self._cancelled,
            ok=_count_succeeded(pairs) + dispatch.left_with_slurm == wanted,
            notes=list(dict.fromkeys([*plan.notes, *notes, *dropped, *dispatch.notes])),
            baseline_ids=frozenset(run.id for point, run in pairs if point in plan.baselines),
            planned_uids={run.id: point.uid for point, run in pairs},
        )

    def _hosts(self, plan: Plan) -> list[Host]:
        self.follow(plan)
        with self.open_store() as store:
            if plan.needs_consent(store):
                raise PerfxError(
                    "These commands are imported or have changed, and you have not agreed to run them. "
                    "See them with --dry-run, and agree with --trust."
                )
            hosts = resolve_hosts(store, plan.options.on)
        if unset := [name for name in plan.marked_variables if name not in os.environ]:
            raise PerfxError(
                f"The recipe takes {', '.join(unset)} from your environment, "
                "since no export holds a credential. Set your own, and try again."
            )
        queued = [host.slurm is not None for host in hosts]
        if plan.options.detach and not all(queued):
            raise PerfxError("Only Slurm runs a job while perfx is away: add --on slurm, or drop --detach.")
        if plan.options.split and len(hosts) > 1 and any(queued):
            raise PerfxError("Slurm shares points among its nodes itself, so it cannot be part of a --split.")
        return hosts

    def _connect(self, hosts: list[Host], plan: Plan) -> tuple[list[Machine], list[str]]:
        """Return the machines that answer, and why the others do not. Only a split plan can spare some."""

        def connect(machine: Machine) -> str:
            try:
                machine.connect()
            except HostError as error:
                return str(error)
            return ""

        machines = [self._machines.setdefault(host, Machine(host)) for host in hosts]
        if self._cancelled:
            self.cancel()
        errors = self._on_each(machines, connect)
        if self._cancelled:
            return machines, []
        if all(errors) or (any(errors) and not plan.options.split):
            raise HostError("\n".join(filter(None, errors)))
        reached = [machine for machine, error in zip(machines, errors, strict=True) if not error]
        with self.open_store() as store:
            for machine in reached:
                claim_own_runs(store, {"host": machine.name, **machine.hello["facts"]})
        return reached, [error for error in errors if error]

    def _on_each(self, machines: Sequence[Machine], work: Callable[[Machine], _T]) -> list[_T]:
        """Work on all at once. An error in one, or Ctrl-C, stops the others cleanly before it is raised."""
        with ThreadPoolExecutor(len(machines) or 1) as pool:
            futures = [pool.submit(work, machine) for machine in machines]
            unfinished = True
            try:
                unfinished = bool(wait(futures, return_when="FIRST_EXCEPTION").not_done)
            finally:
                if unfinished:
                    self.cancel()
        return [future.result() for future in futures]


def _count_succeeded(pairs: Sequence[tuple[Point, Run]]) -> int:
    """A suite has many runs. It counts once for each host on which they all succeeded."""
    suites = {(point, run.environment["host"]) for point, run in pairs if point.is_suite}
    failed = {(point, run.environment["host"]) for point, run in pairs if run.status != "ok"}
    return len(suites - failed) + sum(run.status == "ok" for point, run in pairs if not point.is_suite)
