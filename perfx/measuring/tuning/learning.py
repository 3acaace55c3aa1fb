"""Finding the stored results that a search can learn from."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from perfx.core.columns import Ints, Value, combine
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.text import counted
from perfx.measuring.tuning.judging import sign_of
from perfx.storage.store import Store
from perfx.tables.loading import open_sheet
from perfx.tables.sheet import record_columns
from perfx.tables.table import Table

if TYPE_CHECKING:
    from perfx.analyses.search.transfer import Recorded

_MOST_SOURCES = 8
_FEWEST_POINTS, _MOST_POINTS = 4, 10_000


class Learning(NamedTuple):
    """What a search may learn from."""

    own: bool = True
    """Whether to use the other environments and versions of its own experiment."""
    experiments: tuple[str, ...] = ()
    """Further experiments, each perhaps with `@HOST` or `@VERSION`."""


class Searched(NamedTuple):
    """What the search itself measures, which is no source."""

    experiment: str
    environments: Collection[Value]
    """As `environment_key` gives them."""
    version: str
    parameters: Sequence[str]
    point: Callable[[Mapping[str, Value]], Ints | None]
    """The space's point with these values, if it has one."""


def check_learning(store: Store, experiments: Sequence[str], objective: Dimension) -> None:
    """Refuse, before anything is measured, an experiment that cannot say anything of the objective."""
    for address in experiments:
        if objective.name not in open_sheet(store, address).table.dimensions:
            raise PerfxError(f"{address} has no {objective.name}, so the search cannot learn from it.")


def sources_for(
    store: Store, learning: Learning, searched: Searched, objective: Dimension
) -> tuple[list["Recorded"], list[str]]:
    """A source for each environment and program that has points of the space, newest first, and notes."""
    from perfx.analyses.search.transfer import Recorded  # Here, so that no screen waits for scipy.

    own = [searched.experiment] if learning.own and searched.experiment in store else []
    sources: list[Recorded] = []
    names, notes = [], []
    for address in dict.fromkeys([*learning.experiments, *own]):
        sheet, before = open_sheet(store, address, View(all_versions=True)), len(sources)
        table = sheet.table
        for rows in _cohorts(table, sheet.points, searched, objective):
            if len(sources) == _MOST_SOURCES:
                break
            points, costs = _in_space(table, rows, searched, objective)
            if np.isfinite(costs).sum() >= _FEWEST_POINTS:
                sources.append(Recorded(np.array(points), np.array(costs)))
                place = [table.experiment.name, table.where_measured(rows[0]), table.version_name(rows[0])]
                names.append(f"{' @ '.join(filter(None, place))} ({counted(len(costs), 'point')})")
        if address in learning.experiments and len(sources) == before < _MOST_SOURCES:
            notes.append(
                f"{address} has fewer than {_FEWEST_POINTS} points of this space, so it was not used."
            )
    if names:
        notes.append(f"Learnt from {', '.join(names)}, as far as that predicted the results here.")
    return sources, notes


def _cohorts(table: Table, rows: Ints, searched: Searched, objective: Dimension) -> Iterator[Ints]:
    """The rows of each environment and program, less those that are being searched."""
    if objective.name not in table.dimensions:
        return
    programs = {version.id: version.program for version in table.experiment.versions}
    environment = table.rows.environment[rows]
    program = table.runs.version[table.rows.shown[rows]].map(lambda version: programs.get(version, ""))
    keys = combine([environment, program], len(rows))
    cohorts = [np.flatnonzero(keys == key) for key in np.unique(keys)]
    for places in sorted(cohorts, key=lambda places: -int(table.rows.version[rows[places]].max())):
        here = (
            table.experiment.name == searched.experiment
            and environment.at(places[0]) in searched.environments
        )
        if not here or program.at(places[0]) != programs.get(searched.version, ""):
            yield rows[places]


def _in_space(
    table: Table, rows: Ints, searched: Searched, objective: Dimension
) -> tuple[list[Ints], list[float]]:
    """The rows' points and costs. Of very many, the best and an even share of the rest are taken."""
    costs = table.numbers(objective.name)[rows] * sign_of(objective)
    order = np.argsort(costs, kind="stable")  # Failures come last.
    if len(order) > _MOST_POINTS:
        half = _MOST_POINTS // 2
        order = np.r_[order[:half], order[half :: (len(order) - half) // half + 1]]
    # A point that succeeded and lacks the metric, such as an unmeasured twin, says nothing.
    order = order[np.isfinite(costs[order]) | ~table.succeeded[rows[order]]]
    names = [name for name in searched.parameters if name in table.dimensions]
    columns = record_columns(table, rows[order], names)
    found: dict[bytes, tuple[Ints, float]] = {}
    for place, cost in enumerate(costs[order].tolist()):
        values = {name: columns[name][place] for name in names}
        if (point := searched.point(values)) is not None:
            found.setdefault(point.tobytes(), (point, cost))
    return [point for point, _ in found.values()], [cost for _, cost in found.values()]
