"""A point's exact commands: a recipe with the point's values filled in."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import astuple

from perfx.core.columns import Value, as_text
from perfx.core.errors import PerfxError
from perfx.core.recipe import STEPS, Recipe
from perfx.core.template import fill_command, fill_text, names_used, split_words

LOOPS = "@loops@"
"""Stands for the calibrated loop count, which only the host can know."""

_WHOLE = re.compile(r"\s*\{!([^{}]+)\}\s*")
_INERT = re.compile(r"""\\.|'[^']*'|"((?:\\.|[^"\\])*)\"""", re.DOTALL)
_SYNTAX = re.compile(r"[|&;<>()$`*?\[\n]|(?:^|\s)[#~]|^\w+=")
# What POSIX shells and bash do themselves, and no program on the path does for them.
_SHELL_WORDS = re.compile(
    r"(?:[!.:{]|alias|case|cd|command|eval|exec|exit|export|for|if|read|set|source|trap|type|ulimit|umask"
    r"|unset|until|wait|while)(?:\s|$)"
)


class Command(NamedTuple):
    words: tuple[str, ...]
    shell: bool = False
    """Whether the words start a shell, in which case the last is the line that it reads."""

    def __str__(self) -> str:
        return shlex.join(self.words)


def unquoted(line: str) -> str:
    """The line with all that a shell would take literally blanked out."""
    return _INERT.sub(lambda match: "$" if re.search(r"(?<!\\)[$`]", match[1] or "") else "-", line.strip())


def needs_shell(line: str) -> bool:
    bare = unquoted(line)
    return bool(_SYNTAX.search(bare) or _SHELL_WORDS.match(bare))


def values_for(recipe: Recipe, parameters: Mapping[str, Value]) -> dict[str, Value]:
    """What each placeholder stands for."""
    firsts = {name: levels[0] for name, levels in recipe.parameters.items() if levels}
    loops = {recipe.calibrate.name: LOOPS} if recipe.calibrate else {}
    return {**firsts, **recipe.settings, **parameters, **loops}


def placeholders(recipe: Recipe) -> set[str]:
    """The names that the recipe's texts use."""
    texts = [getattr(recipe, field) for field in (*STEPS, "input", "output", "cpus", "binary", "objects")]
    texts += [*recipe.env.values(), *astuple(recipe.slurm)]
    parts = (part for text in texts if text for part in (text if isinstance(text, tuple) else [text]))
    return set().union(*(names_used(part) for part in parts if isinstance(part, str)))


def render(recipe: Recipe, parameters: Mapping[str, Value]) -> dict[str, Command]:
    """The point's command for each step. A step that comes to nothing is left out."""
    values = values_for(recipe, parameters)
    commands = {}
    for step in (step for step in STEPS if getattr(recipe, step)):
        try:
            command = _command(getattr(recipe, step), values, recipe.shell)
        except PerfxError as error:
            raise PerfxError(f"In `{step}`: {error}") from error
        if command:
            commands[step] = command
    if "run" not in commands:
        raise PerfxError("There is no command to run.")
    return commands


def variables(recipe: Recipe, parameters: Mapping[str, Value]) -> dict[str, str]:
    values = values_for(recipe, parameters)
    return {name: fill_text(as_text(value), values) for name, value in recipe.env.items()}


def pinned_cpus(recipe: Recipe, parameters: Mapping[str, Value]) -> list[int]:
    text = fill_text(as_text(recipe.cpus), values_for(recipe, parameters))
    ranges = [re.fullmatch(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*", part) for part in text.split(",") if text]
    spans = [range(int(match[1]), int(match[2] or match[1]) + 1) for match in ranges if match]
    if len(spans) < len(ranges) or not all(spans):
        raise PerfxError(f'In `cpus`: cannot read {text!r}. Write it like "2" or "0-3,8".')
    return sorted({cpu for span in spans for cpu in span})


def _command(template: str, values: Mapping[str, Value], shell: bool | str | None) -> Command | None:
    if whole := _WHOLE.fullmatch(template):
        line = fill_text(f"{{{whole[1]}}}", values)
        shell = needs_shell(line) if shell is None else shell
    else:
        line = fill_command(template, values)
    if re.search("[\0\ud800-\udfff]", line):
        raise PerfxError("A command must be UTF-8 text, with no NUL character.")
    if not line.strip():
        return None
    if not shell:
        return Command(tuple(split_words(line)))
    return Command((*split_words("sh" if shell is True else shell), "-c", line), shell=True)
