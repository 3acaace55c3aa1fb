"""What a search will tune. As with any plan, making it runs nothing and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from perfx.analyses.search.space import Space
from perfx.core.columns import Ints, Value
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.core.records import Run
from perfx.core.space import all_points
from perfx.core.template import names_used
from perfx.measuring.harnesses.choosing import runs_named
from perfx.measuring.plan import DEFAULTS, Options, Plan
from perfx.measuring.source import Source, is_on_disk
from perfx.measuring.sweep import plan_points
from perfx.measuring.tuning.flag_use import FLAGS, check_flag_words, has_flags
from perfx.measuring.tuning.goal import Goal, SearchProgress
from perfx.measuring.tuning.learning import Named, find_named
from perfx.measuring.tuning.workloads import Workloads, divided, shared_space, workload_parameters
from perfx.runners.agent.events import metric_name
from perfx.runners.agent.outside import names_in
from perfx.runners.metrics import BUILT_IN, measured_dimension, printed_dimension
from perfx.runners.point import Point
from perfx.storage.store import Store


@dataclass(frozen=True)
class Flags:
    """Asks to search the compiler's flags, in place of the recipe's own values."""

    base: str | None = None
    """None: the recipe's first value."""
    unsafe: bool = False
    any_output: bool = False


@dataclass(frozen=True)
class Tuning:
    plan: Plan
    """Its one point is the baseline."""
    source: Source
    goal: Goal
    space: Space
    """The recipe's space. A space of flags is known only once the compiler has been asked."""
    flags: Flags | None = None
    confirm_runs: int | None = None
    """None samples until the comparison is precise, and 0 confirms nothing."""
    learn_from: tuple[Named, ...] = ()
    workloads: Workloads = field(default_factory=Workloads)
    """The baseline and the points of `space` are those of the first."""

    @property
    def baseline(self) -> Point:
        return self.plan.points[0]

    @property
    def packed(self) -> PackedRecipe:
        return self.source.packed

    @property
    def experiment(self) -> str:
        return self.baseline.experiment

    def search_progress(self) -> SearchProgress:
        return SearchProgress(self.goal, recipe_metrics(self.packed.recipe), "time")


def plan_tuning(
    store: Store,
    source: Source,
    goal: Goal,
    options: Options = DEFAULTS,
    *,
    flags: Flags | None = None,
    experiment: str = "",
    merge: bool = False,
    confirm_runs: int | None = None,
    learn_from: tuple[str, ...] = (),
) -> Tuning:
    recipe = source.packed.recipe
    if flags and not has_flags(recipe):
        raise PerfxError(
            f"To search a compiler's flags, a recipe needs the parameter {FLAGS}, which `build` uses: "
            f"as in cc {{*{FLAGS}}}, as in make CFLAGS={{{FLAGS}}}, or through [env]."
        )
    if flags and flags.base is not None:
        others = [level for level in recipe.parameters[FLAGS] if level != flags.base]
        source = source.with_fields(parameters=recipe.parameters | {FLAGS: [flags.base, *others]})
    if not recipe.parameters:
        raise PerfxError(f"{recipe.name} has no parameters to tune. List some under [parameters].")
    recipe, names = source.packed.recipe, workload_parameters(source.packed)
    if names and not flags and not _has_choices(source):
        raise PerfxError(
            f"There is nothing to tune: {', '.join(names)} changes the job, and not the way of doing it. "
            "If that is wrong, add workloads = [] to the recipe."
        )
    space, every = shared_space(recipe, names, goal.seed)
    if used := sorted(names_used(recipe.train) & {*names}):
        raise PerfxError(
            f"In `train`: with {{{used[0]}}}, each workload would be timed on a build of its own. "
            "Name the inputs to train on."
        )
    workloads = divided(every, confirms=confirm_runs != 0, training=names_in([recipe.train]))
    baseline = parameters_at(recipe, space, _first_point(space))
    plan = plan_points(store, source, [baseline], options, experiment=experiment, merge=merge)
    plan = replace(plan, searches=True)
    if flags:
        check_flag_words(plan.points[0])
    tuning = Tuning(plan, source, goal, space, flags, confirm_runs, workloads=workloads)
    return replace(tuning, learn_from=find_named(store, learn_from, tuning.search_progress().objectives[0]))


