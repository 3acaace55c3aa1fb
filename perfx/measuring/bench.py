"""Timing commands with no recipe to write. The options mean what they mean to hyperfine."""

import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

from perfx.core.columns import Value, as_text, canonical
from perfx.core.dimension import STANDARD_METRICS, free_name
from perfx.core.errors import PerfxError
from perfx.core.recipe import Level, Origin, PackedRecipe, Recipe, Results
from perfx.core.recipe_check import check_recipe
from perfx.core.records import Run
from perfx.core.space import MOST_POINTS
from perfx.core.template import as_literal
from perfx.core.uid import new_id
from perfx.measuring.plan import DEFAULTS, Options, Plan
from perfx.measuring.source import Source
from perfx.measuring.sweep import plan_points
from perfx.runners.point import Point
from perfx.storage.store import Store

_STEPS = ("setup", "prepare", "conclude", "cleanup")
_BUILD = "build_command"
_OUTPUT = "command_output"
_OWN_COLUMNS = ("command", "name", "repeat", _BUILD, _OUTPUT, *_STEPS)


@dataclass(frozen=True)
class Bench:
    commands: Sequence[str]
    parameters: Mapping[str, Sequence[Level | Decimal]] = field(default_factory=dict)
    """Each `{name}` in a command, name or step is replaced by the value's text, as it stands."""
    names: Sequence[str] = ()
    reference: str = ""
    """A command to come first, as the baseline, which takes no parameters."""
    reference_name: str = ""
    setup: Sequence[str] = ()
    """Each step is given once for all the commands, or once for each."""
    prepare: Sequence[str] = ()
    conclude: Sequence[str] = ()
    cleanup: Sequence[str] = ()
    shell: bool | str | None = None
    """By default, only a command that uses shell syntax runs under one."""
    ignore_failure: bool = False
    interleave: bool | None = None
    input: str = ""
    output: Sequence[str] = ()
    """Where standard output goes, for all the commands or for each: nowhere (""), "pipe" or a file."""
    cpus: str = ""
    counters: tuple[str, ...] = ()
    gpu: bool = False
    build: str = ""
    """With it, the commands run in a built copy of the repository, and not in this folder."""
    results: str = ""
    """`auto` or a format: each command is a harness, and each of its benchmarks a point."""
    pattern: str = ""
    """Or else a regular expression, each of whose matches in the output is a benchmark's result."""

    @property
    def is_compared_by_values(self) -> bool:
        """Whether each command is compared with the first that has the same values."""
        return len(self.commands) > 1 and bool(self.parameters) and not self.reference


def plan_bench(
    store: Store, bench: Bench, options: Options = DEFAULTS, *, experiment: str = "", merge: bool = False
) -> Plan:
    source, points = bench_source(bench, options, whole_repository=bool(bench.build))
    plan = plan_points(
        store, source, points, options, experiment=experiment or fresh_name(store), merge=merge
    )
    if bench.is_compared_by_values:
        count = len(bench.commands)  # The commands vary fastest.
    elif source.packed.recipe.results:
        count = len(plan.points)
    else:
        return plan
    pairs = [(plan.points[n - n % count], point) for n, point in enumerate(plan.points) if n % count]
    return replace(plan, pairs=tuple(pairs))


def fresh_name(store: Store) -> str:
    taken = set(store.names())
    # Not a count, which two processes, or two people who share their results, would both arrive at.
    return next(name for _ in itertools.count() if (name := f"bench-{new_id()[:5]}") not in taken)


def bench_source(
    bench: Bench, options: Options, *, whole_repository: bool
) -> tuple[Source, list[dict[str, Value]]]:
    """A recipe that stands for the commands, and its points."""
    points = _points(bench)
    builds: list[Level] = list(dict.fromkeys(str(point[_BUILD]) for point in points if _BUILD in point))
    steps = {step: f"{{!{step}}}" if getattr(bench, step) else "" for step in _STEPS}
    recipe = Recipe(
        name="bench",
        run="{!command}",
        setup=steps["setup"],
        prepare=steps["prepare"],
        conclude=steps["conclude"],
        cleanup=steps["cleanup"],
        build=f"{{!{_BUILD}}}" if builds else "",
        parameters={_BUILD: builds} if builds else {},
        directory="" if whole_repository else _this_folder(),
        shell=bench.shell,
        ignore_failure=bench.ignore_failure,
        interleave=bench.interleave,
        input=as_literal(bench.input),
        output=f"{{{_OUTPUT}}}" if _OUTPUT in points[0] else as_literal("".join(bench.output)),
        results=Results(bench.results or "auto", bench.pattern) if bench.pattern else bench.results,
        cpus=bench.cpus,
        counters=bench.counters,
        gpu=bench.gpu,
        warmup=options.warmup or 0,
        timeout=options.timeout,
    )
    check_recipe(recipe, points[0])
    if not whole_repository:
        return Source(PackedRecipe(recipe), Origin()), points
    here = Path.cwd()
    return Source(PackedRecipe(recipe), Origin(folder=str(here))).with_repository(here, points), points


