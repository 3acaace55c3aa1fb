"""`bisect`: find the commit that changed a point's time, or any other of its metrics."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from perfx.analyses.bisection import search
from perfx.analyses.bisection.graph import Graph
from perfx.core.columns import Value
from perfx.core.errors import PerfxError
from perfx.core.git import merge_base, parents_between, resolve_commit
from perfx.core.text import counted
from perfx.core.version import Commit
from perfx.measuring.commit_bench import CommitBench, Interrupted, Record
from perfx.measuring.harnesses.choosing import runs_named, split_choice
from perfx.measuring.plan import DEFAULTS
from perfx.measuring.rerun import Target, plan_rerun, stored_points
from perfx.measuring.revisions import Revisions
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_versions, sweep_of
from perfx.operations.bisect_answer import bisect_answer, metric_named
from perfx.operations.culprit_functions import TIMES, add_changed_functions
from perfx.operations.gate import check_limit
from perfx.operations.job import Finished, Job, Options, Plan, Progress, Session
from perfx.render.document import Answer
from perfx.runners.point import Point
from perfx.stats.comparison import TOLERANCE, compare_runs
from perfx.storage.address import Address, locate, looks_like_uid
from perfx.storage.store import Store

__all__ = ["TOLERANCE", "bisect"]


def bisect(
    store: Store,
    target: str | Path | Address,
    good: str,
    bad: str,
    options: Options = DEFAULTS,
    *,
    metric: str = "",
    tolerance: float = TOLERANCE,
    values: Mapping[str, str] | None = None,
    experiment: str = "",
) -> Job:
    """`target` is a recipe or a point. `good` is the older revision, and the change may go either way.

    The runs, which are many and short, go to an experiment of their own.
    """
    check_limit(tolerance, "tolerance")
    if options.detach or options.split:
        raise PerfxError("Each step of a bisection waits for the last, so --detach and --split cannot help.")
    if metric == "build_time":
        raise PerfxError(
            "Each commit is built only once. To bisect a build's time, make it the recipe's `run`."
        )
    source, points, name, trusted = _subject(store, target, values or {})
    _, wanted = split_choice(source.packed.recipe, values or {})
    bisection = _Bisection(
        Revisions(source, points),
        options,
        experiment or f"{name}-bisect",
        metric or "time",
        tolerance,
        source.benchmark,
        wanted,
    )
    old, new = bisection.ends(good, bad)
    plan = bisection.plan(store, [old, new], points)
    if not trusted:
        plan = replace(plan, own=frozenset())
    return Job(
        store, plan, lambda store, session: bisection.run(store, session, plan, old, new), f"bisect {name}"
    )


def _subject(
    store: Store, target: str | Path | Address, values: Mapping[str, str]
) -> tuple[Source, list[dict[str, Value]], str, bool]:
    """The source, its points, their experiment's name, and whether the user has agreed to their commands."""
    if isinstance(target, str):
        is_uid = looks_like_uid(target) and not os.path.exists(target)
        target = locate(store, target) if is_uid else Path(target)
    if isinstance(target, Path):
        source = Source.load(target)
        source, points = sweep_of(source.with_values(split_choice(source.packed.recipe, values)[0]))
        return source, points, source.packed.recipe.name, True
    if values:
        raise PerfxError("--set chooses among a recipe's points. Give the recipe, or leave it out.")
    plan = plan_rerun(store, [Target(target)])
    point = plan.points[-1]
    on_disk = plan.sources.get(point.version) if point.version else None
    trusted = not plan.with_points({point: point}).needs_consent(store)
    source = replace(on_disk or Source(point.packed), benchmark=point.benchmark)
    return source, [point.parameters], target.experiment, trusted


