"""How a recipe hands flags to its compiler: as words of a command, or as the value of a variable."""

import re

from perfx.analyses.search.flags import split_flags
from perfx.core.columns import Value, as_text
from perfx.core.errors import PerfxError
from perfx.core.recipe import Recipe
from perfx.core.template import fill_command, names_used, split_words
from perfx.runners.point import Point

FLAGS = "flags"
"""The parameter that holds a compiler's flags."""
_FIRST, _SECOND = "-fperfx-first", "-fperfx-second"


def has_flags(recipe: Recipe) -> bool:
    texts = [recipe.build, *map(as_text, recipe.env.values())]
    return bool(recipe.build) and FLAGS in recipe.parameters and any(FLAGS in names_used(t) for t in texts)


def check_flag_words(point: Point) -> None:
    """Refuse a build that would split a variable's flags, or give a compiler all of them as one word."""
    words = _build_words(point)
    for word in words:
        if word.endswith(f"={_FIRST}") and _SECOND in words:
            name = word.removesuffix(f"={_FIRST}")
            raise PerfxError(
                f"In `build`: {name}={{*{FLAGS}}} would put only the first flag in {name}. "
                f"Write {name}={{{FLAGS}}}."
            )
    if f"{_FIRST} {_SECOND}" in words and (compiler := called_compiler(point)):
        raise PerfxError(f"In `build`: {{{FLAGS}}} would reach {compiler} as one word. Write {{*{FLAGS}}}.")


def called_compiler(point: Point) -> str:
    """The compiler that the build's own command calls with the flags, or "" if it leaves that to a tool."""
    words = _build_words(point)
    before = next((words[:place] for place, word in enumerate(words) if word.startswith(_FIRST)), [])
    return next((word for word in reversed(before) if word in point.compilers), "")


def refusing_compiler(message: str, flag: str) -> str:
    """The compiler that complains of the flag in a failed build's message, or "" if none does."""
    found = re.search(rf"^\s*([\w.+-]*(?:cc|\+\+|clang)[\d.-]*): .*{re.escape(flag)}", message, re.MULTILINE)
    return found[1] if found else ""


def without_native(point: dict[str, Value]) -> dict[str, Value]:
    """The point less the flags that tie its binary to the processor that built it."""
    flags = split_flags(as_text(point[FLAGS]))
    kept = [flag for flag in flags if not flag.startswith(("-march=native", "-mcpu=native"))]
    return point if kept == flags else point | {FLAGS: " ".join(kept)}


def _build_words(point: Point) -> list[str]:
    line = fill_command(point.packed.recipe.build, point.values | {FLAGS: f"{_FIRST} {_SECOND}"})
    try:
        return split_words(line)
    except PerfxError:  # A shell takes an open quote in a comment.
        return line.split()