def title_of(run: Run | Point) -> str:
    """Its name or command, and whatever tells it from another like it."""
    values = run.parameters
    title = as_text(values.get("name") or values["command"])
    extra = [f"{name}={text}" for name, text in varied_values(run).items() if text not in title]
    if values.get("repeat", 1) != 1:
        extra.append(f"#{values['repeat']}")
    return f"{title} ({', '.join(extra)})" if extra else title


def varied_values(run: Run | Point) -> dict[str, str]:
    return {name: as_text(value) for name, value in run.parameters.items() if name not in _OWN_COLUMNS}


def _points(bench: Bench) -> list[dict[str, Value]]:
    if not bench.reference:
        return _told_apart(_with_outputs(_combinations(bench), bench))
    # A step that is given more than once is given first for the reference.
    steps = {step: texts for step in _STEPS if (texts := getattr(bench, step))}
    rest = _combinations(replace(bench, **{step: texts[1:] or texts for step, texts in steps.items()}))
    first: dict[str, Value] = {"command": bench.reference} | {step: texts[0] for step, texts in steps.items()}
    if bench.build:
        first[_BUILD] = bench.build
    if bench.names or bench.reference_name:
        first["name"], rest = bench.reference_name, [{"name": ""} | point for point in rest]
    return _told_apart(_with_outputs([first, *rest], bench))


def _with_outputs(points: list[dict[str, Value]], bench: Bench) -> list[dict[str, Value]]:
    if len(bench.output) < 2:
        return points
    first = 1 if bench.reference else 0
    outputs = [*bench.output[:first], *_spread("--output", bench.output[first:], bench, len(points) - first)]
    return [point | {_OUTPUT: output} for point, output in zip(points, outputs, strict=True)]


def _combinations(bench: Bench) -> list[dict[str, Value]]:
    count = len(bench.commands) * math.prod(map(len, bench.parameters.values()))
    if not 0 < count <= MOST_POINTS:
        raise PerfxError(f"A bench takes 1 to {MOST_POINTS:,} commands, not {count:,}.")
    columns: dict[str, str] = {}
    for name in bench.parameters:
        columns[name] = free_name(name, [*_OWN_COLUMNS, *STANDARD_METRICS, *columns.values()])
    texts = {"command": [*bench.commands] * (count // len(bench.commands))}
    if bench.names:
        # One name for all is a template, unless it has no parameter to tell the commands apart.
        template = len(bench.names) == 1 and bench.parameters
        padding = [] if template else [""] * (len(bench.commands) - len(bench.names))
        texts["name"] = _spread("--command-name", [*bench.names, *padding], bench, count)
    texts |= {
        step: _spread(f"--{step}", getattr(bench, step), bench, count)
        for step in _STEPS
        if getattr(bench, step)
    }
    if bench.build:
        texts[_BUILD] = [bench.build] * count
    # As in hyperfine, the commands vary fastest, and then the first parameter.
    lists = [*reversed([*bench.parameters.values()]), bench.commands]
    points: list[dict[str, Value]] = []
    for place, (*levels, _) in enumerate(itertools.product(*lists)):
        values = dict(zip(bench.parameters, reversed(levels), strict=True))
        filled = {key: _substituted(each[place], values) for key, each in texts.items()}
        if not filled["command"].strip():
            raise PerfxError("A command is empty.")
        points.append({**filled, **{columns[name]: _as_level(value) for name, value in values.items()}})
    return points


def _spread(option: str, texts: Sequence[str], bench: Bench, count: int) -> list[str]:
    """A text for each of `count` points, from an option that was given once, per command or per point."""
    if len(texts) not in (1, len(bench.commands), count):
        raise PerfxError(
            f"Give {option} once, or once for each of the {count} commands; not {len(texts)} times."
        )
    return [*texts] * (count // len(texts))


def _as_level(value: Level | Decimal) -> Value:
    return canonical(float(value)) if isinstance(value, Decimal) else value


def _substituted(text: str, values: Mapping[str, Level | Decimal]) -> str:
    """A decimal keeps its zeros, since `1.0` may name a file or a version."""
    texts = {name: f"{v:f}" if isinstance(v, Decimal) else as_text(v) for name, v in values.items()}
    return re.sub(r"\{([^{}]+)\}", lambda match: texts.get(match[1], match[0]), text)


def _told_apart(points: list[dict[str, Value]]) -> list[dict[str, Value]]:
    """A command may be compared with itself, and each copy is a point."""
    seen: Counter[str] = Counter()
    numbered = []
    for point in points:
        seen[repr(point)] += 1
        numbered.append(point | {"repeat": seen[repr(point)]})
    return points if len(seen) == len(points) else numbered


def _this_folder() -> str:
    """From the home folder where it can be, so that it means something on another host and names no user."""
    here, home = Path.cwd(), os.path.expanduser("~")
    return f"~/{here.relative_to(home).as_posix()}" if here.is_relative_to(home) else str(here)
