"""Points as tasks of Slurm job arrays. Each task is an agent that reads its requests from a file.

The tasks' events stay in files on the cluster, so nothing is lost while no client is there.
"""

import dataclasses
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from perfx.core.records import Details, Run, SlurmTask, Status
from perfx.core.sbatch import sbatch_options
from perfx.core.uid import new_id
from perfx.runners.agent.messages import (
    Done,
    Event,
    Hello,
    Request,
    SlurmFiles,
    SlurmLimits,
    SlurmReceipt,
    SlurmStates,
    Spec,
    Versions,
)
from perfx.runners.host import Host
from perfx.runners.link import HostError, about_points, events_in
from perfx.runners.machine import Machine
from perfx.runners.point import Options, Point
from perfx.runners.transport import agent_source
from perfx.runners.trial import Trial, blank_run, compiler_fact, way_of_running

_REQUESTS = 6
_NO_TIMEOUT_SECONDS = 1e9
_FULL = re.compile("MaxSubmit|submit limit|temporarily un", re.IGNORECASE)
_FILE_LAG_SECONDS = 60
"""A network file system may show a task's last events this long after Slurm says that it is complete."""
_ENDINGS: dict[str, tuple[Status, str]] = {
    "TIMEOUT": ("timeout", "Slurm stopped it at its time limit. Raise `time` under [slurm]."),
    "DEADLINE": ("timeout", "Slurm stopped it at its deadline."),
    "PREEMPTED": ("lost", "Slurm pre-empted it for another job."),
    "NODE_FAIL": ("lost", "Its node failed."),
    "BOOT_FAIL": ("lost", "Its node failed to boot."),
    "OUT_OF_MEMORY": ("failed", "Slurm stopped it for using more memory than it had asked for."),
    "CANCELLED": ("cancelled", "It was cancelled in Slurm."),
    "FAILED": ("lost", "Its agent ended early. Do the nodes have the same python3 and work folder?"),
}
# Slurm forgets a job within minutes, and not every site keeps accounts. The task's log remembers.
_LOGGED = {
    "TIME LIMIT": "TIMEOUT",
    "PREEMPTION": "PREEMPTED",
    "NODE FAILURE": "NODE_FAIL",
    "CANCELLED": "CANCELLED",
}


class Task(Struct):
    experiment: int
    """Its id, which a rename leaves alone. 0 until the store has made it."""
    run: Run
    """Blank, until its node has said what it is."""
    options: list[str]
    array: str = ""
    """Empty until it is submitted."""
    index: int = 0
    state: str = "unsubmitted"
    collected: bool = False
    complete_since: float | None = None
    way: str = ""
    """The point's `way_of_running`."""


class Submission(Struct):
    id: str
    title: str
    host: Host
    submitted: float
    tasks: list[Task]
    array_size: int
    cancelled: bool = False

    @property
    def whole(self) -> bool:
        return all(task.collected for task in self.tasks)

    @property
    def queue_state(self) -> str:
        """Such as `2 collected, 1 running, 5 pending (Resources)`."""
        counts = Counter("collected" if task.collected else task.state for task in self.tasks)
        return ", ".join(f"{count:,} {state}" for state, count in counts.items())


def prepare(
    machine: Machine, title: str, points: Sequence[Point], options: Options, runs: int, job: int
) -> tuple[Submission, list[Point]]:
    """Put all that the tasks need on the cluster, once Slurm has said that it would take them.

    Returns the job, and the points in the order of its tasks.
    """
    partition = [f"--partition={machine.host.slurm}"] if machine.host.slurm else []
    asked = {point: [*sbatch_options(point.packed.recipe, point.parameters), *partition] for point in points}
    points = sorted(points, key=asked.__getitem__)
    tasks = []
    for point in points:
        facts = machine.environment(point)
        kept = ("host", "compiler") if point.packed.recipe.build_on == "local" else ("host",)
        run = blank_run(point, {name: facts[name] for name in kept if name in facts}, Details(batch=new_id()))
        tasks.append(Task(0, run, asked[point], way=way_of_running(point)))
    submission = Submission(new_id(), title, machine.host, time.time(), tasks, 0)
    limits: SlurmLimits = _ask(machine, submission, "limits")
    submission.array_size = max(1, limits["array"])
    for wishes, _ in groupby(task.options for task in tasks):
        _unless_full(machine, submission, "rehearse", options=wishes)
    keyed = {task.run.id: point for task, point in zip(tasks, points, strict=True)}
    specs = {key: _spec(point, options) for key, point in keyed.items()}
    machine.ship(keyed, specs, options, job)
    requests = [_requests(machine.host, key, spec, runs) for key, spec in specs.items()]
    _ask(machine, submission, "write", source=agent_source(), tasks=requests)
    return submission, points


