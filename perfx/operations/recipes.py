"""Writing a first recipe, and binding a recipe to an experiment."""

import json
import os
import re
from pathlib import Path

from msgspec.structs import replace

from perfx.core.columns import Value, as_text
from perfx.core.commands import placeholders
from perfx.core.errors import PerfxError
from perfx.core.files import write_whole
from perfx.core.recipe import Origin
from perfx.core.recipe_check import check_recipe
from perfx.core.text import numbered, suggested
from perfx.measuring.harnesses.imported import WHOLE_PROCESS
from perfx.measuring.rerun import stored_points
from perfx.measuring.source import Source
from perfx.render.document import Answer
from perfx.storage.address import Address, locate
from perfx.storage.store import Store

_TEMPLATE = """\
# How perfx builds, runs and checks a point. Only `name` and `run` are required.
# {{x}} is a parameter's value as one word, and {{*x}} the same split into words.
name = {name}
{run}

# files = ["main.c"]                 # beside this recipe; they travel to hosts and in bundles
# build = {build}  # once per distinct command, cached
# binary = "main"                    # gives binary_size
# check = "./main --verify"          # after a point's first execution; non-zero: wrong-output
# prepare = "rm -f out.dat"          # before each execution, not timed
# shell = true                       # for pipes and redirections; values are still quoted
# results = "auto"                   # `run` is a benchmark harness, and each benchmark a point
# warmup = 1
# timeout = 60                       # seconds; 600 unless given
# cpus = "0-1"                       # pin the command to these processors
# workloads = ["input"]              # parameters that change the job, and not the way of doing it
# constraints = ["threads <= 4"]     # leave out the points for which one is false

[parameters]
{parameters}
# threads = {{ from = 1, to = 8, times = 2 }}

# [env]
# OMP_NUM_THREADS = "{{threads}}"

# [metrics.ratio]                    # a number that the program prints; one called `time` replaces the clock
# pattern = 'ratio ([0-9.]+)'
# better = "higher"
"""


def example_recipe(name: str) -> str:
    """Return a commented recipe that runs as it is."""
    run, build = 'run = "sleep {seconds}"', '"cc -O2 -o main main.c"'
    return _TEMPLATE.format(name=toml_value(name), run=run, build=build, parameters="seconds = [0.01, 0.02]")


def starter_recipe(store: Store, address: Address) -> str:
    """Return a recipe with the point's parameters. Once it is attached, each point brings its own values."""
    parameters = stored_points(store, address.experiment, [address.uid])[address.uid].parameters
    flags = [name for name, value in parameters.items() if isinstance(value, str) and value.startswith("-")]
    run = " ".join(["./main", *(f"{{{name}}}" for name in parameters if name not in flags)])
    build = " ".join(["cc", *(f"{{*{name}}}" for name in flags), "-o main main.c"])
    return _TEMPLATE.format(
        name=toml_value(address.experiment),
        run=f"run = {toml_value(run)}  # put your program here",
        build=toml_value(build),
        parameters="\n".join(
            f"{toml_key(name)} = [{toml_value(value)}]" for name, value in parameters.items()
        ),
    )


def write_recipe(store: Store, path: Path, *, like: str = "") -> Answer:
    """`init`: write a commented recipe, with the parameters of the point whose UID is `like`."""
    path = path / "recipe.toml" if path.is_dir() else path
    if path.exists():
        raise PerfxError(f"{path} exists already. Give another name: perfx init NAME.toml")
    if like:
        address = locate(store, like)
        text, then = starter_recipe(store, address), ["attach", address.experiment]
    else:
        folder = path.resolve().parent.name
        text, then = example_recipe(folder if path.stem == "recipe" and folder else path.stem), ["run"]
    write_whole(path, text.encode())
    return Answer(messages=[f"Wrote {path}. Edit it, then: {suggested(*then, path)}"])


def attach(store: Store, experiment: str, path: Path, *, stand_in: bool = False) -> Answer:
    """Make a recipe the one that all the experiment's points rerun with.

    `stand_in` says that it runs another program than the one that the experiment measured. A path that is no
    file may name an experiment, whose recipe is then borrowed as a stand-in.
    """
    examples = _example_values(store, experiment)
    if not path.exists() and str(path) in store and (packed := store.recipe(str(path))):
        check_recipe(packed.recipe, examples)
        source, stand_in = Source(packed), True
    else:
        source = Source.load(path, examples)
        stand_in |= source.packed.recipe.stand_in and source.packed.recipe.name != experiment
    recipe, held = source.packed.recipe, store.experiment(experiment)
    with store.transaction():
        store.put_recipe(experiment, source.packed)
        store.put_experiment(replace(store.experiment(experiment), stand_in=stand_in))
        for version in ["", *(version.id for version in held.versions)]:
            store.put_origin(experiment, version, source.origin or Origin())
    role = ", as a stand-in: another program" if stand_in else ""
    messages = [f"{experiment} now runs with the recipe {recipe.name}{role}."]
    if recipe.times_processes and held.times_iterations and not stand_in:
        messages.append(WHOLE_PROCESS)
    unused = [name for name in held.parameter_names if name not in placeholders(recipe)]
    if unused and not recipe.results:
        messages.append(
            f"It does not use {', '.join(unused)}: points that differ only there run the same commands."
        )
    return Answer(messages=messages)


def free_recipe_path(experiment: str) -> Path:
    """A file in the current folder that is named after the experiment, and does not exist."""
    stem = re.sub(r"[^\w.-]+", "-", experiment).strip(".-")[:60] or "recipe"
    names = (f"{name}.toml" for name in numbered(stem))
    return Path(next(name for name in names if not os.path.lexists(name)))


def recipe_on_disk(store: Store, experiment: str) -> Path:
    """The file that a rerun reads the experiment's recipe from."""
    if not store.recipe_key(experiment):
        raise PerfxError(f"{experiment} has no recipe. Rerun a point, and perfx offers a starter.")
    origin = store.origins(experiment).get("")
    if origin and origin.recipe and Path(origin.recipe).is_file():
        return Path(origin.recipe)
    where = f"{origin.recipe} is gone" if origin and origin.recipe else "no file on disk holds it"
    raise PerfxError(
        f"The recipe of {experiment} is only in the store: {where}. "
        f"`{suggested('attach', experiment, 'recipe.toml')}` binds a file to it."
    )


def check_edited(store: Store, experiment: str, path: Path) -> None:
    """Raise the error that a rerun would meet in the recipe."""
    Source.load(path, _example_values(store, experiment))


def _example_values(store: Store, experiment: str) -> dict[str, Value]:
    held = store.parameter_values(experiment)
    return {name: next((v for v in values if v is not None), None) for name, values in held.items()}


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_value(name)


def toml_value(value: Value) -> str:
    if not isinstance(value, str):
        return as_text(value)
    # A JSON string is a TOML string, except that TOML wants DEL escaped too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
