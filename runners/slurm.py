"""Points as tasks of Slurm job arrays. Each task is an agent that reads its requests from a file.

The tasks' events stay in files on the cluster, so nothing is lost while no client is there.
"""

import dataclasses
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from perfx.core.recipe import Results
from perfx.core.records import Details, Run, SlurmTask, Status
from perfx.core.sbatch import sbatch_options
from perfx.core.uid import new_id
from perfx.runners.agent.messages import Done, Event, Hello, Request, Spec, Versions
from perfx.runners.agent.slurm import Limits, Queue, Receipt, TaskFiles, TaskState
from perfx.runners.host import Host
from perfx.runners.link import HostError, about_points, events_in
from perfx.runners.machine import Machine
from perfx.runners.point import Options, Point
from perfx.runners.transport import agent_source
from perfx.runners.trial import Trial, blank_run, compiler_fact, way_of_commands

_REQUESTS = 6
"""How many `_requests` a task has. Once all but the last are answered, it has all its samples."""
_NO_TIMEOUT_SECONDS = 1e9
# sbatch ends every refusal under an accounting limit with the same words, after the name of the limit.
_OWN_QUEUE_FULL = re.compile("QOSMaxSubmitJobPerUserLimit|AssocMaxSubmitJobLimit")
_QUEUE_FULL = re.compile(
    f"{_OWN_QUEUE_FULL.pattern}|GrpSubmitJobsLimit|MaxSubmitJobsPerAccount|temporarily|queue full"
)
_ARRAY_TOO_LARGE = "Invalid job array specification"
_NO_ANSWER = re.compile("Unable to contact|timed out|Zero Bytes|Communication .*failure|standby mode")
_FILE_LAG_SECONDS = 60
"""A network file system may show a task's last events this long after it has ended."""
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
_NEVER_STARTED = (
    "It never started: it was cancelled while pending, or its node cannot write to the work folder."
)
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
    """Since when it has left the queue and its events have not grown, although they lack their end."""
    events_size: int = 0
    cluster: str = ""
    """The cluster that sbatch named, if it did."""
    refusal: str = ""
    """Why Slurm will never take it."""
    way: str = ""
    """The point's `way_of_commands`."""
    results: Results | None = None
    """How its output is read, if it runs a harness."""
    columns: list[str] = []
    """The names that the harness must leave to the command's parameters."""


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
        tasks.append(Task(0, run, asked[point], way=way_of_commands(point)))
        if point.packed.recipe.results:
            tasks[-1].results, tasks[-1].columns = point.packed.recipe.harness, point.command_columns
    submission = Submission(new_id(), title, machine.host, time.time(), tasks, 0)
    limits: Limits = _ask(machine, submission, "limits")
    submission.array_size = max(1, limits["array"])
    for wishes, _ in groupby(task.options for task in tasks):
        refusal = _ask(machine, submission, "rehearse", options=wishes).get("refusal")
        if refusal and not _QUEUE_FULL.search(refusal):
            raise HostError(f"On {machine.host.name}: {refusal}.")
    keyed = {task.run.id: point for task, point in zip(tasks, points, strict=True)}
    specs = {key: _spec(point, options) for key, point in keyed.items()}
    machine.ship(keyed, specs, options, job)
    requests = [_requests(machine.host, key, spec, runs) for key, spec in specs.items()]
    _ask(machine, submission, "write", source=agent_source(), tasks=requests)
    return submission, points


def submit_more(machine: Machine, submission: Submission) -> None:
    """Submit as many tasks as the site takes now. The rest wait for a later call, unless they are refused."""
    tasks, size = submission.tasks, submission.array_size
    while size and (waiting := [n for n, t in enumerate(tasks) if not (t.array or t.collected or t.refusal)]):
        first = waiting[0]
        alike = [tasks[number] for number in waiting if tasks[number].options == tasks[first].options]
        count = min(size, len(alike))
        # Asked first, since a job that ends in between would make a full queue look empty.
        alone = count == 1 and not _ask(machine, submission, "queued")["any"]
        receipt: Receipt = _ask(
            machine, submission, "submit", first=first, count=count, options=tasks[first].options
        )
        refusal = receipt.get("refusal")
        if not refusal:
            for index, task in enumerate(tasks[first : first + receipt["count"]]):
                task.array, task.cluster = receipt["array"], receipt.get("cluster", "")
                task.index, task.state = index, "pending"
        elif _NO_ANSWER.search(refusal):
            raise HostError(f"On {machine.host.name}: {refusal}.")
        elif count > 1 and _ARRAY_TOO_LARGE in refusal:
            size = count // 2
        elif (full := _QUEUE_FULL.search(refusal)) and not (alone and _OWN_QUEUE_FULL.search(refusal)):
            size = count // 2
            for task in alike:
                task.state = f"waiting for a place in the queue ({full[0]})"
        else:
            for task in alike:
                task.refusal = refusal


