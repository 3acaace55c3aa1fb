"""Planning the points of a recipe."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from perfx.core.columns import Value, canonical
from perfx.core.dimension import Dimension
from perfx.core.experiment import Experiment, check_name
from perfx.core.recipe import PackedRecipe
from perfx.core.space import all_points
from perfx.core.template import names_used
from perfx.measuring.plan import DEFAULTS, Options, Plan
from perfx.measuring.source import Source
from perfx.measuring.working_tree import SCRIPT_SUFFIXES, SOURCE_SUFFIXES, suffix_of
from perfx.runners.point import Point
from perfx.storage.adding import point_uids_for
from perfx.storage.store import Store

_PROGRAM_SUFFIXES = SOURCE_SUFFIXES | SCRIPT_SUFFIXES | {".jar", ".so"}


def plan_sweep(
    store: Store, source: Source, options: Options = DEFAULTS, *, experiment: str = "", merge: bool = False
) -> Plan:
    """Every combination of the recipe's parameters that its constraints allow."""
    plan = plan_points(store, *sweep_of(source), options, experiment=experiment, merge=merge)
    return replace(plan, sweep=not source.packed.recipe.results)


def sweep_of(source: Source) -> tuple[Source, list[dict[str, Value]]]:
    """The source to measure, and its points.

    `--set` chooses the points, but they are measured with the recipe's own lists. Those decide the compilers
    that the environment names, which must be the same as in the whole sweep.
    """
    points = all_points(source.packed.recipe)
    if source.before_set:
        narrowed = source.packed.recipe.parameters
        lists = {
            name: [*levels, *(level for level in narrowed[name] if level not in levels)]
            for name, levels in source.before_set.recipe.parameters.items()
        }
        source = source.with_fields(parameters=lists)
    return source, points


def plan_points(
    store: Store,
    source: Source,
    points: Iterable[Mapping[str, Value]],
    options: Options = DEFAULTS,
    *,
    experiment: str = "",
    merge: bool = False,
) -> Plan:
    """These points of a recipe, in the experiment of its name unless another is given."""
    packed, name = source.packed, experiment or source.packed.recipe.name
    check_name(name)
    given = [{key: canonical(value) for key, value in point.items()} for point in points]
    held = store.experiment(name) if name in store else None
    names = dict.fromkeys(parameter for point in given for parameter in point)
    new = Experiment(
        name=name,
        first_name=held.first_name if held else name,
        dimensions=tuple(parameter_dimension(packed, parameter, given) for parameter in names),
        notes="" if held else packed.recipe.description,
    )
    stand_in = bool(held and held.stand_in and _own_recipe_name(store, name) == packed.recipe.name)
    if held and packed.recipe.times_processes and held.times_iterations:
        stand_in = True
    by_uid = dict(zip(point_uids_for(store, name, given), given, strict=True))
    planned = [
        Point(name, uid, values, packed, stand_in, source.version, source.benchmark)
        for uid, values in by_uid.items()
    ]
    return Plan(
        points=planned,
        options=options,
        experiment_ids={name: store.id_of(name)} if held else {},
        sources={source.version: source},
        new=new,
        merge=merge,
        own=frozenset(planned if source.origin else ()),
    ).checked()


def plan_versions(
    store: Store,
    sources: Sequence[Source],
    points: Sequence[Mapping[str, Value]],
    options: Options = DEFAULTS,
    *,
    experiment: str = "",
    merge: bool = False,
) -> Plan:
    """These points in each of several sources of one recipe. The versions of a point follow one another."""
    plan = plan_points(store, sources[-1], points, options, experiment=experiment, merge=merge)
    planned = [
        replace(point, packed=source.packed, version=source.version)
        for point in plan.points
        for source in sources
    ]
    return replace(
        plan,
        points=planned,
        sources={source.version: source for source in sources},
        own=frozenset(planned if plan.own else ()),
    )


def parameter_dimension(
    packed: PackedRecipe, name: str, points: Sequence[Mapping[str, Value]] = ()
) -> Dimension:
    """A parameter is a workload if the recipe says so, or else if its values name input files."""
    recipe = packed.recipe
    if recipe.workloads is not None:
        return Dimension(name, "parameter", workload=name in recipe.workloads)
    values = set(recipe.parameters.get(name) or (point[name] for point in points if name in point))
    chooses_program = name in names_used(recipe.build) or f"{{!{name}}}" == recipe.run
    if not chooses_program and all(_names_input_file(packed, value) for value in values):
        return Dimension(name, "parameter", workload=True)
    return Dimension(name, "parameter")


def _names_input_file(packed: PackedRecipe, value: Value) -> bool:
    """Programs and scripts are ways of doing a job, and not its input."""
    if not isinstance(value, str) or suffix_of(value) in _PROGRAM_SUFFIXES:
        return False
    if file := packed.files.get(os.path.normpath(value)):
        return not file.executable
    path = os.path.expanduser(os.path.join(packed.recipe.directory, value))
    reachable = bool(packed.recipe.directory) or os.path.isabs(path)
    return reachable and os.path.isfile(path) and not os.access(path, os.X_OK)


def _own_recipe_name(store: Store, experiment: str) -> str:
    key = store.recipe_key(experiment)
    return store.contents.listed_recipe(key)[0].name if key else ""
