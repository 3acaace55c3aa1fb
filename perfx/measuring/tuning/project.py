"""A recipe for the project in this folder, made from its build and run commands."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from perfx.core.commands import needs_shell, placeholders
from perfx.core.errors import PerfxError
from perfx.core.recipe import Level, Origin, PackedRecipe, Recipe
from perfx.core.recipe_check import check_recipe
from perfx.core.space import all_points
from perfx.core.template import as_literal, fill_command, fill_text, names_used
from perfx.measuring.source import Source
from perfx.measuring.tuning.flag_use import FLAGS
from perfx.measuring.tuning.workloads import divided, shared_space
from perfx.measuring.working_tree import has_tracked_files, packed_folder

_FLAGS_ALONE = re.compile(rf"(?<!\S)\{{{FLAGS}\}}(?!\S)")


@dataclass(frozen=True)
class Project:
    build: str
    run: str
    workloads: Mapping[str, Sequence[Level]]
    train: str | None = None
    """None: the searched workloads, if another is left to judge the profile by."""
    binary: str = ""
    compiler: str = ""
    input: str = ""


def project_source(project: Project, base: str) -> Source:
    """Its parameters are `flags` and the workloads. Each point is built in a copy of the project's files."""
    here = Path.cwd()
    recipe = _recipe(project, base, here)
    check_recipe(recipe, {})
    if unused := sorted(project.workloads.keys() - placeholders(recipe)):
        raise PerfxError(f"No command uses {{{unused[0]}}}, so all its values would be one workload.")
    recipe = replace(recipe, train=_training(project, recipe))
    if has_tracked_files(here):
        return Source(PackedRecipe(recipe), Origin(folder=str(here))).with_repository(
            here, all_points(recipe)
        )
    inputs = {str(value) for name in project.workloads for value in recipe.parameters[name]}
    packed = packed_folder(recipe, here, inputs)
    return Source(packed, Origin(files={path: str(here / path) for path in packed.files}))


def _recipe(project: Project, base: str, folder: Path) -> Recipe:
    if FLAGS in project.workloads:
        raise PerfxError(f"perfx chooses {{{FLAGS}}} itself. Say what it starts from with --base.")
    lists = {
        name: [_reachable(value, folder) for value in values] for name, values in project.workloads.items()
    }
    variables: dict[str, Level] = {"CC": project.compiler} if project.compiler else {}
    if FLAGS not in names_used(project.build):
        variables |= dict.fromkeys(("CFLAGS", "CXXFLAGS"), f"{{{FLAGS}}}")
    blanks = dict.fromkeys([FLAGS, *lists], "x")
    shell = any(needs_shell(fill_text(command, blanks)) for command in (project.build, project.run))
    return Recipe(
        name=f"{folder.name}-flags",
        build=_FLAGS_ALONE.sub(f"{{*{FLAGS}}}", project.build),
        run=project.run,
        binary=project.binary,
        input=str(_reachable(project.input, folder)),
        shell=shell,
        env=variables,
        parameters={FLAGS: [base], **lists},
        workloads=tuple(lists),
    )


def _reachable(value: Level, folder: Path) -> Level:
    """A file outside the folder does not travel with it, so it is named by its absolute path."""
    if isinstance(value, str) and value.startswith("../") and (folder / value).exists():
        return os.path.abspath(folder / value)
    return value


def _training(project: Project, recipe: Recipe) -> str:
    """One command that runs the training once for each searched workload that it depends on."""
    names = list(project.workloads)
    workloads = divided(shared_space(recipe, names, seed=0)[1], confirms=True)
    if project.train == "" or (project.train is None and not workloads.unseen):
        return ""
    lines = []
    for workload in workloads.searched:
        line = f"( {fill_command(project.train or recipe.run, workload)} ) > /dev/null"
        if recipe.input and not project.train:
            line += f" < {shlex.quote(fill_text(recipe.input, workload))}"
        lines.append(line)
    command = shlex.join(["sh", "-c", " && ".join(dict.fromkeys(lines))])
    return as_literal(command)
