"""A search from its baseline to its confirmed winner."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from perfx.analyses.search.space import Space
from perfx.core.columns import Value, as_text
from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.core.text import counted
from perfx.core.units import format_quantity
from perfx.measuring.hosts import resolve_hosts
from perfx.measuring.progress import Progress, Searching
from perfx.measuring.session import Session
from perfx.measuring.tuning.evaluator import Evaluator, Interrupted
from perfx.measuring.tuning.goal import Ending, Outcome, signs
from perfx.measuring.tuning.judging import OF_THE_BUILD, judge, precise_sampling, value_of
from perfx.measuring.tuning.learning import Learning, Searched, sources_for
from perfx.measuring.tuning.plan import FLAGS, Tuning
from perfx.measuring.tuning.problem import Problem, flags_problem, recipe_problem
from perfx.stats.comparison_report import Report
from perfx.stats.stopping import MOST_COMPARED
from perfx.storage.store import Store
from perfx.tables.loading import sheet_of_runs
from perfx.tables.pareto import undominated

if TYPE_CHECKING:
    from perfx.analyses.search.strategy import Search
    from perfx.analyses.search.transfer import Recorded

_AT_ONCE_WITH_SLURM = 8
_FLAG_SETS_AT_ONCE = 4
"""They build together and share a control. More would each have learnt from less."""


class Tuner:
    def __init__(self, session: Session, store: Store, tuning: Tuning) -> None:
        """A budget of time starts now."""
        self._session, self._store, self._tuning = session, store, tuning
        self._search_progress = tuning.search_progress()
        self._objective = self._search_progress.objectives[0]
        self._news = ""
        self._searching = Searching(self._objective)
        self._tried: list[Run] = []
        self._notes = list(tuning.plan.notes)
        session.overall_progress = self._progress

    def run(self) -> Outcome:
        store = self._store
        evaluator = Evaluator(self._session, store, self._tuning, self._search_progress.objectives)
        baseline = confirmation = None
        try:
            ending = self._search(store, evaluator)
            baseline = self._baseline(evaluator)
            confirmation = self._confirm(store, evaluator, baseline) if baseline else None
        except Interrupted:
            ending = "interrupted"
        else:
            store.put_search_trace(self._tuning.experiment, [])
        return self._outcome(store, evaluator, ending, baseline, confirmation)

    def strategy(self, space: Space, seed: int, sources: Sequence["Recorded"]) -> "Search":
        from perfx.analyses.search.strategy import Search  # Here, so that no screen waits for scipy.

        return Search(space, seed, sources)

    def _progress(self, step: Progress) -> Progress:
        """The search's progress in evaluations, or in seconds where the budget is a time."""
        search, searching = self._search_progress, self._searching
        total = search.evaluations or round(search.seconds)
        done = min(total, len(searching.values) if search.evaluations else round(search.elapsed))
        left = search.elapsed / done * (total - done) if 1 < done < total else None
        failures = [f"{r.uid[:8]}: {r.status}: {r.details.message}" for r in self._tried if r.status != "ok"]
        news = self._news
        if not news and searching.best and not math.isnan(searching.best[-1]):
            news = f"best so far {format_quantity(searching.best[-1], self._objective.unit)}, unconfirmed"
        phase = " · ".join(filter(None, [step.phase if step.is_held_up else "", news])) or "measuring"
        return Progress(phase, done, total, left, step.output, failures, step.run_ids, search=searching)

    def _search(self, store: Store, evaluator: Evaluator) -> Ending:
        tuning, progress = self._tuning, self._search_progress
        known = tuning.experiment in store and not tuning.plan.options.fresh
        known = known and self._session.knows_all_inputs(tuning.plan)
        before = store.runs(tuning.experiment, details=True) if known else RunTable.of([])
        first, earlier = evaluator.start(before)
        problem = flags_problem(self._session, tuning) if tuning.flags else recipe_problem(tuning)
        names = list(tuning.packed.recipe.parameters)
        searched = Searched(tuning.experiment, evaluator.environments, first.version, names, problem.point)
        learning = Learning(not tuning.plan.options.fresh, tuning.learn_from)
        sources, notes = sources_for(store, learning, searched, self._objective)
        self._notes += notes
        search = self.strategy(problem.space, tuning.goal.seed, sources)
        stored = self._resume(store, earlier, problem)
        runs = list((stored | {first.uid: first}).values())
        evaluator.remember(runs)
        self._record(store, [] if first.uid in stored else [first])
        at_once = self._at_once(store)
        while True:
            self._learn(search, evaluator, problem, runs)
            asked = (search.ask() for _ in range(progress.room(at_once)))
            if not (points := [problem.parameters(point) for point in asked if point is not None]):
                return progress.ending(exhausted=search.exhausted())
            runs = evaluator.evaluate(points)
            self._record(store, runs)

    def _resume(self, store: Store, runs: Sequence[Run], problem: Problem) -> dict[str, Run]:
        stored = {run.uid: run for run in runs if problem.point(run.parameters) is not None}
        trace = [uid for uid in store.search_trace(self._tuning.experiment) if uid in stored]
        self._search_progress.trace += trace
        if trace:
            self._notes.append(f"Resumed an interrupted search after {counted(len(trace), 'evaluation')}.")
        if earlier := len(stored) - len(trace):
            self._notes.append(f"Started from {counted(earlier, 'stored point')}. --fresh ignores them.")
        return stored

    def _record(self, store: Store, runs: Sequence[Run]) -> None:
        self._tried += runs
        self._search_progress.trace += [run.uid for run in runs]
        store.put_search_trace(self._tuning.experiment, self._search_progress.trace)

    def _learn(self, search: "Search", evaluator: Evaluator, problem: Problem, runs: Sequence[Run]) -> None:
        for run in runs:
            point = problem.point(run.parameters)
            assert point is not None
            search.tell(point, evaluator.costs(run))
            self._search_progress.saw(value_of(run, self._objective))
        by_uid = {run.uid: value_of(run, self._objective) for run in runs}
        _, values, best = self._searching
        fresh = tuple(by_uid[uid] for uid in self._search_progress.trace[len(values) :])
        pick = max if self._objective.better == "higher" else min
        leader = pick((value_of(run, self._objective) for run in evaluator.ranking()), default=math.nan)
        if fresh:  # The points of one batch are ranked together, after the last of them.
            earlier = (best[-1] if best else math.nan,) * (len(fresh) - 1)
            self._searching = Searching(self._objective, values + fresh, (*best, *earlier, leader))

    def _at_once(self, store: Store) -> int:
        options = self._tuning.plan.options
        hosts = resolve_hosts(store, options.on)
        if any(host.slurm is not None for host in hosts):
            return options.jobs or _AT_ONCE_WITH_SLURM
        return len(hosts) * (options.jobs or (_FLAG_SETS_AT_ONCE if self._tuning.flags else 1))

    def _baseline(self, evaluator: Evaluator) -> Run | None:
        """The plan's point, or if that failed, the first that worked."""
        working = {run.uid: run for run in evaluator.ranking()}
        uids = [self._tuning.baseline.uid, *evaluator.measured]
        return next((working[uid] for uid in uids if uid in working), None)

    def _confirm(self, store: Store, evaluator: Evaluator, baseline: Run) -> Report | None:
        """The search's own best figures are partly luck, so the leaders are measured again, together."""
        tuning, objective = self._tuning, self._objective
        leaders = [run for run in evaluator.ranking() if run is not baseline][: MOST_COMPARED - 1]
        if not leaders or tuning.confirm_runs == 0:
            return None
        runs = [baseline, *leaders]
        if objective.name not in OF_THE_BUILD:
            self._news = "confirming"
            runs = evaluator.measure(
                [run.parameters for run in runs],
                on=(resolve_hosts(store, tuning.plan.options.on)[0].name,),
                **precise_sampling(objective, tuning.confirm_runs),
            )
            evaluator.remember(runs)
        if runs[0].uid != baseline.uid or runs[0].status != "ok":
            self._notes.append("The baseline failed when it was measured again, so nothing is confirmed.")
            return None
        name = as_text(baseline.parameters[FLAGS]) if tuning.flags else f"the baseline {baseline.uid[:8]}"
        return judge((name, runs[0]), [(run.uid[:8], run) for run in runs[1:]], "the leaders", objective)

    def _outcome(
        self, store: Store, evaluator: Evaluator, ending: Ending, baseline: Run | None, report: Report | None
    ) -> Outcome:
        tuning, ranking = self._tuning, evaluator.ranking()
        best = [evaluator.measured[_winner(report, baseline)]] if report and baseline else ranking[:1]
        frontier = []
        if ranking and len(self._search_progress.objectives) > 1:
            kept = undominated(np.array([evaluator.costs(run) for run in ranking]).T)
            frontier = [run for run, on in zip(ranking, kept, strict=True) if on]
        return Outcome(
            tuning.experiment,
            list(tuning.packed.recipe.parameters),
            self._search_progress.objectives,
            self._search_progress.trace,
            ending,
            next(iter(_rows(store, tuning.experiment, best)), None),
            _rows(store, tuning.experiment, frontier),
            baseline.uid if baseline else "",
            report,
            [*self._notes, *_tally(self._tried), *evaluator.notes],
        )


