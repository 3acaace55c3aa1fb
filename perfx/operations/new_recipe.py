"""A recipe from the few values that a form asks for, and the points that it would have."""

import csv
import itertools
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from perfx.core.columns import Value
from perfx.core.commands import needs_shell, placeholders, render
from perfx.core.errors import PerfxError
from perfx.core.files import write_whole
from perfx.core.listed_files import listed_files
from perfx.core.recipe import Recipe
from perfx.core.recipe_file import parse_recipe
from perfx.core.space import MOST_POINTS
from perfx.core.template import split_words
from perfx.core.text import numbered
from perfx.measuring.source import typed
from perfx.operations.recipes import free_recipe_path, toml_key, toml_value
from perfx.storage.store import Store

_RANGE = re.compile(r"(-?\d{1,15})\s*\.\.\s*(-?\d{1,15})")
_PLACEHOLDER = re.compile(r"(?<!\$)\{[*!]?[^\W\d][\w-]*\}")


@dataclass(frozen=True, kw_only=True)
class Draft:
    """Each value is text as it was typed."""

    commands: tuple[str, ...]
    """Several are compared, as the values of a parameter called `command`."""
    name: str = ""
    """If empty, the experiment is named after the first command's program."""
    build: str = ""
    files: str = ""
    """Files, folders or patterns, separated as a shell's words are."""
    parameters: tuple[str, ...] = ()
    """Each reads `threads = 1, 2, 4` or `size = 1..8`. A value with a comma stands in double quotes."""


class PlannedPoint(NamedTuple):
    values: dict[str, Value]
    build: str
    run: str


class Preview(NamedTuple):
    name: str
    path: Path
    """Where `save_draft` would write it."""
    size: int
    first_points: list[PlannedPoint]
    unused: list[str]
    """The parameters that no command uses."""


def preview_draft(store: Store, draft: Draft, most_points: int) -> Preview:
    """It reads none of the draft's files, so it is quick enough to follow the keys."""
    _, recipe = _checked(store, draft)
    points = []
    for levels in itertools.islice(itertools.product(*recipe.parameters.values()), most_points):
        values: dict[str, Value] = dict(zip(recipe.parameters, levels, strict=True))
        lines = {step: c.words[-1] if c.shell else str(c) for step, c in render(recipe, values).items()}
        points.append(PlannedPoint(values, lines.get("build", ""), lines["run"]))
    unused = [name for name in recipe.parameters if name not in placeholders(recipe)]
    return Preview(recipe.name, free_recipe_path(recipe.name), _size(recipe), points, unused)


def save_draft(store: Store, draft: Draft) -> Path:
    """Write the recipe in the current folder, under a name that no file has."""
    text, recipe = _checked(store, draft)
    listed_files(Path(), recipe.files)
    path = free_recipe_path(recipe.name)
    write_whole(path, text.encode())
    return path


def _checked(store: Store, draft: Draft) -> tuple[str, Recipe]:
    if not draft.commands:
        raise PerfxError("Type a command to measure.")
    if draft.name and draft.name in store:
        raise PerfxError(f"An experiment called {draft.name} exists already. Choose another name.")
    text = _recipe_text(draft, draft.name or _free_name(store, draft.commands[0]))
    recipe = parse_recipe(text)
    if _size(recipe) > MOST_POINTS:
        raise PerfxError(f"These values make {_size(recipe):,} points; a sweep takes {MOST_POINTS:,}.")
    return text, recipe


def _size(recipe: Recipe) -> int:
    return math.prod(map(len, recipe.parameters.values()))


def _free_name(store: Store, command: str) -> str:
    program = re.sub(r"[^\w.-]", "", os.path.basename(command.split()[0]))[:80].strip(".-") or "experiment"
    return next(name for name in numbered(program) if name not in store)


def _recipe_text(draft: Draft, name: str) -> str:
    parameters: dict[str, str] = {}
    run = draft.commands[0]
    if len(draft.commands) > 1:
        if any(map(_PLACEHOLDER.search, draft.commands)):
            raise PerfxError(
                "Several commands cannot hold a {parameter}. Give one, with a parameter where they differ."
            )
        run, parameters["command"] = "{!command}", _toml_list(list(draft.commands))
    for line in draft.parameters:
        key, values = _parameter(line)
        if key in parameters:
            raise PerfxError(f"There are two parameters called {key}.")
        parameters[key] = values

    lines = [f"name = {toml_value(name)}"]
    if draft.files:
        lines.append(f"files = {_toml_list(list(split_words(draft.files)))}")
    if draft.build:
        if not draft.files:
            raise PerfxError("A build is made in a folder of its own. List the files that it needs.")
        lines.append(f"build = {toml_value(draft.build)}")
    if not draft.files:
        lines.append('directory = "./"  # the folder that this file is in')
    lines.append(f"run = {toml_value(run)}")
    if any(needs_shell(_PLACEHOLDER.sub("x", line)) for line in (run, draft.build)):
        lines.append("shell = true")
    if parameters:
        lines += ["", "[parameters]", *(f"{toml_key(key)} = {values}" for key, values in parameters.items())]
    return "\n".join(lines) + "\n"


def _parameter(line: str) -> tuple[str, str]:
    """Its name, and its values in TOML."""
    name, _, listed = (part.strip() for part in line.partition("="))
    if span := _RANGE.fullmatch(listed):
        values = f"{{ from = {int(span[1])}, to = {int(span[2])} }}"
    else:
        try:
            texts = [text.strip() for text in next(csv.reader([listed], skipinitialspace=True, strict=True))]
        except csv.Error as error:
            raise PerfxError(f"In the values of {name}: put quotes around a whole value.") from error
        if listed.endswith(","):
            texts.pop()
        values = _toml_list([typed(text) for text in dict.fromkeys(texts)])
    if not name or values == "[]":
        raise PerfxError(f"Give {name or 'a parameter'} its values, as in {name or 'threads'} = 1, 2, 4")
    return name, values


def _toml_list(values: list[Value]) -> str:
    return f"[{', '.join(map(toml_value, values))}]"
