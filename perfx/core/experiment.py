"""Experiments and their saved views."""

from collections.abc import Iterable
from typing import Literal, Self, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from perfx.core.dimension import PER_ITERATION, Dimension
from perfx.core.errors import PerfxError
from perfx.core.formula import Formula
from perfx.core.text import printable
from perfx.core.version import Version

Statistic: TypeAlias = Literal["median", "mean", "min"]


class PlotAxes(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The dimensions that a plot shows. An empty name, or None, leaves the choice to the plot."""

    x: str = ""
    y: str = ""
    color: str = ""
    log_x: bool | None = None
    log_y: bool | None = None


class View(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: tuple[str, ...] = ()
    """If this is empty, every dimension is shown, with those equal in every row folded away."""
    where: str = ""
    sort: tuple[str, ...] = ()
    """Column names, each with a leading `-` for descending order."""
    group_by: tuple[str, ...] = ()
    pivot: str = ""
    """With `group_by`, the dimension whose values become columns."""
    statistic: Statistic = "median"
    derived: dict[str, str] = {}
    """Expressions, by column name."""
    baseline: str = ""
    """The UID that relative columns refer to."""
    pareto: tuple[str, ...] = ()
    """Objectives: keep only the rows on their frontier."""
    plot: str = ""
    all_versions: bool = False
    """Whether each version of a point has a row of its own."""
    second_plot: str = ""
    """The kind of plot that a wide screen shows beside `plot`."""
    axes: dict[str, PlotAxes] = {}
    """The axes that were chosen, by the kind of plot."""


class Annotation(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    tags: tuple[str, ...] = ()
    note: str = ""


class Experiment(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    name: str
    first_name: str
    """The name under which its UIDs are computed. Renaming leaves it alone."""
    dimensions: tuple[Dimension, ...] = ()
    """Environment facts need no entry here unless they have a label, unit or note."""
    notes: str = ""
    credit: str = ""
    stand_in: bool = False
    """Whether the recipe is another program than the one that the experiment measured."""
    views: dict[str, View] = {}
    """The explorer opens the one called `basic`, if there is one."""
    annotations: dict[str, Annotation] = {}
    """By UID."""
    models: dict[str, Formula] = {}
    """Saved counter models, by name."""
    versions: tuple[Version, ...] = ()
    """Oldest first. A run that refers to none, such as an imported one, is older than all of them."""

    @property
    def parameter_names(self) -> list[str]:
        return [dimension.name for dimension in self.dimensions if dimension.role == "parameter"]

    @property
    def times_iterations(self) -> bool:
        """Whether its time is that of one iteration within a harness, and not that of a whole process."""
        return any(each.name == "time" and PER_ITERATION in each.note for each in self.dimensions)

    def with_dimensions(self, dimensions: Iterable[Dimension]) -> Self:
        """The experiment with the new dimensions added. One name never holds two kinds of value."""
        merged = {dimension.name: dimension for dimension in self.dimensions}
        for new in dimensions:
            old = merged.setdefault(new.name, new)
            if (old.measured, old.unit) != (new.measured, new.unit):
                advice = "Rename it"
                if old.measured == new.measured and not (old.unit and new.unit):
                    advice = f"Import the file that lacks the unit again with --unit {new.name}=UNIT"
                    if not old.unit:
                        advice += " --replace"
                raise PerfxError(
                    f"{new.name} is {_kind(old)} in {self.name}, but {_kind(new)} in the new results. "
                    f"{advice}, or give them an experiment of their own with -e NAME."
                )
        return replace(self, dimensions=tuple(merged.values()))


def _kind(dimension: Dimension) -> str:
    return f"a {dimension.role} " + (f"in {dimension.unit}" if dimension.unit else "with no unit")


def check_name(name: str) -> None:
    if not name.strip() or len(name) > 200 or printable(name) != name:
        raise PerfxError(f"{name!r} cannot name an experiment: use 1 to 200 printable characters.")
