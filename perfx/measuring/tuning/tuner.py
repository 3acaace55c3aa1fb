"""A search from its baseline to its confirmed winner."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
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
from perfx.measuring.tuning.confirmation import Confirmation, confirmation_of
from perfx.measuring.tuning.evaluator import Interrupted
from perfx.measuring.tuning.flag_use import FLAGS, without_native
from perfx.measuring.tuning.goal import Ending, ObjectiveValue, Outcome, Portable
from perfx.measuring.tuning.judging import OF_THE_BUILD, precise_sampling
from perfx.measuring.tuning.learning import Learning, Searched, sources_for
from perfx.measuring.tuning.plan import Tuning
from perfx.measuring.tuning.problem import Problem, flags_problem, recipe_problem
from perfx.measuring.tuning.settings import Settings
from perfx.stats.disturbance import has_wait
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
        settings = Settings(self._session, store, self._tuning, self._search_progress.objectives)
        baseline = confirmation = portable = None
        try:
            ending = self._search(store, settings)
            baseline = self._baseline(settings)
            if baseline:
                leaders = [run.parameters for run in settings.ranking() if run is not baseline]
                confirmation = self._confirm(settings, baseline, leaders[: MOST_COMPARED - 1], "the leaders")
                portable = self._portable(settings, baseline, confirmation)
        except Interrupted:
            ending = "interrupted"
        else:
            store.put_search_trace(self._tuning.experiment, [])
        return replace(self._outcome(store, settings, ending, baseline, confirmation), portable=portable)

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
        if searching.stored:
            phase += f" · after {counted(len(searching.stored), 'stored point')}"
        return Progress(phase, done, total, left, step.output, failures, step.run_ids, search=searching)

    def _search(self, store: Store, settings: Settings) -> Ending:
        tuning, progress = self._tuning, self._search_progress
        known = tuning.experiment in store and not tuning.plan.options.fresh
        known = known and self._session.knows_all_inputs(tuning.plan)
        before = store.runs(tuning.experiment, details=True) if known else RunTable.of([])
        first, earlier = settings.start(before)
        problem = flags_problem(self._session, store, tuning) if tuning.flags else recipe_problem(tuning)
        names = list(tuning.packed.recipe.parameters)
        searched = Searched(tuning.experiment, settings.environments, first.version, names, problem.point)
        learning = Learning(not tuning.plan.options.fresh, tuning.learn_from)
        sources, notes = sources_for(store, learning, searched, self._objective)
        self._notes += [*problem.notes, *notes]
        search = self.strategy(problem.space, tuning.goal.seed, sources)
        stored = self._resume(store, earlier, problem)
        runs = list((stored | {first.uid: first}).values())
        settings.remember(runs)
        resumed = set(progress.trace)
        values = [settings.value(run, self._objective) for run in stored.values() if run.uid not in resumed]
        self._searching = Searching(self._objective, stored=tuple(values))
        self._record(store, settings, [] if first.uid in stored else [first])
        at_once = self._at_once(store)
        while True:
            self._learn(search, settings, problem, runs)
            asked = (search.ask() for _ in range(progress.room(at_once)))
            if not (points := [problem.parameters(point) for point in asked if point is not None]):
                return progress.ending(exhausted=search.exhausted())
            runs = settings.evaluate(points)
            self._record(store, settings, runs)

    def _resume(self, store: Store, runs: Sequence[Run], problem: Problem) -> dict[str, Run]:
        stored = {run.uid: run for run in runs if problem.point(run.parameters) is not None}
        trace = [uid for uid in store.search_trace(self._tuning.experiment) if uid in stored]
        self._search_progress.trace += trace
        if trace:
            self._notes.append(f"Resumed an interrupted search after {counted(len(trace), 'evaluation')}.")
        if earlier := len(stored) - len(trace):
            self._notes.append(f"Started from {counted(earlier, 'stored point')}. --fresh ignores them.")
        return stored

    def _record(self, store: Store, settings: Settings, runs: Sequence[Run]) -> None:
        self._tried += map(settings.telling_run, runs)
        self._search_progress.trace += [run.uid for run in runs]
        store.put_search_trace(self._tuning.experiment, self._search_progress.trace)

    def _learn(self, search: "Search", settings: Settings, problem: Problem, runs: Sequence[Run]) -> None:
        for run in runs:
            point = problem.point(run.parameters)
            assert point is not None
            search.tell(point, settings.costs(run))
            self._search_progress.saw(settings.value(run, self._objective))
        by_uid = {run.uid: settings.value(run, self._objective) for run in runs}
        _, values, best, stored = self._searching
        fresh = tuple(by_uid[uid] for uid in self._search_progress.trace[len(values) :])
        pick = max if self._objective.better == "higher" else min
        leader = pick((settings.value(run, self._objective) for run in settings.ranking()), default=math.nan)
        if fresh:  # The points of one batch are ranked together, after the last of them.
            earlier = (best[-1] if best else math.nan,) * (len(fresh) - 1)
            self._searching = Searching(self._objective, values + fresh, (*best, *earlier, leader), stored)

    def _at_once(self, store: Store) -> int:
        options = self._tuning.plan.options
        hosts = resolve_hosts(store, options.on)
        if any(host.slurm is not None for host in hosts):
            return options.jobs or _AT_ONCE_WITH_SLURM
        return len(hosts) * (options.jobs or (_FLAG_SETS_AT_ONCE if self._tuning.flags else 1))

    def _baseline(self, settings: Settings) -> Run | None:
        """The plan's point, or if that failed, the first that worked."""
        working = {run.uid: run for run in settings.ranking()}
        uids = [self._tuning.baseline.uid, *settings.measured]
        return next((working[uid] for uid in uids if uid in working), None)

    def _confirm(
        self, settings: Settings, baseline: Run, leaders: Sequence[dict[str, Value]], title: str
    ) -> Confirmation | None:
        """The search's own best figures are partly luck, so the leaders are measured again, together."""
        tuning, objective = self._tuning, self._objective
        if not leaders or tuning.confirm_runs == 0:
            return None
        points = [baseline.parameters, *leaders]
        runs = [[settings.latest(point)] for point in points]
        if objective.name not in OF_THE_BUILD or tuning.workloads.parameters or [None] in runs:
            self._news = "confirming"
            host = resolve_hosts(self._store, tuning.plan.options.on)[0].name
            runs = settings.measure(points, on=(host,), **precise_sampling(objective, tuning.confirm_runs))
        name = as_text(baseline.parameters[FLAGS]) if tuning.flags else f"the baseline {baseline.uid[:8]}"
        confirmation = confirmation_of(name, runs, tuning.workloads, objective, title)
        if not confirmation:
            self._notes.append("The baseline failed when it was measured again, so nothing is confirmed.")
        return confirmation

    def _portable(
        self, settings: Settings, baseline: Run, confirmation: Confirmation | None
    ) -> Portable | None:
        """Where the winner is built for this very processor, the best flags that are not."""
        if not (self._tuning.flags and confirmation):
            return None
        winner = settings.measured[confirmation.winner].parameters
        if without_native(winner) == winner or without_native(baseline.parameters) != baseline.parameters:
            return None
        searched = [run.parameters for run in settings.ranking() if run.uid != baseline.uid]
        searched = [point for point in searched if without_native(point) == point]
        leaders = {point[FLAGS]: point for point in [without_native(winner), *searched[:2]]}
        leaders.pop(baseline.parameters[FLAGS], None)
        found = self._confirm(settings, baseline, list(leaders.values()), "the portable flags")
        best = settings.measured[found.winner if found else baseline.uid]
        return Portable(_rows(self._store, self._tuning.experiment, [best])[0], found.gain if found else None)

    def _outcome(
        self,
        store: Store,
        settings: Settings,
        ending: Ending,
        baseline: Run | None,
        confirmation: Confirmation | None,
    ) -> Outcome:
        tuning, ranking, objectives = self._tuning, settings.ranking(), self._search_progress.objectives
        best = [settings.measured[confirmation.winner]] if confirmation else ranking[:1]
        frontier = []
        if ranking and len(objectives) > 1:
            kept = undominated(np.array([settings.costs(run) for run in ranking]).T)
            frontier = [run for run, on in zip(ranking, kept, strict=True) if on]
        figures = {
            run.uid: [
                ObjectiveValue(settings.value(run, o), settings.is_less_waits(run, o)) for o in objectives
            ]
            for run in (*best, *frontier)
        }
        return Outcome(
            tuning.experiment,
            [name for name in tuning.packed.recipe.parameters if name not in tuning.workloads.parameters],
            objectives,
            self._search_progress.trace,
            ending,
            next(iter(_rows(store, tuning.experiment, best)), None),
            _rows(store, tuning.experiment, frontier),
            baseline.uid if baseline else "",
            confirmation,
            [*self._notes, *_tally(self._tried), *settings.notes],
            tuning.workloads,
            figures,
        )


def _rows(store: Store, experiment: str, runs: Sequence[Run]) -> list[dict[str, Value]]:
    rows = sheet_of_runs(store, experiment, [run.id for run in runs]).records() if runs else []
    by_uid = {row["uid"]: row for row in rows}
    return [by_uid[run.uid] for run in runs]


def _tally(runs: Sequence[Run]) -> list[str]:
    notes = []
    if twins := sum(bool(run.details.same_binary_as) for run in runs):
        notes.append(f"{counted(twins, 'point')} built a binary already measured, and did not run.")
    if inflated := sum(run.disturbed and not all(has_wait(s.metrics) for s in run.samples) for run in runs):
        notes.append(
            f"Other programs held up {counted(inflated, 'point')} by an unknown amount, so the search may "
            "have passed over a better one. Search again with --fresh on a quiet machine."
        )
    failed = [run for run in runs if run.status != "ok"]
    for status, count in Counter(run.status for run in failed).items():
        example = next(run for run in failed if run.status == status)
        reason = " ".join(example.details.message.splitlines()[:2])
        notes.append(f"{counted(count, 'point')} ended as {status}, such as {example.uid[:8]}: {reason}")
    return notes
