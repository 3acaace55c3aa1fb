"""What a job will measure. Planning runs nothing, writes nothing and contacts no host."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from perfx.core.columns import Coded, Value, as_text, canonical
from perfx.core.commands import placeholders
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment, check_name
from perfx.core.recipe import Level, PackedRecipe, Slurm
from perfx.core.recipe_check import check_recipe
from perfx.core.recipe_file import load_recipe
from perfx.core.records import Run
from perfx.core.sbatch import sbatch_options
from perfx.core.space import all_points, allowed
from perfx.core.text import counted, printable
from perfx.core.uid import ids_from_text, point_uid
from perfx.measuring.resume import interrupted_sweep
from perfx.runners.point import Options, Point
from perfx.storage.address import Address
from perfx.storage.store import Store

__all__ = ["NoRecipeError", "Options", "Plan", "plan_points", "plan_rerun", "plan_sweep", "plan_variant"]

_MOST_TYPED_CHARACTERS = 40
DEFAULTS = Options()


class NoRecipeError(PerfxError):
    def __init__(self, address: Address) -> None:
        name = shlex.quote(address.experiment)
        super().__init__(
            f"{address.experiment} has no recipe, so perfx does not know how to run its points. "
            f"Write one with `perfx init --from {shlex.quote(str(address))}`, "
            f"then bind it with `perfx attach {name} recipe.toml`."
        )
        self.address = address


@dataclass(frozen=True)
class Plan:
    points: list[Point]
    options: Options = DEFAULTS
    new: Experiment | None = None
    """Where the user has just given the recipe: the experiment to create or extend. That needs no consent."""
    merge: bool = False
    sweep: bool = False
    """Whether it can be resumed if it is interrupted."""
    earlier: list[Run] = field(default_factory=list)
    """The runs of the interrupted sweep that it resumes."""

    @property
    def title(self) -> str:
        first, hosts = self.points[0], ",".join(self.options.on)
        names = ", ".join(dict.fromkeys(point.experiment for point in self.points))
        what = first.uid[:8] if len(self.points) == 1 else f"{len(self.points):,} points of {names}"
        return what if hosts == "local" else f"{what} @ {hosts}"

    @property
    def interleaved(self) -> bool:
        """Not where one point's set-up or clean-up could undo another's, unless the recipes say so."""
        stated = {point.packed.recipe.interleave for point in self.points}
        if False in stated or stated == {True}:
            return False not in stated
        setups = {point.commands.get("setup") for point in self.points}
        return len(setups) == 1 and not any("cleanup" in point.commands for point in self.points)

    def describe(self) -> str:
        """Exactly what would run."""
        lines = []
        for packed in {point.packed.digest: point.packed for point in self.points}.values():
            lines.append(
                f"recipe {packed.recipe.name}, in {packed.recipe.directory or 'a folder of its own'}"
            )
            lines += [
                f"  file      {path} ({counted(len(f.content), 'byte')})" for path, f in packed.files.items()
            ]
        for point in self.points:
            spec = point.spec(self.options)
            steps = [("variable", shlex.quote(f"{name}={value}")) for name, value in point.variables.items()]
            steps += [
                ("input", spec["input"]),
                ("output", spec["output"]),
                ("compilers", " ".join(point.compilers)),
            ]
            if point.packed.recipe.slurm != Slurm():
                steps.append(("slurm", shlex.join(sbatch_options(point.packed.recipe, point.parameters))))
            steps += [(step, str(command)) for step, command in point.commands.items()]
            lines += [f"{point.experiment}:{point.uid}", *(f"  {k:9} {text}" for k, text in steps if text)]
        return "\n".join(map(printable, lines))


def plan_rerun(store: Store, addresses: Sequence[Address], options: Options = DEFAULTS) -> Plan:
    points: dict[Address, Point] = {}
    for name in dict.fromkeys(address.experiment for address in addresses):
        own = [address for address in addresses if address.experiment == name]
        experiment, packed = store.experiment(name), _recipe_of(store, own[0])
        parameters = stored_parameters(store, name, [address.uid for address in own])
        needed = placeholders(packed.recipe) & set(experiment.parameter_names)
        for address in own:
            if unknown := sorted(needed - parameters[address.uid].keys()):
                raise PerfxError(f"{address} cannot be run: its {unknown[0]} is unknown.")
            points[address] = Point(name, address.uid, parameters[address.uid], packed, experiment.stand_in)
        check_recipe(packed.recipe, points[own[0]].parameters)
    return _checked(Plan([points[address] for address in dict.fromkeys(addresses)], options))


def plan_variant(
    store: Store, experiment: str, parameters: Mapping[str, Value], options: Options = DEFAULTS
) -> Plan:
    held = store.experiment(experiment)
    values = {name: canonical(value) for name, value in parameters.items() if value is not None}
    for name in values.keys() - set(held.parameter_names):
        raise PerfxError(
            f"{experiment} has no parameter called {name}. {did_you_mean(name, held.parameter_names)}"
        )
    uid = point_uid(held.first_name, values)
    packed = _recipe_of(store, Address(experiment, uid))
    recipe = packed.recipe
    for name in (placeholders(recipe) & set(held.parameter_names)) - values.keys():
        raise PerfxError(f"Give a value for {name}.")
    check_recipe(recipe, values)
    given = {name: levels[0] for name, levels in recipe.parameters.items()} | values
    if not allowed(recipe, {name: Coded.constant(value, 1) for name, value in given.items()}, 1)[0]:
        raise PerfxError(f"These values break the recipe's constraints: {'; '.join(recipe.constraints)}.")
    return _checked(Plan([Point(experiment, uid, values, packed, held.stand_in)], options))


def plan_sweep(
    store: Store,
    path: Path,
    options: Options = DEFAULTS,
    *,
    experiment: str = "",
    merge: bool = False,
    values: Mapping[str, str] | None = None,
) -> Plan:
    """`values` replace a setting, or with commas between them, a parameter's list."""
    packed = load_recipe(path)
    narrowed = with_values(packed, values or {})
    packed = replace_recipe(packed, settings=narrowed.recipe.settings)
    plan = plan_points(
        store, packed, all_points(narrowed.recipe), options, experiment=experiment, merge=merge
    )
    earlier = [] if options.fresh else interrupted_sweep(store, plan.points[0].experiment)
    return replace(plan, sweep=True, earlier=earlier)


