"""`jobs`: collect the results of Slurm jobs, and show the state of the rest."""

from typing import Any

from perfx.core.text import counted
from perfx.measuring import detached
from perfx.measuring.detached import Collected
from perfx.render.document import Answer, Preformatted
from perfx.storage.store import Store


def list_jobs(store: Store, *, wait: bool = False, cancel: str = "", forget: str = "") -> Answer:
    """`cancel` and `forget` are the start of a job's id. `wait` returns only when every job has ended."""
    if forget:
        detached.forget_job(store, detached.find_job(store, forget))
    results = [detached.cancel_job(store, detached.find_job(store, cancel))] if cancel else []
    results += detached.collect(store, wait=wait)
    if not results:
        return Answer(data=[], messages=["No job waits to be collected."])
    lines = [
        f"{job.id[:8]}  {job.title}  {job.queue_state} · {counted(len(runs), 'new run')}"
        for job, runs, _ in results
    ]
    errors = [result.error for result in results if result.error]
    unsuccessful = [run for result in results for run in result.runs if run.status != "ok"]
    set_aside = [
        f"Job {job.id[:8]} measures for a deleted experiment. `perfx undo` brings it back with these runs."
        for job, runs, _ in results
        if runs and not all(store.name_of(task.experiment) for task in job.tasks)
    ]
    failed = errors or any(run.status != "cancelled" for run in unsuccessful)
    return Answer(
        blocks=[Preformatted(lines)],
        data=list(map(_described, results)),
        messages=[
            *errors,
            *set_aside,
            *(f"{run.uid[:8]}: {run.status}: {run.details.message}" for run in unsuccessful),
        ],
        outcome="failed" if failed else "ok",
    )


def _described(collected: Collected) -> dict[str, Any]:
    job, runs, error = collected
    return {
        "id": job.id,
        "title": job.title,
        "host": job.host.name,
        "state": job.queue_state,
        "finished": job.whole,
        "collected": [{"uid": run.uid, "status": run.status} for run in runs],
        "error": error or None,
    }
