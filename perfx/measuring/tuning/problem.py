"""A space, and how its points become a recipe's parameters and back."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from perfx.analyses.search.flags import Choice, flag_choices, flag_space, split_flags
from perfx.analyses.search.space import Space, point_finder
from perfx.core.columns import Ints, Value, as_text
from perfx.core.errors import PerfxError
from perfx.core.template import split_words
from perfx.measuring.session import Session
from perfx.measuring.tuning.plan import FLAGS, Tuning, parameters_at


class Problem(NamedTuple):
    space: Space
    parameters: Callable[[Ints], dict[str, Value]]
    point: Callable[[Mapping[str, Value]], Ints | None]
    """None where the values lie outside the space."""


def recipe_problem(tuning: Tuning) -> Problem:
    recipe, space = tuning.packed.recipe, tuning.space
    return Problem(space, partial(parameters_at, recipe, space), point_finder(space, list(recipe.parameters)))


def flags_problem(session: Session, tuning: Tuning) -> Problem:
    """Other parameters stay as the baseline has them."""
    baseline = tuning.baseline.parameters
    base, choices = as_text(baseline[FLAGS]), _compiler_choices(session, tuning)
    space = flag_space(choices, tuning.goal.seed)
    places = {flag: (at, code) for at, c in enumerate(choices) for code, flag in enumerate(c.flags, 1)}

    def parameters(point: Ints) -> dict[str, Value]:
        flags = (choice.flags[code - 1] for choice, code in zip(choices, point, strict=True) if code)
        return baseline | {FLAGS: " ".join([base, *flags]).strip() if point.any() else base}

    def point(given: Mapping[str, Value]) -> Ints | None:
        found = np.zeros(len(choices), space.pool.dtype)
        for flag in places.keys() & split_flags(as_text(given.get(FLAGS)).removeprefix(base)):
            found[places[flag][0]] = places[flag][1]
        return found if parameters(found) == given else None

    return Problem(space, parameters, point)


def _compiler_choices(session: Session, tuning: Tuning) -> list[Choice]:
    """From the compiler of the host that builds, less the flags that it refuses."""
    assert tuning.flags
    first = tuning.baseline
    base, words = as_text(first.parameters[FLAGS]), first.commands["build"].words
    compiler = next((word for word in words if word in first.compilers), (first.compilers or words)[0])
    call = partial(session.call, tuning.plan)
    known, macros = call([compiler, "-dM", "-E", "-x", "c", os.devnull])
    if not known or "__GNUC__" not in macros:
        raise PerfxError(f"perfx knows the flags of GCC and Clang, but {compiler} seems to be neither.")
    # The base's other words may name files that only the build's folder has.
    levels = [flag for flag in split_flags(base) if flag.startswith(("-O", "-f", "-m"))]
    start = [compiler, *split_words(" ".join(levels))]
    clang = "__clang__" in macros
    # GCC translates the words "enabled" and "disabled".
    optimizers = None if clang else call(["env", "LC_ALL=C", *start, "-Q", "--help=optimizers"])[1]
    target = call([*start, "-dM", "-E", "-x", "c", os.devnull])[1]
    choices = flag_choices(base, optimizers, target, unsafe=tuning.flags.unsafe)
    # Clang compiles with -flto even where the linker lacks its plug-in.
    if clang and not call([*start, "-flto", "-shared", "-x", "c", os.devnull, "-o", os.devnull])[0]:
        choices = [choice for choice in choices if choice.flags != ("-flto",)]

    def compiles(flags: Sequence[str]) -> bool:
        empty = ["-Werror", "-c", "-x", "c", os.devnull, "-o", os.devnull]
        return call([*start, *split_words(" ".join(flags)), *empty])[0]

    taken = set(_accepted([flag for choice in choices for flag in choice.flags], compiles))
    narrowed = (Choice(tuple(flag for flag in c.flags if flag in taken), c.chance) for c in choices)
    if not taken:
        raise PerfxError(f"{compiler} takes no further flag without a warning after {base}.")
    return [choice for choice in narrowed if choice.flags]


def _accepted(flags: Sequence[str], compiles: Callable[[Sequence[str]], bool]) -> list[str]:
    """By halving, since nearly all are."""
    if compiles(flags):
        return list(flags)
    half = len(flags) // 2
    return _accepted(flags[:half], compiles) + _accepted(flags[half:], compiles) if half else []
