"""A point that is ready to be measured, and what the agent is told of it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from perfx.core.columns import Value
from perfx.core.commands import LOOPS, Command, pinned_cpus, placeholders, render, values_for, variables
from perfx.core.credential_use import filled_variables, filled_words
from perfx.core.errors import PerfxError
from perfx.core.recipe import PackedRecipe, Recipe
from perfx.core.template import fill_text, names_used
from perfx.core.version import Version
from perfx.runners.agent.events import event_code
from perfx.runners.agent.messages import CompilerQuery, HarnessSpec, LoopSpec, Spec
from perfx.runners.agent.outside import names_in
from perfx.runners.metrics import printed_unit
from perfx.stats.stopping import Rule

DEFAULT_TIMEOUT_SECONDS = 600.0
_LEAST_STEP_TIMEOUT_SECONDS = 3600.0

_COMPILER = re.compile(
    r"(?:/(?:[^/]+/)*)?(?:[\w.]+-)*"
    r"(?:cc|c\+\+|gcc|g\+\+|gfortran|clang|clang\+\+|flang|icc|icpc|icx|icpx|ifort|ifx|nvcc|nvc|nvc\+\+|nvfortran"
    r"|hipcc|mpicc|mpicxx|mpic\+\+|mpif90|mpifort|ftn|CC|tcc|rustc|cargo|go|zig|javac|ghc|swiftc|ldc2)(?:-[\d.]+)?"
)
# Where a word names a program: first in a command, after a wrapper, or as the value of CC and its kin.
_PROGRAM = re.compile(
    r"(?:^|[;&|(\n]|\b(?:ccache|sccache|env|sh -c) |\b(?:CC|CXX|FC|\w+_COMPILER)=)(?=\s*['\"]?([\w./+-]+))"
)
_BUILD_TOOL = re.compile("make|gmake|cmake|ninja|meson|ccache|sccache|env|sh|bash|ld|ar")
_IMPLIED = {"make": ["cc", "c++"], "cmake": ["cc", "c++"], "ninja": ["cc", "c++"], "cargo": ["rustc"]}


@dataclass(frozen=True)
class Options:
    """How to measure. What is None is left to the recipe, or else to perfx."""

    on: tuple[str, ...] = ("local",)
    split: bool = False
    """Share the points among the hosts, rather than measure each on every host."""
    detach: bool = False
    """With Slurm: submit, and leave the results to be collected later."""
    runs: int | None = None
    min_runs: int | None = None
    max_runs: int | None = None
    precision: float | None = None
    max_seconds: float | None = None
    warmup: int | None = None
    timeout: float | None = None
    seed: int | None = None
    jobs: int | None = None
    """How many builds may run at once. By default, one per core."""
    fresh: bool = False
    """Neither resume a sweep nor reuse a build."""
    lock: bool = True
    give_up_above: float | None = None
    """Take no more samples of a point whose fastest, less its wait for a core, took more seconds."""
    digest_output: bool = False
    expect_output: str = ""
    """The digest that a point's first output must have."""
    expect_files: tuple[tuple[str, str], ...] = ()
    """The paths and digests of the files that its first execution must write."""

    def with_runs(self, runs: int) -> "Options":
        """With exactly this many samples, whatever limits it had."""
        return replace(self, runs=runs, min_runs=None, max_runs=None, precision=None, max_seconds=None)

    def rule(self, recipe: Recipe, points: int) -> Rule:
        adaptive = self.min_runs or self.max_runs or self.precision or self.max_seconds
        runs = self.runs or (None if adaptive else recipe.runs)
        return Rule.of(points, runs or self.min_runs, runs or self.max_runs, self.precision, self.max_seconds)


