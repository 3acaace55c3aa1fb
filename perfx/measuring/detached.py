"""Jobs that Slurm runs whether or not perfx is there, and collecting their results exactly once."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

import numpy as np

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.records import Run
from perfx.core.run_table import details_of
from perfx.core.uid import ids_from_text
from perfx.measuring.harnesses.storing import collected_runs
from perfx.measuring.inputs import input_watches, note_inputs
from perfx.measuring.progress import Tracker
from perfx.measuring.recording import Recorder, StoreSetup
from perfx.measuring.versions import machine_key
from perfx.runners import slurm
from perfx.runners.batch import RETRY_SECONDS
from perfx.runners.link import HostError
from perfx.runners.machine import Machine
from perfx.runners.point import Point
from perfx.runners.slurm import Submission
from perfx.runners.trial import Trial
from perfx.storage.store import Store

_FIRST_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 20  # Sites ask that their controller not be polled in a tight loop.


class Collected(NamedTuple):
    job: Submission
    runs: list[Run]
    """Those that this call stored."""
    error: str = ""


def detached_jobs(store: Store) -> list[Submission]:
    return store.jobs(Submission)


def find_job(store: Store, prefix: str) -> Submission:
    jobs = detached_jobs(store)
    found = [job for job in jobs if prefix and job.id.startswith(prefix)]
    if len(found) != 1:
        hint = did_you_mean(prefix, (job.id[:8] for job in jobs)) or "No job waits to be collected."
        raise PerfxError(f"{prefix} names no one job. {hint}")
    return found[0]


def collect(store: Store, *, wait: bool = False) -> list[Collected]:
    """Store the results of the tasks that have ended. A host that does not answer keeps its jobs."""
    results = []
    for job in detached_jobs(store):
        try:
            with _reached(job) as machine:
                results.append((_follow if wait else _advance)(store, machine, job, Tracker()))
        except HostError as error:
            results.append(Collected(job, [], str(error)))
    return results


def cancel_job(store: Store, job: Submission, tracker: Tracker | None = None) -> Collected:
    """Cancel the tasks with scancel, wait for them to end, and keep their finished samples."""
    with _reached(job) as machine:
        with store.transaction():
            if not (current := _as_stored(store, job)):
                return _gone(job)
            current.cancelled = True
            store.put_job(job.id, current)
        return _follow(store, machine, current, tracker or Tracker())


def forget_job(store: Store, job: Submission) -> None:
    """Give up the job's results, as for a cluster that is gone. Nothing there is cancelled or removed."""
    store.remove_job(job.id)


def through_slurm(
    store: Store, machine: Machine, setup: StoreSetup, runs: int, number: int, tracker: Tracker
) -> tuple[list[tuple[Point, Run]], str]:
    """Submit the plan and, unless it is detached, wait. Returns the runs, and a note if any are to come."""
    plan = setup.plan
    tracker.phase("sending")
    job, points = slurm.prepare(machine, plan.title, plan.points, plan.options, runs, number)
    watches = input_watches(
        store, machine, {Trial("", t.run): p for t, p in zip(job.tasks, points, strict=True)}
    )
    # Noted before it is submitted, so that no task can run without the store knowing of it.
    with store.transaction():
        setup.make_room(store, points)
        for watch in watches:
            watch.begin()
        for task, point in zip(job.tasks, points, strict=True):
            task.experiment = store.id_of(point.experiment)
        store.put_job(job.id, job)
    problem = ""
    try:
        job = (_advance if plan.options.detach else _follow)(store, machine, job, tracker).job
    except HostError as error:
        problem = f"{error}\n"
    if machine.cancelled.is_set() and not machine.left:
        with suppress(HostError):
            job, problem = cancel_job(store, job, tracker).job, ""
    note = f"{problem}Job {job.id[:8]} is with Slurm ({job.queue_state}). `perfx jobs` collects its results."
    return _stored_runs(store, points, job, tracker), "" if job.whole else note


@contextmanager
def _reached(job: Submission) -> Iterator[Machine]:
    with closing(Machine(job.host)) as machine:
        machine.connect()
        yield machine


def _as_stored(store: Store, job: Submission) -> Submission | None:
    """The job as the store now has it. None once another perfx has collected it, or given it up."""
    return next((other for other in detached_jobs(store) if other.id == job.id), None)


def _gone(job: Submission) -> Collected:
    for task in job.tasks:
        task.collected = True
    return Collected(job, [])


def _follow(store: Store, machine: Machine, job: Submission, tracker: Tracker) -> Collected:
    runs: list[Run] = []
    pause, retries = _FIRST_POLL_SECONDS, list(RETRY_SECONDS)
    while True:
        try:
            machine.connect()
            job, new, _ = _advance(store, machine, job, tracker)
            runs, retries = runs + new, list(RETRY_SECONDS)
            pause = min(_LONGEST_POLL_SECONDS, pause * (1 if new else 1.15))
            waiting = pause
        except HostError:
            if not retries:
                raise
            waiting = retries.pop(0)
        if job.whole or machine.cancelled.wait(waiting):
            return Collected(job, runs)


def _advance(store: Store, machine: Machine, job: Submission, tracker: Tracker) -> Collected:
    ended: dict[int, Trial | None] = {}
    failure = None
    try:
        (slurm.cancel if job.cancelled else slurm.submit_more)(machine, job)
        ended = dict(slurm.ended_tasks(machine, job))
    except HostError as error:
        failure = error  # The arrays that were submitted before it must still be noted.
    # A task's runs and the note that it is collected are one transaction.
    with store.transaction():
        if not (current := _as_stored(store, job)):
            return _gone(job)
        trials: dict[Trial, slurm.Task] = {}
        for number, task in enumerate(job.tasks):
            stored = current.tasks[number]
            if stored.collected or (stored.array and not task.array):  # Another perfx has got further.
                continue
            current.tasks[number], task.collected = task, number in ended
            # A deleted experiment may be brought back. Only one that was purged has no name.
            if (trial := ended.get(number)) and (name := store.name_of(task.experiment, with_deleted=True)):
                trial.experiment = name
                trials[trial] = task
        with store.following({}):  # The names are those of this very moment.
            recorder = Recorder(store, Tracker())
            plain = [trial for trial, task in trials.items() if not task.results]
            recorder.begin(plain)
            runs = recorder.end(plain)
            for trial, task in trials.items():
                if task.results:
                    runs += collected_runs(store, recorder, trial, task.results, task.columns)
                note_inputs(store, trial.experiment, task.run.version, machine_key(machine), trial.read)
        if current.whole:
            store.remove_job(job.id)
        else:
            store.put_job(job.id, current)
    if failure:
        raise failure
    for run in runs:
        tracker.collected(run)
    tracker.phase(f"Slurm: {current.queue_state}")
    if current.whole:
        with suppress(HostError):
            slurm.remove(machine, current)
    return Collected(current, runs)


def _stored_runs(
    store: Store, points: list[Point], job: Submission, tracker: Tracker
) -> list[tuple[Point, Run]]:
    """The job's runs that are in the store by now, which another perfx may have collected."""
    by_batch = {task.run.details.batch: point for task, point in zip(job.tasks, points, strict=True)}
    found = []
    for name in {point.experiment for point in points}:
        if any(point.is_suite for point in points):
            table = store.runs(name, details=True)
        else:
            table = store.runs_of(name, ids_from_text([point.uid for point in points]))
        of_job = table.details.where(lambda text: details_of(text).batch in by_batch)
        for row in np.flatnonzero(of_job).tolist():
            run = table.run(row)
            tracker.begun(name, run)
            found.append((by_batch[run.details.batch], run))
    return found