def of_one_benchmark(store: Store, tuning: Tuning, runs: Sequence[Run], name: str) -> Tuning:
    """The search of one benchmark, since each is a workload. `runs` are those of the whole baseline."""
    working = [run for run in runs_named(runs, name) if run.status == "ok"]
    if not working:
        reason = next((run.details.message for run in runs if run.details.message), "")
        raise PerfxError(f"The baseline must work, but it did not: {reason}")
    run, recipe, plan = working[0], tuning.packed.recipe, tuning.plan
    own = {key: [value] for key, value in run.parameters.items() if key not in recipe.parameters}
    workloads = None if recipe.workloads is None else (*recipe.workloads, *own)
    source = replace(
        tuning.source.with_fields(parameters=recipe.parameters | own, workloads=workloads),
        before_set=tuning.source.before_set or tuning.packed,
        benchmark=run.details.benchmark,
    )
    baseline = plan_points(
        store, source, [run.parameters], plan.options, experiment=tuning.experiment, merge=plan.merge
    )
    notes = list(plan.notes)
    if len({each.uid for each in working}) > 1:
        notes.append(f"Only {source.benchmark} was searched. --set benchmark=NAME chooses another.")
    baseline = replace(baseline, searches=True, notes=tuple(notes))
    baseline.give_consent(store)  # Its commands are those that the job was allowed to run.
    space, _ = shared_space(source.packed.recipe, tuning.workloads.parameters, tuning.goal.seed)
    return replace(tuning, plan=baseline, source=source, space=space)


def only_flags_can_vary(source: Source) -> bool:
    """Whether it has flags to search, and no values of its own to choose among."""
    return has_flags(source.packed.recipe) and not _has_choices(source)


def _has_choices(source: Source) -> bool:
    workloads = workload_parameters(source.packed)
    return any(len(v) > 1 for name, v in source.packed.recipe.parameters.items() if name not in workloads)


def stored_source(store: Store, name: str) -> tuple[Source, str]:
    """An experiment's recipe, from disk if it is there, and the experiment that a search of it fills.

    A stand-in's runs are never ranked, so a search of one fills the experiment of the recipe's own name.
    """
    if not (packed := store.recipe(name)):
        raise PerfxError(
            f"{name} has no recipe. Bind one with `perfx attach`, or search its recorded points with "
            "`perfx tune --replay`."
        )
    origin = store.origins(name).get("")
    source = Source.reload(origin, packed, {}) if origin and is_on_disk(origin) else Source(packed)
    if source.home:  # Inputs that git ignores travel only for the points that name them.
        source = source.with_repository(source.home, all_points(source.packed.recipe))
    return source, packed.recipe.name if store.experiment(name).stand_in else name


def plan_step(store: Store, tuning: Tuning, points: list[dict[str, Value]], **options: Any) -> Plan:
    changed, merge = replace(tuning.plan.options, fresh=False, **options), tuning.plan.merge
    plan = plan_points(store, tuning.source, points, changed, experiment=tuning.experiment, merge=merge)
    return replace(plan, searches=True)


def parameters_at(recipe: Recipe, space: Space, point: Ints) -> dict[str, Value]:
    return {name: levels[c] for name, levels, c in zip(recipe.parameters, space.levels, point, strict=True)}


def recipe_metrics(recipe: Recipe) -> list[Dimension]:
    """All that its runs may have."""
    counters = [measured_dimension(metric_name(event)) for event in recipe.counters]
    printed = {name: printed_dimension(recipe, name) for name in recipe.metrics}
    return [*(BUILT_IN | printed).values(), *counters]


def _first_point(space: Space) -> Ints:
    """Each parameter's first value, or else the allowed point that is nearest to that."""
    first = np.zeros((1, len(space.levels)), space.pool.dtype)
    nearest: Ints = first[0] if space.holds(first)[0] else space.pool[space.pool.sum(axis=1).argmin()]
    return nearest
