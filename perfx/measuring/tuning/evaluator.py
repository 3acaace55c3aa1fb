"""Measuring a search's candidates as cheaply as is safe."""

import math
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np

from perfx.core.columns import Floats, Value
from perfx.core.commands import placeholders
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.records import Details, Run
from perfx.core.run_table import RunTable, environment_key
from perfx.core.text import first_few
from perfx.core.uid import starts_with
from perfx.measuring.consent import trust_points
from perfx.measuring.plan import Plan
from perfx.measuring.session import Session
from perfx.measuring.tuning.baseline_scale import BaselineScale
from perfx.measuring.tuning.judging import OF_THE_BUILD, hoped_value, ranked, value_of, worked
from perfx.measuring.tuning.plan import Tuning, plan_step
from perfx.measuring.tuning.workloads import Workload, workload_name
from perfx.runners.point import DEFAULT_TIMEOUT_SECONDS, Point
from perfx.runners.trial import UNFINISHED, blank_run
from perfx.storage.store import Store
from perfx.tables.rows import Rows

_RUNS = 3
_HOPELESS = 1.15
"""A candidate whose first sample takes this many times the best gets no second one."""
_STOPPED_AT, _GRACE_SECONDS = 3, 2.0
_DATES_DIFFER_SECONDS = 1.0
"""A file that holds the time of day must be seen to differ between two runs of the baseline."""
_NO_OUTPUT = sha256().hexdigest()


class Interrupted(Exception):
    """The job was cancelled."""