def _winner(report: Report, baseline: Run) -> str:
    """The baseline stays the best unless a leader is ahead of it beyond doubt."""
    [sign] = signs([report.metric])
    ahead = [
        (sign * c.candidate_value, c.candidate)
        for c in report.comparisons
        if c.candidate_value is not None and c.baseline_value is not None
        if (
            sign * (c.candidate_value - c.baseline_value) < 0
            if c.low is None or c.high is None
            else (c.high < 1 if sign > 0 else c.low > 1)
        )
    ]
    return min(ahead)[1] if ahead else baseline.uid


def _rows(store: Store, experiment: str, runs: Sequence[Run]) -> list[dict[str, Value]]:
    rows = sheet_of_runs(store, experiment, [run.id for run in runs]).records() if runs else []
    by_uid = {row["uid"]: row for row in rows}
    return [by_uid[run.uid] for run in runs]


def _tally(runs: Sequence[Run]) -> list[str]:
    notes = []
    if twins := sum(bool(run.details.same_binary_as) for run in runs):
        notes.append(f"{counted(twins, 'point')} built a binary already measured, and did not run.")
    failed = [run for run in runs if run.status != "ok"]
    for status, count in Counter(run.status for run in failed).items():
        example = next(run for run in failed if run.status == status)
        reason = " ".join(example.details.message.splitlines()[:2])
        notes.append(f"{counted(count, 'point')} ended as {status}, such as {example.uid[:8]}: {reason}")
    return notes