def plan_points(
    store: Store,
    packed: PackedRecipe,
    points: Iterable[Mapping[str, Value]],
    options: Options = DEFAULTS,
    *,
    experiment: str = "",
    merge: bool = False,
) -> Plan:
    """Points of a recipe that the user has just given."""
    recipe, given = packed.recipe, [{k: canonical(v) for k, v in point.items()} for point in points]
    name = experiment or recipe.name
    check_name(name)
    held = store.experiment(name) if name in store else None
    standing_in = store.recipe(name) if held and held.stand_in else None
    stand_in = bool(standing_in and standing_in.recipe.name == recipe.name)
    first_name = held.first_name if held else name
    names = dict.fromkeys(parameter for point in given for parameter in point)
    dimensions = tuple(Dimension(parameter, "parameter") for parameter in names)
    new = Experiment(
        name=name, first_name=first_name, dimensions=dimensions, notes="" if held else recipe.description
    )
    by_uid = {point_uid(first_name, point): point for point in given}
    return _checked(
        Plan([Point(name, *item, packed, stand_in) for item in by_uid.items()], options, new, merge)
    )


def with_values(packed: PackedRecipe, values: Mapping[str, str]) -> PackedRecipe:
    """With settings, and parameters' lists, replaced by what the user typed."""
    parameters, settings = dict(packed.recipe.parameters), dict(packed.recipe.settings)
    for name, text in values.items():
        if name in settings:
            settings[name] = typed(text)
        elif name in parameters:
            listed = {as_text(level): level for level in parameters[name]}
            parameters[name] = [
                listed.get(part, typed(part)) for part in ([text] if text in listed else text.split(","))
            ]
        else:
            raise PerfxError(
                f"The recipe has no parameter or setting {name}. {did_you_mean(name, parameters | settings)}"
            )
    changed = replace_recipe(packed, parameters=parameters, settings=settings)
    if values:
        check_recipe(changed.recipe, {})
    return changed


def replace_recipe(packed: PackedRecipe, **fields: object) -> PackedRecipe:
    return PackedRecipe(msgspec.structs.replace(packed.recipe, **fields), packed.files)


def typed(text: str) -> Level:
    """A number or truth value only if it reads back the same, so that 007 and 1.10 stay as typed."""
    try:
        value = (
            msgspec.json.decode(text, type=bool | int | float) if len(text) < _MOST_TYPED_CHARACTERS else text
        )
    except msgspec.DecodeError:
        return text
    return value if as_text(canonical(value)) == text else text


def stored_parameters(store: Store, experiment: str, uids: Sequence[str]) -> dict[str, dict[str, Value]]:
    runs = store.runs_of(experiment, ids_from_text(uids))
    found = {run.uid: run.parameters for run in map(runs.run, range(len(runs)))}
    for uid in set(uids) - found.keys():
        raise PerfxError(f"{experiment} has no point {uid}.")
    return found


def _recipe_of(store: Store, address: Address) -> PackedRecipe:
    if packed := store.recipe(address.experiment):
        return packed
    raise NoRecipeError(address)


def _checked(plan: Plan) -> Plan:
    if not plan.points:
        raise PerfxError("There is no point to measure.")
    for point in plan.points:
        try:
            point.spec(plan.options)
        except PerfxError as error:
            raise PerfxError(f"{point.experiment}:{point.uid}: {error}") from error
    return plan