@dataclass
class _Bisection:
    _revisions: Revisions
    _options: Options
    _experiment: str
    _metric: str
    _tolerance: float
    _benchmark: str
    """The benchmark of a suite that is followed, once that is known."""
    _wanted: str
    """What the user called that benchmark."""
    _sources: dict[str, Source] = field(default_factory=dict)
    _notes: list[str] = field(default_factory=list)

    def ends(self, good: str, bad: str) -> tuple[str, str]:
        top = self._revisions.top
        old, new = resolve_commit(top, good).hash, resolve_commit(top, bad).hash
        base = merge_base(top, old, new)
        if old == new:
            raise PerfxError(f"{good} and {bad} are the same commit.")
        if not base or base == new:
            raise PerfxError(f"{bad} does not come after {good}. Give the older revision first.")
        if base != old:
            self._notes.append(
                f"{good} is on another branch, so the search starts at their fork, {base[:7]}."
            )
        return base, new

    def commit(self, full_hash: str) -> Commit:
        source = self._sources.get(full_hash)
        return (source and source.revision) or resolve_commit(self._revisions.top, full_hash)

    def plan(self, store: Store, commits: Sequence[str], points: Sequence[Mapping[str, Value]]) -> Plan:
        """It needs no consent: the commands are those of the job's plan, on the user's own commits."""
        for commit in commits:
            if commit not in self._sources:
                self._sources[commit] = self._revisions.at(self.commit(commit))
        sources = [self._sources[commit] for commit in commits]
        plan = plan_versions(store, sources, points, self._options, experiment=self._experiment)
        plan = plan.with_points({point: replace(point, benchmark=self._benchmark) for point in plan.points})
        return replace(plan, own=frozenset(plan.points))

    def run(self, store: Store, session: Session, plan: Plan, old: str, new: str) -> Finished:
        machines = session.machines(plan)
        if len(machines) > 1:
            raise PerfxError("A bisection runs on one host. Give --on only one.")
        if session.cancelled:
            return _interrupted([], cancelled=True)
        facts = [
            old,
            new,
            self._wanted,
            self._metric,
            self._tolerance,
            machines[0].environment(plan.points[0]),
        ]
        facts += [(point.uid, point.version and point.version.program) for point in plan.points]
        key = sha256(repr(facts).encode()).hexdigest()
        record = Record(key) if self._options.fresh else Record.resumed(store, self._experiment, key)
        record.uid = record.uid or self._most_changed(store, session, plan)
        if session.cancelled:
            return _interrupted([], cancelled=True)
        point = self._followed(store, plan, record.uid)
        bench = CommitBench(
            store,
            session,
            lambda commits: self.plan(store, commits, [point.parameters]),
            self._options,
            self._metric,
            record,
        )

        def with_commits_tried(step: Progress) -> Progress:
            tried = counted(len(record.programs), "commit")
            return step if step.is_held_up else step._replace(phase=f"{step.phase}, {tried} tried")

        session.overall_progress = with_commits_tried
        graph = Graph(parents_between(self._revisions.top, old, new))
        try:
            outcome = search.bisect(graph, old, new, bench, self._tolerance)
        except Interrupted:
            return _interrupted(bench.notes, cancelled=session.cancelled)
        except search.BrokenCommit as broken:
            self._forget(store)
            reason = (
                f"{broken.commit[:7]} is an end of the range, and must work: {record.failures[broken.commit]}"
            )
            return Finished(Answer(messages=[reason], outcome="failed"), "an end is broken", notes=[reason])
        self._forget(store)
        if plan.points[0].is_suite:
            self._notes.append(f"It followed {self._benchmark}. --set benchmark=NAME chooses another.")
        elif len(plan.points) > 2:
            self._notes.append(
                f"Of {len(plan.points) // 2:,} points, the one that changed most was followed."
            )
        remarks = [*self._notes, *self._revisions.notes]
        finished = bisect_answer(
            store, point, outcome, bench, self.commit, self._metric, self._tolerance, remarks
        )
        if finished.answer.data["commit"] and self._metric in TIMES and machines[0].host.slurm is None:
            difference = outcome.changes[0].difference
            sides = [difference.old, difference.new]
            runs = [bench.joined(commit, difference.looks) for commit in sides]
            pair = self.plan(store, sides, [point.parameters])
            add_changed_functions(finished.answer, store, session, pair, runs)
        return finished

    def _followed(self, store: Store, plan: Plan, uid: str) -> Point:
        if not plan.points[0].is_suite:
            return next(point for point in plan.points if point.uid == uid)
        stored = stored_points(store, self._experiment, [uid])[uid]
        self._benchmark = stored.harness.benchmark if stored.harness else ""
        return replace(plan.points[0], uid=uid, parameters=stored.parameters, benchmark=self._benchmark)

    def _most_changed(self, store: Store, session: Session, plan: Plan) -> str:
        """The UID of the point whose ends differ most certainly, and then most."""
        is_suite = plan.points[0].is_suite
        if len(plan.points) == 2 and not is_suite:
            return plan.points[0].uid
        result = session.measure(replace(plan, baselines=frozenset(plan.points[::2])))
        olds = {run.uid: run for run in result.runs if run.id in result.baseline_ids}
        metric = metric_named(store, self._experiment, self._metric)
        ranks = {} if is_suite else {plan.points[0].uid: (False, -1.0)}
        news = result.without_baselines().runs
        for new in runs_named(news, self._wanted) if is_suite else news:
            if new.uid in olds and new.values(self._metric) and olds[new.uid].values(self._metric):
                found = compare_runs(olds[new.uid], new, metric, tolerance=self._tolerance)
                size = abs(math.log(found.ratio)) if found.ratio and found.ratio > 0 else 0
                ranks[new.uid] = found.verdict in ("faster", "slower"), size
        if not ranks and not result.cancelled:
            reason = next((run.details.message for run in result.runs if run.details.message), "")
            raise PerfxError(
                f"No benchmark has a {self._metric} at both ends of the range. {reason}".rstrip()
            )
        return max(ranks, key=ranks.__getitem__, default="")

    def _forget(self, store: Store) -> None:
        if self._experiment in store:
            store.put_search_trace(self._experiment, [])


def _interrupted(notes: Sequence[str], *, cancelled: bool) -> Finished:
    messages = [*dict.fromkeys(notes), "Interrupted. The finished steps are kept: run it again to resume."]
    return Finished(
        Answer(messages=messages, outcome="interrupted" if cancelled else "failed"), notes=messages
    )