class Evaluator:
    """Measures candidates on one workload."""

    _baseline_scale: BaselineScale

    def __init__(
        self,
        session: Session,
        store: Store,
        tuning: Tuning,
        objectives: Sequence[Dimension],
        workload: Workload,
    ) -> None:
        self.workload = dict(workload)
        self._baseline = tuning.baseline.parameters | self.workload
        self._session, self._store, self._tuning, self._objectives = session, store, tuning, objectives
        self.measured: dict[str, Run] = {}
        """By UID, each point's latest finished run. A twin, whose binary another point has, is not here."""
        self.notes: list[str] = []
        self._recipe = recipe = tuning.packed.recipe
        at_run_time = placeholders(msgspec.structs.replace(recipe, build=""))
        names = {objective.name for objective in objectives}
        self._finds_twins = bool(
            recipe.binary
            and recipe.parameters.keys() - at_run_time
            and not names & {"build_time", "object_size"}
        )
        self._runs = tuning.plan.options.runs or (1 if names <= {*OF_THE_BUILD} else recipe.runs or _RUNS)
        self._by_binary: dict[str, str] = {}
        self._costs: dict[str, list[float]] = {}
        self.environments: set[str] = set()
        """Where the baseline was measured, as `environment_key` gives it."""
        self._hosts = 1
        self._version = ""
        self._expected_output = ""
        self._expected_files: dict[str, str] = {}

    def start(self, stored: RunTable) -> tuple[Run, list[Run]]:
        """Measure the baseline on every host. Returns its run, and the stored runs of that program there."""
        flags, baseline = self._tuning.flags, [self._baseline]
        checking = bool(flags and not flags.any_output and not self._recipe.results)
        firsts = self.measure(baseline, runs=self._runs, digest_output=checking)
        for run in firsts:
            self._check_baseline(run, needed=bool(flags) or len(firsts) > 1)
        if checking:
            if firsts[0].details.written_digests:
                time.sleep(_DATES_DIFFER_SECONDS)
            again = self.measure(baseline, runs=1, digest_output=True)
            self._learn_files([*firsts, *again])
            self._learn_output([*firsts, *again])
        self._hosts, self._baseline_scale = len(firsts), BaselineScale(self._objectives, firsts)
        self.environments = {environment_key(run.environment) for run in firsts}
        self._version = firsts[0].version
        versions = self._store.experiment(self._tuning.experiment).versions
        programs = {version.id: version.program for version in versions}
        usable = stored.version.where(lambda version: programs.get(version) == programs[self._version])
        usable &= stored.environment.where(self.environments.__contains__) & ~stored.excluded
        alike = stored.take(stored.in_time_order(np.flatnonzero(usable)))
        for row in np.flatnonzero(starts_with(alike.uid, firsts[0].uid)).tolist():
            self._baseline_scale.note(alike.run(row))
        shown = map(alike.run, np.sort(Rows(alike, versions).shown).tolist())
        own = (run for run in shown if self.workload.items() <= run.parameters.items())
        return firsts[0], [run for run in own if run.status not in UNFINISHED]

    def measure(self, points: list[dict[str, Value]], **options: Any) -> list[Run]:
        """The runs that finished."""
        options |= {"expect_output": self._expected_output, "expect_files": (*self._expected_files.items(),)}
        plan = plan_step(self._store, self._tuning, points, **options)
        result = self._session.measure(plan)
        finished = [run for run in result.runs if run.status not in UNFINISHED]
        if result.cancelled:
            raise Interrupted
        if not finished:
            raise PerfxError("\n".join(result.notes) or "No host finished its measurements.")
        if self._version not in ("", finished[0].version):
            raise PerfxError("A file that the program reads changed during the search. Start it again.")
        self.notes += [note for note in result.notes if note not in self.notes]
        return finished

    def evaluate(self, points: list[dict[str, Value]]) -> list[Run]:
        """A run for each point, unless it was lost."""
        plan = plan_step(self._store, self._tuning, points)
        twins = self._twins(plan) if self._finds_twins else {}
        runs = []
        if own := [point.parameters for point in plan.points if point not in twins]:
            control = [self._baseline] if self._controlled else []
            runs = self.measure(own + control, runs=self._runs, split=self._hosts > 1, **self._limits())
        self.remember([run for run in runs if run.uid != self._baseline_scale.uid or run.status == "ok"])
        runs = [run for run in runs if run.uid != self._baseline_scale.uid]
        known = {point: self.measured[uid] for point, uid in twins.items() if uid in self.measured}
        return runs + [self._store_twin(point, original) for point, original in known.items()]

    def remember(self, runs: Sequence[Run]) -> None:
        """Runs that were interleaved come together."""
        for run in runs:
            if run.uid == self._baseline_scale.uid:
                self._baseline_scale.note(run)
        for run in runs:
            if not run.details.same_binary_as:
                self.measured[run.uid], self._costs[run.uid] = run, self._baseline_scale.costs(run).tolist()
                if run.fingerprint:
                    self._by_binary.setdefault(run.fingerprint, run.uid)

    def costs(self, run: Run) -> Floats:
        """Of a run that was remembered. Lower is better, and NaN a failure."""
        uid = run.details.same_binary_as or run.uid
        return np.array(self._costs.get(uid, [math.nan] * len(self._objectives)))

    def ranking(self) -> list[Run]:
        """The points that worked, best first on the first objective."""
        return [self.measured[uid] for uid in ranked(self._costs)]

    @property
    def _controlled(self) -> bool:
        """Flags differ by less than a machine drifts, so the baseline runs beside each batch of them."""
        noisy = any(objective.name not in OF_THE_BUILD for objective in self._objectives)
        return bool(self._tuning.flags and noisy and self._hosts == 1 and self._tuning.plan.interleaved)

    def _check_baseline(self, run: Run, *, needed: bool) -> None:
        if run.status != "ok" and needed:
            place = " with ".join(filter(None, [str(run.environment["host"]), workload_name(self.workload)]))
            raise PerfxError(f"The baseline must work, but on {place} it did not: {run.details.message}")
        for objective in self._objectives:
            if run.status == "ok" and not worked(run, objective):
                reason = run.details.unknown.get(objective.name, "the recipe does not measure it")
                raise PerfxError(f"{objective.name} cannot be an objective: {reason}.")

    def _learn_files(self, runs: Sequence[Run]) -> None:
        """Expect the files that every run of the baseline wrote alike."""
        first, *others = (run.details.written_digests for run in runs)
        self._expected_files = {p: d for p, d in first.items() if all(o.get(p) == d for o in others)}
        if varying := sorted(first.keys() - self._expected_files.keys()):
            named = first_few(varying, 3)
            self.notes.append(f"Not compared, since the baseline writes them differently each time: {named}.")

    def _learn_output(self, runs: Sequence[Run]) -> None:
        digests = {run.details.output_digest for run in runs}
        checked = self._recipe.check or self._recipe.expect
        if len(digests) > 1 and not checked:
            raise PerfxError(
                "The baseline's output differs from run to run, so no candidate's can be checked against it. "
                "Print times and the like to standard error, or give up the check with --any-output."
            )
        if len(digests) > 1:
            self.notes.append("The output differs from run to run, so only the recipe's own check applies.")
            return
        self._expected_output = str(digests.pop())
        if self._expected_output == _NO_OUTPUT and not (checked or self._expected_files):
            self.notes.append("The program prints nothing, so only its exit status was checked.")

    def _limits(self) -> dict[str, float]:
        """Where only time counts, a candidate that is far behind is not waited for."""
        if [(o.name, o.better) for o in self._objectives] != [("time", "lower")]:
            return {}
        if not (ranking := self.ranking()):
            return {}
        baseline_scale = self._baseline_scale
        best = float(baseline_scale.reference[0] if self._controlled else self.costs(ranking[0])[0])
        best *= baseline_scale.slowest
        limits = {"give_up_above": _HOPELESS * best}
        if self._recipe.times_processes:  # Else the clock says little.
            given = self._tuning.plan.options.timeout or self._recipe.timeout or DEFAULT_TIMEOUT_SECONDS
            # What a candidate loses on one workload, it may make up for on the others.
            factor = _STOPPED_AT * len(self._tuning.workloads.searched)
            # The clock runs on through waits, which may be as long as any so far.
            [timed] = self._objectives
            load = max(value_of(run, timed) / hoped_value(run, timed) for run in ranking)
            limits["timeout"] = min(given, math.ceil(factor * load * best + _GRACE_SECONDS))
        return limits

    def _twins(self, plan: Plan) -> dict[Point, str]:
        """The points whose binary, run in the same way, is another's; each with that point's UID."""
        firsts = {
            point: self._by_binary.setdefault(built.fingerprint, point.uid)
            for point, built in zip(plan.points, self._session.build(plan), strict=True)
            if built.fingerprint
        }
        return {point: uid for point, uid in firsts.items() if uid != point.uid}

    def _store_twin(self, point: Point, original: Run) -> Run:
        """It gets a row, but no samples: copies would pass for measurements."""
        reason = f"its binary is identical to that of {original.uid}, so it was not measured again"
        blank = blank_run(point, original.environment, Details(same_binary_as=original.uid))
        unknown = {objective.name: reason for objective in self._objectives}
        details = msgspec.structs.replace(blank.details, message=f"{reason.capitalize()}.", unknown=unknown)
        run = msgspec.structs.replace(
            blank,
            status=original.status,
            version=original.version,
            fingerprint=original.fingerprint,
            started=time.time(),
            details=details,
        )
        with self._store.transaction():
            self._store.append(point.experiment, RunTable.of([run]))
            trust_points(self._store, [point])
        return run
