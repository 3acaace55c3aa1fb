"""Imported benchmarks: what their files say of the command that would measure them again."""

import shlex
from typing import NamedTuple

from perfx.core.columns import as_text
from perfx.core.commands import needs_shell
from perfx.core.experiment import Experiment
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.core.recipe_check import check_recipe
from perfx.core.records import Run
from perfx.core.template import as_literal
from perfx.measuring.harnesses.reading import name_of

WHOLE_PROCESS = (
    "The recipe times a whole process, and the stored time is one iteration's, so it runs as a stand-in. "
    'If its command is the harness, add results = "auto".'
)


class Harnessed(NamedTuple):
    """What a stored run says of the harness that measured it."""

    benchmark: str
    format: str = "auto"
    command: str = ""


def harness_of(experiment: Experiment, run: Run) -> Harnessed | None:
    """None if the run is not known to be of a benchmark within a harness."""
    features = run.details.features
    if run.details.benchmark:
        return Harnessed(run.details.benchmark)
    if run.details.commands:
        return None
    name = name_of(run)
    if "name" in features and isinstance(features.get("context"), dict):
        return Harnessed(name, "google-benchmark", _command(features["context"].get("executable")))
    if "name" in features and "commit_info" in features:
        return Harnessed(name, "pytest-benchmark", _command(name.partition("::")[0], "pytest"))
    if "name" in features and "pkg" in run.parameters:
        return Harnessed(name, "go", _command(as_text(run.parameters["pkg"]), "go", "test"))
    # Format version 1 has no note, but the features of Go, JMH and pyperf give them away.
    if experiment.times_iterations or features.keys() & {"name", "jmh", "metadata"}:
        return Harnessed(name)
    return None


def harness_recipe(experiment: str, command: str, format: str) -> PackedRecipe:
    """A recipe that runs a harness in the folder where perfx is started."""
    shell = True if needs_shell(command) else None
    recipe = Recipe(name=experiment, run=as_literal(command), results=format, directory=".", shell=shell)
    check_recipe(recipe, {})
    return PackedRecipe(recipe)


def _command(subject: object, *program: str) -> str:
    """A file's text stays one word, and is never taken for an option."""
    if not isinstance(subject, str) or not subject or subject.startswith("-"):
        return ""
    return shlex.join([*program, subject])
