"""Carrying out a plan on its hosts."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.measuring.consent import needs_consent
from perfx.measuring.dispatch import Dispatch
from perfx.measuring.hosts import resolve_hosts
from perfx.measuring.plan import Plan
from perfx.measuring.progress import Progress, Tracker
from perfx.runners.batch import Batch
from perfx.runners.host import Host
from perfx.runners.link import HostError
from perfx.runners.machine import Machine, job_number
from perfx.runners.trial import Trial, blank_run
from perfx.storage.store import Store

__all__ = ["Built", "Job", "Progress", "Result"]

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


class Built(NamedTuple):
    ok: bool
    message: str
    binary_digest: str


class Job:
    """`run` carries out one plan. Within `with`, `build` and `measure` take many, over the same links."""

    def __init__(self, store_path: Path, plan: Plan | None = None) -> None:
        self.store_path, self.plan = store_path, plan
        self._number = job_number()
        self._machines: dict[Host, Machine] = {}
        self._tracker = Tracker()
        self._cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._on_each(list(self._machines.values()), Machine.close)

    def progress(self) -> Progress:
        return self._tracker.snapshot()

    def cancel(self) -> None:
        self._cancelled = True
        for machine in list(self._machines.values()):
            machine.cancel()

    def leave(self) -> None:
        """Like `cancel`, but what is with Slurm goes on, to be collected later."""
        for machine in list(self._machines.values()):
            machine.left = True
        self.cancel()

    def run(self) -> Result:
        assert self.plan
        with self:
            return self.measure(self.plan)

    def measure(self, plan: Plan) -> Result:
        phase = "failed"
        try:
            result = self._measure(plan)
            phase = "cancelled" if result.cancelled else "done" if result.ok else "failed"
            return result
        finally:
            self._tracker.phase(phase)

    def build(self, plan: Plan) -> list[Built]:
        """On the plan's first host. Nothing is stored, and `measure` then finds the builds cached."""
        [machine], _ = self._connect(self._hosts(plan)[:1], plan)
        points = {Trial(point.experiment, blank_run(point, {})): point for point in plan.points}
        rule = plan.options.rule(plan.points[0].packed.recipe, len(points))
        try:
            Batch(machine, points, plan.options, rule, self._number, "", self._tracker).build()
            machine.ask("unlock")
        except HostError:
            if not self._cancelled:
                raise
            return [Built(False, "Cancelled.", "")] * len(points)
        return [Built(not t.ended, t.message, t.details.binary_digest) for t in points]

    def call(self, plan: Plan, words: Sequence[str]) -> tuple[bool, str]:
        """Run a command, untimed, where the plan's first point is built. Gives its success and its output."""
        [machine], _ = self._connect(self._hosts(plan)[:1], plan)
        return machine.call(plan.points[0], words)

    def _measure(self, plan: Plan) -> Result:
        hosts = self._hosts(plan)
        copies = 1 if plan.options.split else len(hosts)
        rule = plan.options.rule(plan.points[0].packed.recipe, len(plan.points))
        self._tracker.restart(len(plan.points) * copies, rule.min_runs)
        machines, notes = self._connect(hosts, plan)
        if self._cancelled:
            return Result(cancelled=True)
        dispatch = Dispatch(self.store_path, plan, machines, rule, self._number, self._tracker)
        self._on_each(machines, dispatch.work)
        runs = dispatch.runs()
        ok = sum(run.status == "ok" for run in runs) + dispatch.left_with_slurm == len(plan.points) * copies
        return Result(runs, self.progress().run_ids, self._cancelled, ok, notes + dispatch.notes)

    def _hosts(self, plan: Plan) -> list[Host]:
        with Store(self.store_path) as store:
            if needs_consent(store, plan):
                raise PerfxError(
                    "These commands are imported or have changed, and you have not agreed to run them. "
                    "See them with --dry-run, and agree with --trust."
                )
            hosts = resolve_hosts(store, plan.options.on)
        queued = [host.slurm is not None for host in hosts]
        if plan.options.detach and not all(queued):
            raise PerfxError("Only Slurm runs a job while perfx is away: add --on slurm, or drop --detach.")
        if plan.options.split and len(hosts) > 1 and any(queued):
            raise PerfxError("Slurm shares points among its nodes itself, so it cannot be part of a --split.")
        return hosts

    def _connect(self, hosts: list[Host], plan: Plan) -> tuple[list[Machine], list[str]]:
        """A split plan makes do with the hosts that answer."""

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
        return [machine for machine, error in zip(machines, errors, strict=True) if not error], [
            *filter(None, errors)
        ]

    def _on_each(self, machines: Sequence[Machine], work: Callable[[Machine], _T]) -> list[_T]:
        """All at once. An error in one, or Ctrl-C, stops the others cleanly before it is raised."""
        with ThreadPoolExecutor(len(machines) or 1) as pool:
            futures = [pool.submit(work, machine) for machine in machines]
            unfinished = True
            try:
                unfinished = bool(wait(futures, return_when="FIRST_EXCEPTION").not_done)
            finally:
                if unfinished:
                    self.cancel()
        return [future.result() for future in futures]
