"""Runs and samples, one at a time. `RunTable` holds many."""

from collections import Counter
from typing import Any, Literal, TypeAlias, get_args

from msgspec import Struct

from perfx.core.columns import Value

Status: TypeAlias = Literal[
    "ok", "failed", "build-failed", "wrong-output", "timeout", "cancelled", "lost", "running"
]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Arrays hold a status as its position here, and stores keep those arrays: only ever append."""
OK = STATUSES.index("ok")

Environment: TypeAlias = dict[str, Value]
"""The facts that identify where a run was measured. Equal facts are one environment.

`host` names the machine, and `machine` tells it from others of that name.
`stand_in` names the program that ran in place of the experiment's own.
"""


class Sample(Struct, frozen=True):
    """One measurement. Its index is its position in the run. An unknown metric is left out."""

    metrics: dict[str, float]
    status: Status = "ok"
    round: int = 0
    execution: int = 0
    """Samples of a run with the same number came from one process. 0: the sample had a process to itself."""


class Summary(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a source says of samples that it does not give."""

    n: int | None = None
    median: float | None = None
    mean: float | None = None
    min: float | None = None
    max: float | None = None
    stdev: float | None = None


class Sweep(Struct, frozen=True, forbid_unknown_fields=True):
    """The sweep that a run is part of."""

    id: str
    runs: int
    """How many runs it has when it is whole."""


class Precision(Struct, frozen=True, forbid_unknown_fields=True):
    """Half the width of the 95% interval, as a share, where sampling hit a cap too early."""

    wanted: float
    reached: float | None


class BusyCores(Struct, frozen=True, forbid_unknown_fields=True):
    """How many cores other programs, and other virtual machines, took while a batch was measured."""

    others: float = 0
    stolen: float = 0


class Finding(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that is wrong with a run's samples or with a machine, and what to do about it."""

    kind: str
    symptom: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.symptom} {self.remedy}"


class SlurmTask(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    job: str
    options: tuple[str, ...] = ()
    node: str = ""


class Details(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The part of a run that no table shows, and that is read only on demand."""

    batch: str = ""
    """Shared by the runs whose rounds were interleaved."""
    commands: dict[str, str] = {}
    """The exact commands, by step."""
    benchmark: str = ""
    """If perfx ran a harness: the name by which that knows this run's benchmark."""
    message: str = ""
    """Why the run failed, or what else its reader must know."""
    unknown: dict[str, str] = {}
    """Why a metric has no value."""
    variables: dict[str, str] = {}
    """The environment variables that the recipe set."""
    credential_traces: dict[str, str] = {}
    """By name, how to find again each of the environment's credentials that is written out in the point's
    values, recipe or files. No export has this field."""
    shell: bool = False
    """Whether the timed command ran under a shell."""
    read_from_output: tuple[str, ...] = ()
    """The metrics that the program was to print."""
    seed: int | None = None
    """The seed that shuffled the rounds."""
    sweep: Sweep | None = None
    loops: int | None = None
    """The calibrated loop count."""
    binary_digest: str = ""
    output_digest: str = ""
    written_digests: dict[str, str] = {}
    """With `output_digest`, for a search's baseline: those of the files that it wrote, by path."""
    same_binary_as: str = ""
    """Where a search did not measure this point: the UID of the twin that it did measure."""
    ignored_exit_status: int | None = None
    precision: Precision | None = None
    busy_cores: BusyCores | None = None
    findings: tuple[Finding, ...] = ()
    """What was wrong with the samples when perfx had measured them."""
    run_spread: float | None = None
    """The standard deviation between earlier runs of unchanged programs in this environment, as a share."""
    user_mode_counters: bool = False
    """Whether the kernel let the counters see only user mode."""
    scaled_counters: dict[str, float] = {}
    """The counts that are estimates, each with the least share of a sample for which it had a counter."""
    cleanup_failure: str = ""
    slurm: SlurmTask | None = None
    attachments: dict[str, str] = {}
    """The digests of files that belong to the run, such as a profile, by name."""
    features: dict[str, Any] = {}
    """An imported source's own facts, nested."""


class Run(Struct, frozen=True, kw_only=True):
    id: str = ""
    """Left empty by formats, since `RunTable.identified` derives it from the content."""
    uid: str = ""
    """Left empty where the source has no UID of its own."""
    parameters: dict[str, Value] = {}
    environment: Environment = {}
    version: str = ""
    """The id of one of the experiment's versions. Empty where the source does not say what was measured."""
    fingerprint: str = ""
    """16 hex digits of the binary and the way it was run. Points whose runs share it are twins."""
    excluded: bool = False
    """Whether the user has left it out of every figure."""
    disturbed: bool = False
    """Whether other work on the machine inflated its times. `details.findings` says how."""
    status: Status = "ok"
    started: float | None = None
    """Seconds since 1970."""
    samples: list[Sample] = []
    summaries: dict[str, Summary] = {}
    details: Details = Details()

    def values(self, metric: str) -> list[float]:
        """The metric in each successful sample that has it."""
        return [s.metrics[metric] for s in self.samples if s.status == "ok" and metric in s.metrics]

    @property
    def outcome(self) -> str:
        """The status, or `7 ok, 3 failed` where the samples differ."""
        counts = Counter(sample.status for sample in self.samples)
        if len(counts) < 2:
            return self.status
        return ", ".join(f"{counts[status]} {status}" for status in STATUSES if status in counts)


def environment_name(environment: Environment) -> str:
    host = str(environment.get("host") or "unknown host")
    return f"{host} (stand-in: {environment['stand_in']})" if "stand_in" in environment else host
