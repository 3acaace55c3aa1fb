"""Reading a recipe's TOML file."""

import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from perfx.core.columns import Value, canonical
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.input_files import open_input
from perfx.core.listed_files import listed_files
from perfx.core.recipe import Calibration, Level, Metric, PackedRecipe, Recipe, Results, Slurm
from perfx.core.recipe_check import check_recipe
from perfx.core.space import MOST_POINTS
from perfx.core.suite import Suite
from perfx.core.units import parse_quantity

MOST_RECIPE_BYTES = 4 * 2**20
_TABLES: dict[str, type[msgspec.Struct]] = {
    "slurm": Slurm,
    "calibrate": Calibration,
    "metrics": Metric,
    "results": Results,
    "suite": Suite,
}
_TOML_WORDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}
_TOML_WORDS |= {"array": "a list", "object": "a table"}


def load_recipe(path: Path, known: Mapping[str, Value] | None = None) -> PackedRecipe:
    """A folder stands for the recipe.toml in it. `known` is as for `check_recipe`."""
    path = path / "recipe.toml" if path.is_dir() else path
    content = _content(path)
    try:
        if len(content) > MOST_RECIPE_BYTES:
            raise PerfxError(f"A recipe may have at most {MOST_RECIPE_BYTES >> 20} MiB.")
        recipe = parse_recipe(content.decode("utf-8-sig"), known)
        if recipe.directory not in ("", ".") and not recipe.directory.startswith("~"):
            recipe = msgspec.structs.replace(recipe, directory=str(path.parent.resolve() / recipe.directory))
        return PackedRecipe(recipe, listed_files(path.parent, recipe.files))
    except OSError as error:
        raise PerfxError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise PerfxError(f"{path} is not UTF-8 text, as TOML must be.") from error
    except (ValueError, RecursionError) as error:
        raise PerfxError(f"{path}: {error}.") from error
    except PerfxError as error:
        raise PerfxError(f"{path}: {error}") from error


def parse_recipe(text: str, known: Mapping[str, Value] | None = None) -> Recipe:
    """The checked recipe, without its files. Text that is no TOML raises `ValueError`."""
    import tomllib

    recipe = _decoded(tomllib.loads(text))
    check_recipe(recipe, known or {})
    return recipe


def _content(path: Path) -> bytes:
    try:
        with open_input(path) as file:
            return file.read(MOST_RECIPE_BYTES + 1)
    except OSError as error:
        raise PerfxError(f"Cannot read {path}: {error.strerror}.") from error


def number_range(first: object, last: object, step: object = 1, times: object = None) -> list[Level]:
    """Both ends included. Decimal arithmetic makes three steps of 0.1 exactly 0.3."""
    try:
        value, end, change = (Decimal(str(number)) for number in (first, last, times or step))
        rising = (change > 1 and value > 0) if times else change > 0
        if not (rising and value <= end):
            raise PerfxError(f"A range from {first} by {times or step} never reaches {last}.")
    except ArithmeticError as error:
        raise PerfxError(f"A range needs numbers, not {first}, {last} and {times or step}.") from error
    values: list[Any] = []
    while value <= end:
        is_whole = value == value.to_integral_value() and abs(value) < 2**63
        values.append(int(value) if is_whole else canonical(float(value)))
        value = value * change if times else value + change
        if len(values) > MOST_POINTS:
            raise PerfxError(f"A range may have at most {MOST_POINTS:,} values.")
    return values


def _decoded(fields: dict[str, Any]) -> Recipe:
    if isinstance(parameters := fields.get("parameters"), dict):
        fields["parameters"] = {name: _levels(name, given) for name, given in parameters.items()}
    for key in ("files", "objects", "constraints", "counters", "workloads"):
        if isinstance(fields.get(key), str):
            fields[key] = [fields[key]]
    if isinstance(fields.get("cpus"), list):
        fields["cpus"] = ",".join(map(str, fields["cpus"]))
    if isinstance(fields.get("timeout"), str):
        fields["timeout"] = parse_quantity(fields["timeout"], "s")
    try:
        recipe = msgspec.convert(fields, Recipe)
    except msgspec.ValidationError as error:
        raise PerfxError(_explained(str(error))) from error
    implied = recipe.suite.parameters if recipe.suite else {}
    if implied.keys() & recipe.parameters.keys():
        raise PerfxError(
            "With [suite], benchmark, tuning and flags come from it. Take them out of [parameters]."
        )
    return msgspec.structs.replace(recipe, parameters={**implied, **recipe.parameters})


def _levels(name: str, given: object) -> object:
    if not isinstance(given, dict):
        return given if isinstance(given, list) else [given]
    if given.keys() - {"step", "times"} != {"from", "to"} or {"step", "times"} <= given.keys():
        raise PerfxError(f"In `parameters.{name}`: write a range as {{ from = 1, to = 8, step = 1 }}.")
    return number_range(given["from"], given["to"], given.get("step", 1), given.get("times"))


def _explained(message: str) -> str:
    problem, _, place = message.partition(" - at `$.")
    place = place.rstrip("`").replace("[...]", "")
    if key := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        known = _TABLES.get(place, Recipe).__struct_fields__
        misplaced = place and key[1] in Recipe.__struct_fields__
        hint = "Move it above the first [table]." if misplaced else did_you_mean(key[1], known)
        problem = f"There is no key called {key[1]}. {hint}"
    elif key := re.fullmatch(r"Object missing required field `(.*)`", problem):
        problem = f'A recipe needs {key[1]} = "…", above the first [table].'
    else:
        kinds = re.compile(r"`([a-z| ]+)`")
        problem = kinds.sub(lambda m: " or ".join(filter(None, map(_TOML_WORDS.get, m[1].split()))), problem)
        problem += "."
    return f"In `{place}`: {problem}" if place else problem
