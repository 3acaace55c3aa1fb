"""Writing a first recipe, and binding a recipe to an experiment."""

import json
import re
from pathlib import Path

from msgspec.structs import replace

from perfx.core.columns import Value, as_text
from perfx.core.recipe import PackedRecipe
from perfx.core.recipe_check import check_recipe
from perfx.core.recipe_file import load_recipe
from perfx.measuring.plan import stored_parameters
from perfx.storage.address import Address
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
# warmup = 1
# timeout = 60                       # seconds; 600 unless given
# cpus = "0-1"                       # pin the command to these processors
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
    """One that runs as it is."""
    run, build = 'run = "sleep {seconds}"', '"cc -O2 -o main main.c"'
    return _TEMPLATE.format(name=_toml(name), run=run, build=build, parameters="seconds = [0.01, 0.02]")


def starter_recipe(store: Store, address: Address) -> str:
    """With the point's parameters filled in. Once it is attached, each point brings its own values."""
    parameters = stored_parameters(store, address.experiment, [address.uid])[address.uid]
    flags = [name for name, value in parameters.items() if isinstance(value, str) and value.startswith("-")]
    run = " ".join(["./main", *(f"{{{name}}}" for name in parameters if name not in flags)])
    build = " ".join(["cc", *(f"{{*{name}}}" for name in flags), "-o main main.c"])
    keys = {name: name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name) for name in parameters}
    return _TEMPLATE.format(
        name=_toml(address.experiment),
        run=f"run = {_toml(run)}  # put your program here",
        build=_toml(build),
        parameters="\n".join(f"{keys[name]} = [{_toml(value)}]" for name, value in parameters.items()),
    )


def attach(store: Store, experiment: str, path: Path, stand_in: bool = False) -> PackedRecipe:
    """`stand_in` says that the recipe runs another program than the one that the experiment measured.

    A path that is no file may name an experiment, whose recipe is then borrowed as a stand-in.
    """
    columns = store.runs(experiment).parameters
    examples = {name: next((v for v in c.levels if v is not None), None) for name, c in columns.items()}
    if not path.exists() and str(path) in store and (packed := store.recipe(str(path))):
        check_recipe(packed.recipe, examples)
        stand_in = True
    else:
        packed = load_recipe(path, examples)
        stand_in |= packed.recipe.stand_in and packed.recipe.name != experiment
    with store.transaction():
        store.put_recipe(experiment, packed)
        store.put_experiment(replace(store.experiment(experiment), stand_in=stand_in))
    return packed


def _toml(value: Value) -> str:
    return (
        json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
        if isinstance(value, str)
        else as_text(value)
    )
