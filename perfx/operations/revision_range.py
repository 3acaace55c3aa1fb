"""`run --revs`: fill a history by measuring the commits of a range."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.core.git import descendants, first_parents, known_commits
from perfx.core.records import Run
from perfx.core.text import counted, suggested, tallied
from perfx.core.version import Commit, Version
from perfx.measuring.dispatch import MOST_INTERLEAVED
from perfx.measuring.ranges import MOST_ANCHORS, MOST_IN_BATCH, commits_in, evenly, stored_outcomes, strided
from perfx.measuring.revisions import Revisions
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_versions
from perfx.operations.job import Finished, Job, Options, Plan, Result, Session
from perfx.operations.results import conclude, first_point, result_sheets
from perfx.render.document import Answer, Grid, Paragraph, notes
from perfx.storage.store import Store


def measure_range(
    store: Store,
    source: Source,
    points: Sequence[Mapping[str, Value]],
    revisions: str,
    most_commits: int,
    options: Options,
    *,
    experiment: str = "",
    merge: bool = False,
) -> Job:
    if most_commits < 1:
        raise PerfxError(f"--max-commits must be 1 or more, not {most_commits}.")
    if options.detach or options.split:
        raise PerfxError(
            "--revs keeps its batches on one footing, so it goes with neither --detach nor --split."
        )
    files = Revisions(source, points)
    every = commits_in(files.top, revisions)
    commits = evenly(every, most_commits)
    name = experiment or source.packed.recipe.name
    earlier = _measured_before(store, name, files, every)
    sources = [files.at(commit) for commit in [*earlier, *commits]]
    plan = plan_versions(store, sources, points, options, experiment=name, merge=merge)
    wanted = {source.version: commit for source, commit in zip(sources[len(earlier) :], commits, strict=True)}
    remarks = files.notes
    if len(commits) < len(every):
        remarks.append(
            f"{len(commits):,} of the {len(every):,} commits were taken. --max-commits sets how many."
        )

    def work(store: Store, session: Session) -> Finished:
        stored = stored_outcomes(store, session, plan)
        missing = [version for version in wanted if options.fresh or version not in stored]
        working = [version for version, succeeded in stored.items() if succeeded and version not in missing]
        result = _measure(session, plan, missing, working[-MOST_ANCHORS:])
        versions = store.experiment(name).versions if name in store else ()
        hashes = {version.id: version.commit.hash for version in versions if version.commit}
        runs: dict[str, list[Run]] = {}
        for run in result.runs:
            runs.setdefault(hashes[run.version], []).append(run)
        states = {
            commit: _state(runs.get(commit.hash, [])) if version in missing else "stored"
            for version, commit in wanted.items()
        }
        answer = _answer(name, states, remarks)
        answer.data["points"] = [row for sheet in result_sheets(store, result) for row in sheet.records()]
        # Old commits that do not build are part of a history, and no failure of the job.
        succeeded = any(run.status == "ok" for run in result.runs) or any(map(stored.get, wanted))
        complete = not {"lost", "not measured"} & set(states.values())
        conclude(answer, replace(result, ok=succeeded and complete), resumable=True)
        return Finished(answer, tallied(states.values()), first_point(plan, result), True, result.notes)

    return Job(store, plan, work, f"{name} over {revisions}")


def _measured_before(store: Store, name: str, files: Revisions, commits: Sequence[Commit]) -> list[Commit]:
    """The last stored commits that lie outside the range but on its line, which can serve as anchors."""
    versions = store.experiment(name).versions if name in store else ()
    hashes = [version.commit.hash for version in versions if version.commit and not version.commit.dirty]
    known = known_commits(files.top, hashes).values()
    if not (outside := [commit for commit in known if commit not in commits]):
        return []
    last = commits[-1].hash
    line = {commit.hash for commit in first_parents(files.top, last)} | descendants(files.top, last, hashes)
    return [commit for commit in outside if commit.hash in line][-MOST_ANCHORS:]


def _measure(session: Session, plan: Plan, missing: Sequence[Version], anchors: list[Version]) -> Result:
    """Measure each point's versions together. The first batch gives anchors if the store has none."""
    results = []
    uids = list(dict.fromkeys(point.uid for point in plan.points))
    for group in strided(missing, MOST_IN_BATCH):
        versions = {*group, *(anchors if plan.interleaved else ())}
        each = max(1, MOST_INTERLEAVED // len(versions))
        succeeded: set[Version | None] = set()
        for start in range(0, len(uids), each):
            taken = set(uids[start : start + each])
            points = [point for point in plan.points if point.version in versions and point.uid in taken]
            if not plan.interleaved:  # Drift then looks like noise, and not like a slope or a step.
                random.Random(plan.options.seed).shuffle(points)
            results.append(session.measure(plan.with_points({point: point for point in points})))
            if results[-1].cancelled:
                return _joined(results)
            first_host = zip(points, results[-1].runs, strict=False)
            succeeded |= {point.version for point, run in first_host if run.status == "ok"}
        anchors = anchors or evenly([version for version in group if version in succeeded], MOST_ANCHORS)
    return _joined(results)


def _joined(results: Sequence[Result]) -> Result:
    runs = [run for result in results for run in result.runs]
    return Result(
        runs=runs,
        run_ids={name: [run.id for run in runs] for result in results for name in result.run_ids},
        cancelled=any(result.cancelled for result in results),
        notes=list(dict.fromkeys(note for result in results for note in result.notes)),
    )


def _state(runs: Sequence[Run]) -> str:
    if not runs:
        return "not measured"
    return next((run.status for run in runs if run.status != "ok"), "ok")


def _answer(name: str, states: Mapping[Commit, str], remarks: Sequence[str]) -> Answer:
    rows = [[commit.hash[:7], state, commit.subject] for commit, state in states.items() if state != "stored"]
    return Answer(
        blocks=[
            Paragraph(f"{name}, {counted(len(states), 'commit')}: {tallied(states.values())}."),
            *([Grid.of(["commit", "status", "subject"], rows)] if rows else []),
            *notes([*remarks, f"`{suggested('history', name)}` shows the history and its steps."]),
        ],
        data={
            "experiment": name,
            "commits": [
                {"commit": commit.hash, "subject": commit.subject, "status": state}
                for commit, state in states.items()
            ],
            "notes": list(remarks),
        },
    )