def submit_more(machine: Machine, submission: Submission) -> None:
    """As many as the site takes now. The rest wait for a later call."""
    tasks, size = submission.tasks, submission.array_size
    while size and (waiting := [n for n, task in enumerate(tasks) if not task.array and not task.collected]):
        first = waiting[0]
        count = min(size, sum(tasks[number].options == tasks[first].options for number in waiting))
        answer: SlurmReceipt | None = _unless_full(
            machine, submission, "submit", first=first, count=count, options=tasks[first].options
        )
        if not answer:
            size = count // 2
            continue
        for index, task in enumerate(tasks[first : first + answer["count"]]):
            task.array, task.index, task.state = answer["array"], index, "pending"


def ended_tasks(machine: Machine, submission: Submission) -> Iterator[tuple[int, Trial | None]]:
    """Bring the tasks' states up to date, and give those that have ended.

    One that never ran has no trial. The caller gives each trial its experiment's present name.
    """
    open_ = {number: task for number, task in enumerate(submission.tasks) if not task.collected}
    arrays = sorted({task.array for task in open_.values()} - {""})
    queue: SlurmStates = _ask(machine, submission, "states", arrays=arrays) if arrays else {"states": {}}
    for number, task in open_.items():
        if not task.array:
            if submission.cancelled:
                yield number, None
            continue
        state, reason = queue["states"].get(f"{task.array}_{task.index}", ("", ""))
        if state and state not in (*_ENDINGS, "COMPLETED"):
            task.state = state.lower() + (f" ({reason})" if state == "PENDING" and reason != "None" else "")
            continue
        files: SlurmFiles = _ask(
            machine, submission, "read", task=number, log=f"{number - task.index}-{task.index}"
        )
        events = [event for line in files["events"].split("\n") for event in events_in(line.encode()) or ()]
        answers = [event for event in events if event["event"] == "done"]
        if state == "COMPLETED" and len(answers) < _REQUESTS and not _error(events):
            task.complete_since = task.complete_since or time.time()
            if time.time() - task.complete_since < _FILE_LAG_SECONDS:
                continue
        never_ran = not events and (state == "CANCELLED" or submission.cancelled)
        yield number, None if never_ran else _trial(task, events, answers, state, files["log"])


def cancel(machine: Machine, submission: Submission) -> None:
    if arrays := sorted({task.array for task in submission.tasks if task.array and not task.collected}):
        _ask(machine, submission, "cancel", arrays=arrays)


def remove(machine: Machine, submission: Submission) -> None:
    _ask(machine, submission, "remove")


def _spec(point: Point, options: Options) -> Spec:
    """A recipe that asks Slurm for hours does not mean to be stopped by perfx's default of minutes."""
    recipe = point.packed.recipe
    unlimited = recipe.slurm.time and not (options.timeout or recipe.timeout)
    return point.spec(dataclasses.replace(options, timeout=_NO_TIMEOUT_SECONDS) if unlimited else options)


def _requests(host: Host, key: str, spec: Spec, runs: int) -> list[Request]:
    return [
        {"do": "hello", "folder": host.folder},
        {"do": "versions", **spec["compilers"]},
        {"do": "build", "points": {key: spec}, "jobs": 1},
        {"do": "start", "points": [key]},
        {"do": "measure", "rounds": [(number, [key]) for number in range(runs)]},
        {"do": "finish", "points": [key]},
    ]


def _error(events: list[Event]) -> str:
    return next((f"On its node: {event['message']}." for event in events if event["event"] == "error"), "")


def _trial(task: Task, events: list[Event], answers: list[Done], state: str, log: str) -> Trial:
    run, slurm = task.run, SlurmTask(f"{task.array}_{task.index}", tuple(task.options))
    if answers:
        hello = cast(Hello, answers[0])
        versions = cast(Versions, answers[1])["versions"] if len(answers) > 1 else {}
        facts = run.environment | hello["facts"] | compiler_fact(versions.values())
        run = replace(run, environment=facts, started=hello["now"])
        slurm = replace(slurm, node=hello["node"])
    trial = Trial("", run, task.way)
    trial.note(slurm=slurm)
    cut_short = len(answers) < _REQUESTS - 1 or state not in ("COMPLETED", "")
    own = about_points(events)
    # Slurm signals the command too, and a sample that it cut off is no failure of the program's.
    if cut_short:
        for event in reversed(list(own)):
            if event["event"] == "sample" or event["event"] == "ended":
                if event["status"] != "failed":
                    break
                own.remove(event)
    for event in own:
        trial.hear(event)
    if cut_short and (len(answers) < _REQUESTS - 1 or len(own) < len(about_points(events))):
        logged = next((ending for sign, ending in _LOGGED.items() if sign in log), "FAILED")
        status, message = _ENDINGS[state if state in _ENDINGS else logged]
        trial.end(status, _error(events) or f"{message}\n{log}".strip())
    return trial


def _ask(machine: Machine, submission: Submission, action: str, **arguments: object) -> Any:
    return machine.ask("slurm", None, job=submission.id, action=action, **arguments)


def _unless_full(machine: Machine, submission: Submission, action: str, **arguments: object) -> Any:
    try:
        return _ask(machine, submission, action, **arguments)
    except HostError as error:
        if _FULL.search(str(error)):
            return None
        raise
