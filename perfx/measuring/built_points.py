"""Points that are built and set up on one host, for work that records no run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from perfx.core.errors import PerfxError
from perfx.measuring.plan import Plan
from perfx.measuring.session import Session
from perfx.measuring.versions import settle
from perfx.runners.agent.messages import Event
from perfx.runners.link import about_points
from perfx.runners.machine import job_number


class BuiltPoints:
    """Like all of a session's work, it refuses a plan that lacks consent."""

    def __init__(self, session: Session, plan: Plan, command: str) -> None:
        """`command` is what the user asked for, as errors name it."""
        machines = session.machines(plan)
        if len(machines) > 1:
            raise PerfxError(f"{command} runs on one host. Give --on only one.")
        [self.machine] = machines
        if self.machine.host.slurm is not None:
            raise PerfxError(f"{command} does not go through Slurm. Give --on a node that SSH reaches.")
        self.machine.check_folders(plan.points)
        with session.open_store() as store:
            settle(store, plan, machines)  # It refuses a version whose files outside the store have changed.
        self._lock = plan.options.lock
        self.trials = session.build_on(self.machine, plan)
        self.keys = [trial.id for trial in self.trials]
        """What the agent calls each of the plan's points."""
        self._check()

    @contextmanager
    def set_up(self, keys: Sequence[str]) -> Iterator[None]:
        """Run the points' set-up steps and warm-ups, and afterwards their clean-up."""
        self.machine.ask("start", self._hear, points=keys)
        try:
            self._check()
            yield
        finally:
            if self.machine.is_connected:
                self.machine.ask("finish", self._hear, points=keys)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Take turns with the timed jobs of any other perfx on the machine."""
        if self._lock:
            self.machine.ask("lock", job=job_number())
        try:
            yield
        finally:
            if self.machine.is_connected:
                self.machine.ask("unlock")

    def _hear(self, events: list[Event]) -> None:
        for event in about_points(events):
            self.trials[self.keys.index(event["point"])].hear(event)

    def _check(self) -> None:
        for trial in self.trials:
            if trial.ended:
                raise PerfxError(f"{trial.experiment}:{trial.record().uid}: {trial.message}")