@dataclass(frozen=True, eq=False)
class Point:
    experiment: str
    uid: str
    parameters: dict[str, Value]
    packed: PackedRecipe
    stand_in: bool = False
    version: Version | None = None
    benchmark: str = ""
    """If its recipe runs a harness: the one benchmark that it is. Without one, it stands for them all."""

    @property
    def is_suite(self) -> bool:
        return bool(self.packed.recipe.results) and not self.benchmark

    @property
    def command_columns(self) -> list[str]:
        """The names that a harness's own parameters and metrics must leave to its command."""
        return sorted(placeholders(self.packed.recipe) if self.benchmark else self.parameters)

    @cached_property
    def values(self) -> dict[str, Value]:
        return values_for(self.packed.recipe, self.parameters)

    @cached_property
    def commands(self) -> dict[str, Command]:
        return render(self.packed.recipe, self.parameters)

    @cached_property
    def variables(self) -> dict[str, str]:
        return variables(self.packed.recipe, self.parameters)

    @cached_property
    def credentials(self) -> dict[str, str]:
        """A trace of each of the environment's credentials that stands in its recipe or values.

        Its runs record these, so that an export from another shell knows what to hide.
        """
        return self.packed.credential_use.written_out(map(str, self.parameters.values()))

    @cached_property
    def marked_variables(self) -> list[str]:
        """The environment's variables whose values take the place of marks when it runs."""
        words = chain.from_iterable(command.words for command in self.commands.values())
        return self.packed.credential_use.marked([*words, *self.variables.values()])

    @cached_property
    def host_variables(self) -> dict[str, str]:
        """Its variables as a host gets them."""
        return filled_variables(self.variables, self.marked_variables)

    @cached_property
    def compilers(self) -> list[str]:
        """The compilers of all of its recipe's points, so that a sweep has one environment."""
        recipe, values = self.packed.recipe, self.values
        build = "\n".join([recipe.build, *(f"{name}={value}" for name, value in recipe.env.items())])
        programs = _PROGRAM.findall(fill_text(build, values))
        for name in names_used(build) & recipe.parameters.keys():
            for level in recipe.parameters[name]:
                if isinstance(level, str) and _COMPILER.search(level):
                    programs += _PROGRAM.findall(fill_text(build, values | {name: level}))
        implied = [
            compiler for program in programs for compiler in _IMPLIED.get(os.path.basename(program), ())
        ]
        return sorted({program for program in programs if _COMPILER.fullmatch(program)} or set(implied))

    @cached_property
    def named(self) -> list[str]:
        """All in its commands, variables and input that could name a file or a program of the host's."""
        recipe = self.packed.recipe
        words = {step: command.words for step, command in self.commands.items()}
        building = names_in([*words.pop("build", ()), *self.variables.values()])
        running = names_in([*chain(*words.values()), fill_text(recipe.input, self.values)])
        if recipe.build:
            building = [name for name in building if not _drives_a_build(name)]
        own = {*self.packed.files, fill_text(recipe.binary, self.values)}
        written = fill_text(recipe.output, self.values)
        return [name for name in dict.fromkeys(building + running) if name not in own and name != written]

    @property
    def compiler_query(self) -> CompilerQuery:
        return {"compilers": self.compilers, "path": self.variables.get("PATH")}

    def _from_top(self, template: str) -> str:
        """A path of the recipe's, as seen from the top of the build's folder."""
        return os.path.join(self.packed.recipe.layout.subfolder, fill_text(template, self.values))

    def _harness_spec(self) -> HarnessSpec | None:
        if not self.packed.recipe.results:
            return None
        from perfx.runners.harnesses import Benchmark, harness_spec

        chosen = [Benchmark(self.benchmark, self.parameters)] if self.benchmark else []
        return harness_spec(self.packed.recipe.harness.driven_format, self.commands["run"], chosen)

    def spec(self, options: Options, loops: int | None = None) -> Spec:
        """What the agent is told. `loops` is the count that an earlier part of the run was calibrated to."""
        recipe, values = self.packed.recipe, self.values
        for name in recipe.counters:
            if not event_code(name):
                raise PerfxError(f"In `counters`: no counter is called {name}. `perfx doctor` lists them.")
        timeout = options.timeout or recipe.timeout or DEFAULT_TIMEOUT_SECONDS
        commands: dict[str, Sequence[str]] = {
            step: filled_words(command.words, shell=command.shell) for step, command in self.commands.items()
        }
        units = {name: printed_unit(recipe, name) for name in recipe.metrics}
        calibration: LoopSpec | None = None
        if recipe.calibrate:
            calibration = {"mark": LOOPS, "seconds": recipe.calibrate.seconds, "count": loops}
        return {
            "build": {
                "words": commands.pop("build", ()),
                "train": commands.pop("train", ()),
                "compilers": self.compilers,
                "files": {
                    path: (file.filled.digest, file.executable)
                    for path, file in sorted(self.packed.files.items())
                },
                "subfolder": recipe.layout.subfolder,
                "links": recipe.layout.links,
                "untracked": recipe.layout.untracked,
                "variables": self.host_variables if recipe.build else {},
                "binary": self._from_top(recipe.binary) if recipe.binary else "",
                "objects": list(map(self._from_top, recipe.objects)),
                "timeout": max(timeout, _LEAST_STEP_TIMEOUT_SECONDS),
                "fresh": options.fresh,
                "host": "",
                "job": 0,
                "elsewhere": {},
            },
            "compilers": self.compiler_query,
            "commands": commands,
            "variables": self.host_variables,
            "directory": recipe.directory,
            "input": fill_text(recipe.input, values),
            "output": fill_text(recipe.output, values),
            "cpus": pinned_cpus(recipe, self.parameters),
            "timeout": timeout,
            "step_timeout": recipe.timeout or max(timeout, DEFAULT_TIMEOUT_SECONDS),
            "warmup": recipe.warmup if options.warmup is None else options.warmup,
            "loops": calibration,
            "metrics": {
                name: {
                    "pattern": m.pattern,
                    "json": m.json,
                    "times": units[name].times,
                    "per": units[name].per,
                }
                for name, m in recipe.metrics.items()
            },
            "expect": recipe.expect,
            "harness": self._harness_spec(),
            "digest": options.digest_output or bool(options.expect_output or options.expect_files),
            "expected_digest": options.expect_output,
            "expected_files": dict(options.expect_files),
            "ignore_failure": recipe.ignore_failure,
            "counters": recipe.counters,
            "gpu": recipe.gpu,
        }


def _drives_a_build(name: str) -> bool:
    return bool(_COMPILER.fullmatch(name) or _BUILD_TOOL.fullmatch(os.path.basename(name)))
