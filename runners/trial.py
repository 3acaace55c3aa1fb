"""A run in the making: the agent's events about one point, turned into records."""

from collections import deque
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from perfx.core.commands import LOOPS, placeholders
from perfx.core.format_1 import with_features
from perfx.core.records import Details, Environment, Run, Sample, Status
from perfx.core.uid import new_id
from perfx.runners.agent.messages import PointEvent, Sampled
from perfx.runners.point import Point
from perfx.stats.diagnosis import with_findings
from perfx.stats.disturbance import WAIT, has_wait

UNFINISHED: tuple[Status, ...] = ("lost", "cancelled", "running")
_NO_DETAILS = Details()


def blank_run(point: Point, environment: Environment, details: Details = _NO_DETAILS) -> Run:
    """A run of the point that has no sample yet. `details` are those that its whole batch shares."""
    recipe = point.packed.recipe
    return Run(
        id=new_id(),
        uid=point.uid,
        parameters=point.parameters,
        environment=environment | ({"stand_in": recipe.name} if point.stand_in else {}),
        version=point.version.id if point.version else "",
        status="running",
        details=replace(
            details,
            commands={step: str(command) for step, command in point.commands.items()},
            benchmark=point.benchmark,
            variables=point.variables,
            credential_traces=point.credentials,
            shell=point.commands["run"].shell,
            read_from_output=tuple(recipe.metrics),
        ),
    )


def way_of_running(point: Point) -> str:
    """A digest of all that the point's values decide after its build."""
    return way_of_benchmark(way_of_commands(point), point.benchmark)


def way_of_benchmark(way: str, benchmark: str) -> str:
    """Two benchmarks of one binary are no twins."""
    return sha256(f"{way} {benchmark}".encode()).hexdigest() if benchmark else way


def way_of_commands(point: Point) -> str:
    used = sorted(placeholders(replace(point.packed.recipe, build="")))
    return sha256(
        repr([point.packed.digest, *(point.values.get(name) for name in used)]).encode()
    ).hexdigest()


def fingerprint(binary_digest: str, way: str) -> str:
    """Equal for twins: points that run one binary in one way. Empty where either is unknown."""
    return sha256(f"{binary_digest} {way}".encode()).hexdigest()[:16] if binary_digest and way else ""


def compiler_fact(versions: Iterable[str | None]) -> Environment:
    known = "; ".join(dict.fromkeys(filter(None, versions)))
    return {"compiler": known} if known else {}


class Trial:
    def __init__(self, experiment: str, run: Run, way: str = "") -> None:
        """The run is blank, or an interrupted one that carries on. `way` is its `way_of_running`."""
        self.experiment, self._run, self.way = experiment, run, way
        self.read: dict[str, str] = {}
        """The digests of the files outside its folder that its build read, by path."""
        self.id = run.id
        self.samples = list(run.samples)
        self.stored = len(self.samples)
        """How many of the samples the store has."""
        self.details = run.details
        self.unknown = dict(run.details.unknown)
        self.ended: Status | None = None
        """Set where something other than its samples decides how it ends."""
        self.message = ""
        self.times = {s.round: s.metrics["time"] for s in self.samples if "time" in s.metrics}
        """Of the successful samples, by round."""
        self.waits = {s.round: s.metrics[WAIT] for s in self.samples if has_wait(s.metrics)}
        """The part of each of those times that it waited for a core, where that is known."""
        self.seconds = sum(map(duration, self.samples))
        """What they have cost, with their untimed steps where that is known."""
        self.build_metrics: dict[str, float] = {}
        self.executions: deque[Sampled] = deque()
        """If it runs a harness: the executions whose output is still to be read."""

    @property
    def failure(self) -> Status | None:
        if len(self.times) == len(self.samples):
            return None
        return next(sample.status for sample in self.samples if sample.status != "ok")

    def hear(self, event: PointEvent) -> None:
        if event["event"] == "sample":
            metrics = event["metrics"] if self.samples else event["metrics"] | self.build_metrics
            self.samples.append(Sample(metrics, event["status"], event["round"]))
            self.message = self.message or event.get("message", "")
            if event.get("printed"):
                self.executions.append(event)
            if event["status"] == "ok":
                self.times[event["round"]] = metrics["time"]
                if has_wait(metrics):
                    self.waits[event["round"]] = metrics[WAIT]
                self.seconds += event["spent"]
        elif event["event"] == "built":
            self.build_metrics = event["metrics"]
            self.note(binary_digest=event["digest"])
            self.read = event.get("read", {})
        elif event["event"] == "ended":
            self.end(event["status"], event["message"])
        elif event["event"] == "details":
            self.unknown |= event.get("unknown", {})
            facts = {name: fact for name, fact in event.items() if name not in ("event", "point", "unknown")}
            self.note(**{name: facts.pop(name) for name in Details.__struct_fields__ if name in facts})
            self.details = with_features(self.details, facts)  # A Slurm task may be an older perfx's.

    def note(self, **fields: Any) -> None:
        """Set fields of the run's details."""
        self.details = replace(self.details, **fields)

    def end(self, status: Status, message: str = "") -> None:
        if not self.ended:
            self.ended, self.message = status, message or self.message

    def record(self, *, running: bool = False) -> Run:
        details = self.details
        measured = {name for sample in self.samples for name in sample.metrics}
        loops = str(details.loops or LOOPS)
        run = replace(
            self._run,
            status="running" if running else self.ended or self.failure or "ok",
            samples=self.samples,
            fingerprint=fingerprint(details.binary_digest, self.way),
            details=replace(
                details,
                commands={step: line.replace(LOOPS, loops) for step, line in details.commands.items()},
                message=self.message,
                unknown={name: reason for name, reason in self.unknown.items() if name not in measured},
            ),
        )
        return with_findings(run) if run.status == "ok" else run


def duration(sample: Sample) -> float:
    """How long it kept the machine, which `time` need not say."""
    metrics = sample.metrics
    return metrics.get("wall_time") or metrics.get("time", 0) * metrics.get("loops", 1)
