"""What a job will measure. Making a plan runs none of its commands, writes nothing and contacts no host."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment
from perfx.core.recipe import PackedRecipe, Slurm
from perfx.core.sbatch import sbatch_options
from perfx.core.text import counted, printable
from perfx.core.version import Version
from perfx.measuring.consent import is_recipe_trusted, is_trusted, trust_points, trust_recipe
from perfx.measuring.source import Source
from perfx.runners.point import Options, Point
from perfx.storage.store import Store

__all__ = ["DEFAULTS", "Options", "Plan"]

DEFAULTS = Options()


@dataclass(frozen=True, kw_only=True)
class Plan:
    points: list[Point]
    options: Options = DEFAULTS
    experiment_ids: Mapping[str, int] = field(default_factory=dict)
    """The experiments that exist already, so that they can be followed through a rename."""
    sources: Mapping[Version, Source] = field(default_factory=dict)
    """What the points whose version is not yet settled were made from, by that version."""
    new: Experiment | None = None
    """Where the points are those of one recipe: the experiment to create or extend."""
    merge: bool = False
    sweep: bool = False
    """Whether it can be resumed if it is interrupted."""
    baselines: frozenset[Point] = frozenset()
    """The points that are measured only for the next point to be compared with: an older version of it."""
    pairs: tuple[tuple[Point, Point], ...] = ()
    """Any other baselines, each with a point that will be compared with it."""
    own: frozenset[Point] = frozenset()
    """The points whose every word the user has given, and which therefore need no consent."""
    searches: bool = False
    """Whether any of the recipe's values may take a point's place, so that consent must cover them all."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.points:
            raise PerfxError("There is no point to measure.")
        _check_options(self.options)

    def checked(self) -> Self:
        """Return the plan, once every point's commands have been filled in without an error."""
        for point in self.points:
            try:
                point.spec(self.options)
                if point.packed.recipe.results:
                    from perfx.measuring.harnesses.reading import format_of

                    format_of(point.packed.recipe.harness)
            except PerfxError as error:
                raise PerfxError(f"{point.experiment}:{point.uid}: {error}") from error
        return self

    def with_points(self, successors: Mapping[Point, Point]) -> Self:
        """The plan with each point replaced by its successor. One that has none is dropped."""
        return replace(
            self,
            points=list(successors.values()),
            baselines=frozenset(new for old, new in successors.items() if old in self.baselines),
            pairs=tuple(
                (successors[a], successors[b]) for a, b in self.pairs if a in successors and b in successors
            ),
            own=frozenset(new for old, new in successors.items() if old in self.own),
        )

    @cached_property
    def compared(self) -> list[tuple[Point, Point]]:
        """Each baseline with the point that is compared with it."""
        return [*self.pairs, *(pair for pair in pairwise(self.points) if pair[0] in self.baselines)]

    @property
    def title(self) -> str:
        points, hosts = [p for p in self.points if p not in self.baselines], ",".join(self.options.on)
        names = ", ".join(dict.fromkeys(point.experiment for point in points))
        what = points[0].uid[:8] if len(points) == 1 else f"{len(points):,} points of {names}"
        return what if hosts == "local" else f"{what} @ {hosts}"

    @property
    def interleaved(self) -> bool:
        """Whether its points take turns. By default they do, unless set-up or clean-up steps could clash."""
        stated = {point.packed.recipe.interleave for point in self.points}
        if False in stated:
            return False
        if stated == {True}:
            return True
        setups = {point.commands.get("setup") for point in self.points}
        return len(setups) == 1 and not any("cleanup" in point.commands for point in self.points)

    def needs_consent(self, store: Store) -> bool:
        foreign = [point for point in self.points if point not in self.own]
        if self.searches:
            return bool(foreign) and not is_recipe_trusted(store, foreign[0].packed)
        return not all(is_trusted(store, point) for point in foreign)

    def give_consent(self, store: Store) -> None:
        """Agree to all that `describe` shows."""
        if self.searches:
            trust_recipe(store, self.points[0].packed)
        trust_points(store, self.points)

    def describe(self) -> str:
        """Exactly what would run."""
        lines = []
        for packed in {point.packed.exact_digest: point.packed for point in self.points}.values():
            folder = packed.recipe.directory or "a folder of its own"
            lines.append(f"recipe {packed.recipe.name}, in {folder}")
            lines += _file_lines(packed)
        for point in self.points:
            lines.append(f"{point.experiment}:{point.uid}{self._role(point)}")
            lines += [f"  {step:9} {text}" for step, text in self._steps(point) if text]
        if self.searches:
            lines.append("and the same with other values:")
            for name, levels in self.points[0].packed.recipe.parameters.items():
                lines.append(f"  {name:9} {', '.join(repr(str(level)) for level in levels)}")
        if self.marked_variables:
            names = ", ".join(self.marked_variables)
            lines.append(f"Each %secret:…% is taken from your environment, and sent to the host: {names}")
        return "\n".join(map(printable, lines))

    def _role(self, point: Point) -> str:
        source = self.sources.get(point.version) if point.version else None
        if source and source.revision:
            return f", at commit {source.revision.hash[:7]}"
        return ", as recorded, to compare with" if point in self.baselines else ""

    @property
    def marked_variables(self) -> list[str]:
        """The variables that its points take from the environment, for credentials that were left out."""
        return sorted({name for point in self.points for name in point.marked_variables})

    def _steps(self, point: Point) -> list[tuple[str, str]]:
        spec = point.spec(self.options)
        steps = [("variable", shlex.quote(f"{name}={value}")) for name, value in point.variables.items()]
        steps += [("input", spec["input"]), ("output", spec["output"])]
        if point.packed.recipe.results:
            steps.append(
                ("benchmark", f"{point.benchmark or 'all'}, with options for short executions added")
            )
        steps.append(("compilers", " ".join(point.compilers)))
        if point.packed.recipe.slurm != Slurm():
            steps.append(("slurm", shlex.join(sbatch_options(point.packed.recipe, point.parameters))))
        return steps + [(step, str(command)) for step, command in point.commands.items()]


def _file_lines(packed: PackedRecipe) -> list[str]:
    """A line for each file and link. A repository's tracked files, which may be thousands, are counted."""
    layout = packed.recipe.layout
    listed = packed.files.keys() & layout.untracked if packed.recipe.repository else packed.files.keys()
    lines = [
        f"  file      {path} ({counted(len(file.content), 'byte')})"
        for path, file in packed.files.items()
        if path in listed
    ]
    if packed.recipe.repository:
        lines.append(f"  files     {counted(len(packed.files) - len(listed), 'file')} that git tracks")
    return lines + [f"  link      {path} → {target}" for path, target in layout.links.items()]


def _check_options(options: Options) -> None:
    limits = (options.min_runs, options.max_runs, options.precision, options.max_seconds)
    for name in ("runs", "min_runs", "max_runs", "max_seconds", "timeout", "jobs"):
        if (amount := getattr(options, name)) is not None and not amount > 0:
            raise PerfxError(f"{name} must be above 0, not {amount}.")
    if options.runs and any(limits):
        raise PerfxError("--runs fixes the count, so it goes with no other limit or precision.")
    if options.min_runs and options.max_runs and options.min_runs > options.max_runs:
        raise PerfxError("--min-runs is above --max-runs.")
