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
from perfx.measuring.session import Built, Session
from perfx.measuring.tuning.flag_use import FLAGS, called_compiler, refusing_compiler
from perfx.measuring.tuning.plan import Tuning, parameters_at, plan_step
from perfx.runners.agent.training import USE
from perfx.storage.store import Store

_NO_SUCH_FLAG = "-fperfx-probe"
_PROFILE_CHANCE = 0.8
_FOR_GCC_PROFILES = "-fprofile-correction -Wno-missing-profile"
"""Threads leave counts that do not add up, and a training need not reach every file."""


class Problem(NamedTuple):
    space: Space
    parameters: Callable[[Ints], dict[str, Value]]
    point: Callable[[Mapping[str, Value]], Ints | None]
    """None where the values lie outside the space."""
    notes: Sequence[str] = ()


def recipe_problem(tuning: Tuning) -> Problem:
    recipe, space = tuning.packed.recipe, tuning.space
    return Problem(space, partial(parameters_at, recipe, space), point_finder(space, list(recipe.parameters)))


def flags_problem(session: Session, store: Store, tuning: Tuning) -> Problem:
    """Other parameters stay as the baseline has them."""
    baseline = tuning.baseline.parameters
    base, notes = as_text(baseline[FLAGS]), []

    def built_with(flags: str) -> Built:
        return session.build(plan_step(store, tuning, [baseline | {FLAGS: f"{base} {flags}".strip()}]))[0]

    compiler = called_compiler(tuning.baseline) or _compiler_behind(tuning, built_with(_NO_SUCH_FLAG))
    choices, clang = _compiler_choices(session, tuning, compiler)
    # Clang's -flto fails where the linker lacks its plug-in, or a makefile links without the flags.
    if clang and not built_with("-flto").ok:
        choices = [choice for choice in choices if choice.flags != ("-flto",)]
    if tuning.packed.recipe.train and "-fprofile-" not in base:
        guided = USE if clang else f"{USE} {_FOR_GCC_PROFILES}"
        if (built := built_with(guided)).ok:
            choices.insert(0, Choice((guided,), _PROFILE_CHANCE))
        else:
            notes.append(f"Profile-guided optimisation was left out. {_why_unguided(built.message)}")
    space = flag_space(choices, tuning.goal.seed)
    places = {
        split_flags(flag)[0]: (at, code)
        for at, c in enumerate(choices)
        for code, flag in enumerate(c.flags, 1)
    }

    def parameters(point: Ints) -> dict[str, Value]:
        flags = (choice.flags[code - 1] for choice, code in zip(choices, point, strict=True) if code)
        return baseline | {FLAGS: " ".join([base, *flags]).strip() if point.any() else base}

    def point(given: Mapping[str, Value]) -> Ints | None:
        found = np.zeros(len(choices), space.pool.dtype)
        for flag in places.keys() & split_flags(as_text(given.get(FLAGS)).removeprefix(base)):
            found[places[flag][0]] = places[flag][1]
        return found if parameters(found) == given else None

    return Problem(space, parameters, point, notes)


def _why_unguided(message: str) -> str:
    if "__gcov" in message or "__llvm_profile" in message:  # The linker names the profiler's own functions.
        return f"The build links without the flags. Give them to it too, as in make LDFLAGS={{{FLAGS}}}."
    return message


def _compiler_behind(tuning: Tuning, probe: Built) -> str:
    """The compiler that a build tool calls. `probe` is a build with a flag that no compiler takes."""
    if probe.ok:
        raise PerfxError(
            f"The flags do not reach the compiler: the build succeeded even with {_NO_SUCH_FLAG}. A makefile "
            f"that sets CFLAGS itself needs make CFLAGS={{{FLAGS}}}, and C++ takes them in CXXFLAGS."
        )
    known = tuning.baseline.compilers
    if len(known) == 1:
        return known[0]
    return refusing_compiler(probe.message, _NO_SUCH_FLAG) or (known[-1] if known else "cc")


def _compiler_choices(session: Session, tuning: Tuning, compiler: str) -> tuple[list[Choice], bool]:
    """Those that the compiler of the host that builds takes, and whether it is Clang."""
    assert tuning.flags
    base = as_text(tuning.baseline.parameters[FLAGS])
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

    def compiles(flags: Sequence[str]) -> bool:
        empty = ["-Werror", "-c", "-x", "c", os.devnull, "-o", os.devnull]
        return call([*start, *split_words(" ".join(flags)), *empty])[0]

    taken = set(_accepted([flag for choice in choices for flag in choice.flags], compiles))
    narrowed = (Choice(tuple(flag for flag in c.flags if flag in taken), c.chance) for c in choices)
    if not taken:
        raise PerfxError(f"{compiler} takes no further flag without a warning after {base}.")
    return [choice for choice in narrowed if choice.flags], clang


def _accepted(flags: Sequence[str], compiles: Callable[[Sequence[str]], bool]) -> list[str]:
    """By halving, since nearly all are."""
    if compiles(flags):
        return list(flags)
    half = len(flags) // 2
    return _accepted(flags[:half], compiles) + _accepted(flags[half:], compiles) if half else []
