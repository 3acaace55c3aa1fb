"""Cutting a point's flags to the fewest that keep its gain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from perfx.analyses.search.flags import split_flags
from perfx.analyses.search.shrink import fewest
from perfx.core.columns import Value, as_text
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.records import Run
from perfx.measuring.hosts import resolve_hosts
from perfx.measuring.plan import DEFAULTS, Options, Plan
from perfx.measuring.progress import Progress
from perfx.measuring.rerun import Target, plan_rerun, variant_of
from perfx.measuring.session import Session
from perfx.measuring.tuning.evaluator import Interrupted
from perfx.measuring.tuning.flag_use import FLAGS, has_flags
from perfx.measuring.tuning.goal import objective_of
from perfx.measuring.tuning.judging import judge, precise_sampling, sign_of, worked
from perfx.measuring.tuning.plan import recipe_metrics
from perfx.measuring.tuning.workloads import workload_name, workload_parameters
from perfx.runners.point import Point
from perfx.stats.comparison import TOLERANCE
from perfx.stats.comparison_report import Report
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.loading import sheet_of_runs

_DOUBTFUL_SHARE = 1 / 3
"""A loss that is not certain still counts if it seems to be this much of the gain."""


@dataclass(frozen=True)
class Reduction:
    plan: Plan
    """Its one point is the one to reduce."""
    parameter: str
    flags: list[str]
    removable: list[int]
    """Positions in `flags`. The others are the base."""
    objective: Dimension

    def text(self, kept: Sequence[int]) -> str:
        return " ".join(f for at, f in enumerate(self.flags) if at in kept or at not in self.removable)


@dataclass(frozen=True, kw_only=True)
class Reduced:
    notes: list[str] = field(default_factory=list)
    base: str = ""
    flags: str = ""
    kept: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    row: dict[str, Value] | None = None
    gain: Report | None = None
    """All the flags, and those kept, against the base. None if the base does not work alone."""
    worth: Report | None = None
    """The reduced point without each of its flags in turn, against the reduced point."""

    def as_json(self) -> dict[str, Any]:
        worth = dict(zip(self.worth.labels, self.worth.comparisons, strict=True)) if self.worth else {}
        return {
            "best": self.row,
            "base": self.base,
            "flags": self.flags,
            "kept": [{"flag": flag, "without": worth.get(flag)} for flag in self.kept],
            "dropped": self.dropped,
            "comparisons": self.gain.as_json()["comparisons"] if self.gain else [],
            "notes": self.notes,
        }


def plan_reduction(
    store: Store,
    address: Address,
    options: Options = DEFAULTS,
    *,
    base: str | None = None,
    metric: str = "time",
) -> Reduction:
    """The base is the recipe's first value if the point has all of it, or else the point's -O level."""
    if len(resolve_hosts(store, options.on)) > 1:
        raise PerfxError("Flags are reduced on one host: what matters on one may not on another.")
    plan = plan_rerun(store, [Target(address)], options)
    point = plan.points[-1]
    recipe, searched = point.packed.recipe, (store.recipe(address.experiment) or point.packed).recipe
    texts = (recipe.build, recipe.run)
    split = [name for name in point.parameters if any(f"{{*{name}}}" in text for text in texts)]
    if FLAGS in point.parameters and has_flags(recipe):
        split.append(FLAGS)
    if not split:
        raise PerfxError(f"{address} has no flags to reduce: its recipe uses no parameter as {{*{FLAGS}}}.")
    name = FLAGS if FLAGS in split else max(split, key=lambda n: len(as_text(point.parameters[n]).split()))
    flags = split_flags(as_text(point.parameters[name]))
    fixed = split_flags(as_text(next(iter(searched.parameters.get(name, [])), "")) if base is None else base)
    if missing := [flag for flag in fixed if flag not in flags]:
        if base is not None:
            raise PerfxError(f"The base must be a part of the point's flags, which lack {missing[0]}.")
        fixed = []
    if base is None and not fixed:
        fixed = [flag for flag in flags if flag.startswith("-O")][:1]
    removable = [at for at, flag in enumerate(flags) if flag not in fixed]
    objective = objective_of(metric, recipe_metrics(recipe))
    return Reduction(plan.with_points({point: point}), name, flags, removable, objective)


def _workload_notes(point: Point) -> list[str]:
    workload = {name: point.parameters.get(name) for name in workload_parameters(point.packed)}
    if not workload:
        return []
    return [f"Only {workload_name(workload)} was measured. Other workloads may need other flags."]


class Reducer:
    def __init__(self, session: Session, store: Store, reduction: Reduction) -> None:
        self._session, self._store = session, store
        self._reduction, self._objective = reduction, reduction.objective
        options = reduction.plan.options
        self._options = replace(options, **precise_sampling(reduction.objective, options.runs))
        self._left = len(reduction.removable)
        session.overall_progress = self._progress

    def run(self) -> Reduced | None:
        """None if it was cancelled."""
        try:
            return self._reduce()
        except Interrupted:
            return None

    def _progress(self, step: Progress) -> Progress:
        return step._replace(phase=f"{step.phase} · {self._left} flags left", seconds_left=None)

    def _reduce(self) -> Reduced:
        every = self._reduction.removable
        # This build refuses a point that the user has not agreed to run.
        [built] = self._session.build(self._reduction.plan)
        self._options = replace(self._options, digest_output=True)
        whole, base = self._together([every, []])
        if not worked(whole, self._objective):
            reason = whole.details.message or f"It has no {self._objective.name}."
            return Reduced(notes=[f"{whole.uid[:8]} cannot be reduced. {reason}"])
        # Outputs that agree here hold no times or the like, so they must go on agreeing.
        if (output := whole.details.output_digest) == base.details.output_digest:
            self._options = replace(self._options, expect_output=output)
        gain, matters = self._loss(whole, base, math.inf)
        if not matters:
            return self._report([])
        at_build = f"{{*{self._reduction.parameter}}}" not in self._reduction.plan.points[0].packed.recipe.run
        digest = built.binary_digest if at_build else ""

        def same_binary(kept: list[int]) -> bool:
            return self._session.build(self._plan([kept]))[0].binary_digest == digest

        @cache
        def keeps_gain(*kept: int) -> bool:
            if not kept:
                return False
            all_flags, these = self._together([every, kept])
            if enough := not self._loss(all_flags, these, gain)[1]:
                self._left = len(kept)
            return enough

        # Builds first: they are free of noise, and most flags change nothing in a given program.
        effective = fewest(every, same_binary) if digest else every
        self._left = len(effective)
        return self._report(fewest(effective, lambda kept: keeps_gain(*kept)))

    def _loss(self, whole: Run, part: Run, gain: float) -> tuple[float, bool]:
        """How much worse the part is, as a logarithm, and whether that matters."""
        comparisons = judge(("", whole), [("", part)], "", self._objective).comparisons
        if not comparisons or not comparisons[0].ratio:
            return math.inf, True
        loss = sign_of(self._objective) * math.log(comparisons[0].ratio)
        certain = comparisons[0].verdict == "slower" or comparisons[0].low is None
        return loss, loss > TOLERANCE and (certain or loss > _DOUBTFUL_SHARE * gain)

    def _report(self, kept: list[int]) -> Reduced:
        """From one fresh batch, since the figures that chose the flags flatter them."""
        reduction, objective = self._reduction, self._objective
        names = [reduction.flags[at] for at in kept]
        less = [[other for other in kept if other != at] for at in kept]
        base, whole, reduced, *without = self._together([[], reduction.removable, kept, *less])
        sides = {whole.uid: ("all flags", whole), reduced.uid: ("reduced", reduced)}
        sides.pop(base.uid, None)
        gain = worth = None
        if sides and base.status == "ok":
            gain = judge(
                (reduction.text([]) or "no flags", base), list(sides.values()), "the flags", objective
            )
        if kept and reduced.status == "ok":
            pairs = list(zip(names, without, strict=True))
            worth = judge(("the reduced flags", reduced), pairs, "leaving one out", objective)
        return Reduced(
            notes=_workload_notes(reduction.plan.points[0]),
            base=reduction.text([]),
            flags=reduction.text(kept),
            kept=names,
            dropped=[reduction.flags[at] for at in reduction.removable if at not in kept],
            row=sheet_of_runs(self._store, reduction.plan.points[0].experiment, [reduced.id]).records()[0],
            gain=gain,
            worth=worth,
        )

    def _point(self, kept: Sequence[int]) -> Point:
        reduction, [original] = self._reduction, self._reduction.plan.points
        if list(kept) == reduction.removable:
            return original
        return variant_of(self._store, original, {reduction.parameter: reduction.text(kept)})

    def _plan(self, subsets: Sequence[Sequence[int]]) -> Plan:
        points = list({point.uid: point for point in map(self._point, subsets)}.values())
        # They run a part of what was agreed to.
        return replace(self._reduction.plan, points=points, options=self._options, own=frozenset(points))

    def _together(self, subsets: Sequence[Sequence[int]]) -> list[Run]:
        """Interleaved. Equal subsets share a run."""
        plan = self._plan(subsets)
        result = self._session.measure(plan)
        if result.cancelled:
            raise Interrupted
        runs = {run.uid: run for run in result.runs if run.status != "lost"}
        if len(runs) < len(plan.points):
            raise PerfxError("\n".join(result.notes) or "The host did not finish its measurements.")
        return [runs[self._point(kept).uid] for kept in subsets]