def ended_tasks(machine: Machine, submission: Submission) -> Iterator[tuple[int, Trial | None]]:
    """Bring the tasks' states up to date, and give those that have ended.

    One that was cancelled before it ran has no trial. The caller gives each trial its experiment's name.
    """
    states: dict[tuple[str, str], TaskState] = {}
    for cluster, tasks in _submitted(submission).items():
        queue: Queue = _ask(machine, submission, "states", tasks=list(map(_slurm_id, tasks)), cluster=cluster)
        states |= {(cluster, name): state for name, state in queue["tasks"].items()}
    for number, task in enumerate(submission.tasks):
        if task.collected:
            continue
        if task.refusal:
            trial = Trial("", task.run, task.way)
            trial.end("lost", f"Slurm refused it: {task.refusal}")
            yield number, trial
        elif task.array:
            known = states.get((_cluster_of(task), _slurm_id(task)))
            yield from _if_ended(machine, submission, number, known)
        elif submission.cancelled:
            yield number, None


def cancel(machine: Machine, submission: Submission) -> None:
    for cluster, tasks in _submitted(submission).items():
        _ask(machine, submission, "cancel", arrays=sorted({task.array for task in tasks}), cluster=cluster)


def remove(machine: Machine, submission: Submission) -> None:
    _ask(machine, submission, "remove")


def _slurm_id(task: Task) -> str:
    return f"{task.array}_{task.index}"


def _cluster_of(task: Task) -> str:
    """A task of format version 1 has no `cluster`, but its options may name it."""
    named = re.findall(r"(?:^| )(?:--clusters?[= ]|-M ?)(\S+)", " ".join(task.options))
    return task.cluster or (named[-1] if named else "")


def _submitted(submission: Submission) -> dict[str, list[Task]]:
    """The tasks that are with Slurm and not yet collected, by cluster."""
    by_cluster = defaultdict(list)
    for task in submission.tasks:
        if task.array and not task.collected:
            by_cluster[_cluster_of(task)].append(task)
    return by_cluster


def _if_ended(
    machine: Machine, submission: Submission, number: int, known: TaskState | None
) -> Iterator[tuple[int, Trial | None]]:
    """Give the task once it is known to have ended, and all that it wrote can be seen."""
    task = submission.tasks[number]
    if known and known["state"] not in (*_ENDINGS, "COMPLETED"):
        task.state, task.complete_since = known["state"].lower(), None
        if known["state"] == "PENDING" and known["reason"] != "None":
            task.state += f" ({known['reason']})"
        return
    files: TaskFiles = _ask(
        machine, submission, "read", task=number, log=f"{number - task.index}-{task.index}"
    )
    log = files["log"] or ""
    logged = next((ending for sign, ending in _LOGGED.items() if sign in log), "")
    state = known["state"] if known else logged
    events = [event for line in files["events"].split("\n") for event in events_in(line.encode()) or ()]
    answers = [event for event in events if event["event"] == "done"]
    # A task that Slurm stopped has closed its events, and a file that is closed and visible is whole.
    stopped = state in _ENDINGS and (events or log or (known and not known["started"]))
    if len(answers) < _REQUESTS and not stopped and not _error(events):
        # A living agent writes every second, so events that grow mean that it runs, whatever squeue says.
        if task.complete_since is None or task.events_size != len(files["events"]):
            task.complete_since, task.events_size = time.time(), len(files["events"])
        if time.time() - task.complete_since < _FILE_LAG_SECONDS:
            task.state = "out of the queue, with files still to come"
            return
    if not events and (state == "CANCELLED" or submission.cancelled):
        yield number, None
    elif not events and not state and files["log"] is None:
        trial = Trial("", task.run, task.way)
        trial.end("cancelled", _NEVER_STARTED)
        yield number, trial
    else:
        yield number, _trial(task, events, answers, state, log)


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
    run, slurm = task.run, SlurmTask(_slurm_id(task), tuple(task.options))
    if answers:
        hello = cast(Hello, answers[0])
        versions = cast(Versions, answers[1])["versions"] if len(answers) > 1 else {}
        facts = run.environment | hello["facts"] | compiler_fact(versions.values())
        run = replace(run, environment=facts, started=hello["now"])
        slurm = replace(slurm, node=hello["node"])
    trial = Trial("", run, task.way)
    trial.note(slurm=slurm)
    lacks_samples = len(answers) < _REQUESTS - 1
    own = about_points(events)
    # Slurm signals the command too, and a sample that it cut off is no failure of the program's.
    if lacks_samples or state not in ("COMPLETED", ""):
        for event in reversed(list(own)):
            if event["event"] == "sample" or event["event"] == "ended":
                if event["status"] != "failed":
                    break
                own.remove(event)
                lacks_samples = True
    for event in own:
        trial.hear(event)
    if lacks_samples:
        status, message = _ENDINGS.get(state, _ENDINGS["FAILED"])
        trial.end(status, _error(events) or f"{message}\n{log}".strip())
    return trial


def _ask(machine: Machine, submission: Submission, action: str, **arguments: object) -> Any:
    return machine.ask("slurm", None, job=submission.id, action=action, **arguments)
