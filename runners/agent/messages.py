"""What the client and the agent tell each other. Each request and each event travels as a JSON object."""

from __future__ import annotations

from typing import Literal, Sequence, TypedDict, Union

Status = Literal["ok", "failed", "timeout", "wrong-output", "build-failed"]


# What the agent is told of a point.


class CompilerQuery(TypedDict):
    compilers: list[str]
    path: str | None
    """The PATH on which to look for them, if the recipe sets one."""


class BuildResult(TypedDict, total=False):
    metrics: dict[str, float]
    digest: str
    """The binary's digest. It is empty if the recipe names no binary."""
    read: dict[str, str]
    """The digests of the files outside its folder that the build is known to have read, by absolute path.
    The system's own files are left out."""
    message: str
    """Why the build failed. One that failed has no other key."""


class BuildSpec(TypedDict):
    words: Sequence[str]
    train: Sequence[str]
    """The command that makes a profile, for a build whose flags ask for one."""
    compilers: Sequence[str]
    files: dict[str, tuple[str, bool]]
    """For each path, its content's digest and whether it is executable."""
    subfolder: str
    """With `links` and `untracked`: the fields of the recipe's `Layout`."""
    links: dict[str, str]
    untracked: Sequence[str]
    variables: dict[str, str]
    binary: str
    objects: list[str]
    timeout: float
    fresh: bool
    host: str
    job: int
    elsewhere: BuildResult
    """What came of the build, if another machine made it and its binary is among `files`."""


class LoopSpec(TypedDict):
    mark: str
    """The text that stands for the loop count in commands and variables."""
    seconds: float
    count: int | None


class MetricSpec(TypedDict):
    pattern: str
    json: str
    times: float
    per: float


class Call(TypedDict):
    """What is added to a harness's command for one execution, which has a scratch folder of its own."""

    arguments: list[str]
    variables: dict[str, str]
    search_paths: list[str]
    """The variables, such as PYTHONPATH, to which the folder is added."""
    files: dict[str, str]
    """The text of each file that is put in the folder."""


class HarnessSpec(TypedDict):
    calls: dict[str, Call]
    """For an execution that is given no call: by the harness's format, and under "" for any other."""
    shell: bool


class HarnessExecution(TypedDict):
    point: str
    round: int
    call: Call


class Printed(TypedDict):
    stdout: str
    stderr: str
    files: dict[str, str]
    """The results that were written in the scratch folder, by relative path."""


class Spec(TypedDict):
    build: BuildSpec
    compilers: CompilerQuery
    commands: dict[str, Sequence[str]]
    variables: dict[str, str]
    directory: str
    input: str
    output: str
    cpus: list[int]
    timeout: float
    step_timeout: float
    warmup: int
    loops: LoopSpec | None
    metrics: dict[str, MetricSpec]
    expect: str
    harness: HarnessSpec | None
    digest: bool
    expected_digest: str
    expected_files: dict[str, str]
    ignore_failure: bool
    counters: Sequence[str]
    gpu: bool


# The requests that a Slurm task reads from its file. `main.Agent` has a method for every request.


class HelloRequest(TypedDict):
    do: Literal["hello"]
    folder: str


class VersionsRequest(CompilerQuery):
    do: Literal["versions"]


class BuildRequest(TypedDict):
    do: Literal["build"]
    points: dict[str, Spec]
    jobs: int | None


class PointsRequest(TypedDict):
    do: Literal["start", "finish"]
    points: list[str]


class MeasureRequest(TypedDict):
    do: Literal["measure"]
    rounds: list[tuple[int, list[str]]]


Request = Union[HelloRequest, VersionsRequest, BuildRequest, PointsRequest, MeasureRequest]


# Events.


class Waiting(TypedDict):
    """Another job holds the machine's lock."""

    event: Literal["waiting"]


class Building(TypedDict):
    event: Literal["building"]
    words: Sequence[str]


class Built(TypedDict):
    """`BuildResult` describes its keys."""

    event: Literal["built"]
    point: str
    metrics: dict[str, float]
    digest: str
    read: dict[str, str]


class Sampled(TypedDict):
    event: Literal["sample"]
    point: str
    round: int
    spent: float
    """The seconds that it took, with its untimed steps."""
    status: Status
    metrics: dict[str, float]
    message: str
    output: str
    printed: Printed | None
    """Only of a harness."""


class PointDetails(TypedDict, total=False):
    """What is known of a point beside its samples. The keys are fields of a run's `Details`."""

    unknown: dict[str, str]
    loops: int
    output_digest: str
    written_digests: dict[str, str]
    user_mode_counters: bool
    scaled_counters: dict[str, float]
    ignored_exit_status: int
    cleanup_failure: str


class Described(PointDetails):
    event: Literal["details"]
    point: str


class Ended(TypedDict):
    event: Literal["ended"]
    point: str
    status: Status
    message: str


class Load(TypedDict):
    """The processor seconds that other work took, and that a hypervisor stole, while rounds were measured."""

    event: Literal["load"]
    seconds: float
    others: float
    stolen: float


class Done(TypedDict):
    """The last event of a request that succeeded. It also has the keys of the request's answer."""

    event: Literal["done"]


class Error(TypedDict):
    event: Literal["error"]
    message: str


PointEvent = Union[Built, Sampled, Described, Ended]
Event = Union[PointEvent, Waiting, Building, Load, Done, Error]


# Answers.


class Hello(TypedDict):
    facts: dict[str, bool | int | float | str | None]
    node: str
    identity: str
    """Agents that share it run under one kernel, and so can disturb each other."""
    now: float


class Versions(TypedDict):
    versions: dict[str, str | None]


class Called(TypedDict):
    ok: bool
    output: str


class Recognised(TypedDict):
    format: str


class Tried(TypedDict):
    ok: bool
    seconds: float
    printed: Printed


class FileStates(TypedDict):
    states: dict[str, tuple[str, str]]
    """Each file's stamp and digest."""


class Inputs(TypedDict):
    paths: list[str]
    complete: bool


class Folder(TypedDict):
    path: str


class Survey(TypedDict):
    python: str
    folder: str
    load: float
    domains: list[str]
    counters: list[str]
    unknown: dict[str, str]


class Missing(TypedDict):
    digests: list[str]


class Footprint(TypedDict):
    digest: str


class Content(TypedDict):
    content: str
    """In base 64."""


class Cleaned(TypedDict):
    freed: int
