"""Finding the stored results that a search can learn from."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from perfx.core.columns import Ids, Ints, Value, combine
from perfx.core.dimension import Dimension
from perfx.core.errors import PerfxError
from perfx.core.experiment import View
from perfx.core.points import is_in
from perfx.core.text import counted
from perfx.measuring.tuning.judging import sign_of
from perfx.storage.store import Store
from perfx.tables.loading import open_sheet, open_table
from perfx.tables.sheet import make_sheet, record_columns
from perfx.tables.table import Table

if TYPE_CHECKING:
    from perfx.analyses.search.transfer import Recorded

_MOST_SOURCES = 8
_FEWEST_POINTS, _MOST_POINTS = 4, 10_000


class Named(NamedTuple):
    """An experiment to learn from. It is known by its id, since it may be renamed before it is read."""

    address: str
    """As the user typed it."""
    id: int
    at: tuple[str, ...]
    """The `@HOST` and `@VERSION` of the address."""


class Learning(NamedTuple):
    """What a search may learn from."""

    own: bool = True
    """Whether to use the other environments and versions of its own experiment."""
    experiments: tuple[Named, ...] = ()


class Searched(NamedTuple):
    """What the search itself measures, which is no source."""

    experiment: str
    environments: Collection[Value]
    """As `environment_key` gives them."""
    version: str
    parameters: Sequence[str]
    point: Callable[[Mapping[str, Value]], Ints | None]
    """The space's point with these values, if it has one."""
    replayed: Ids | tuple[()] = ()
    """The ids of the runs that a replay searches. A copy of them would give away their results."""


def find_named(store: Store, addresses: Sequence[str], objective: Dimension) -> tuple[Named, ...]:
    """Refuses, before anything is measured, an experiment that cannot say anything of the objective."""
    named = []
    for address in dict.fromkeys(addresses):
        sheet = open_sheet(store, address)
        if objective.name not in sheet.table.dimensions:
            raise PerfxError(f"{address} has no {objective.name}, so the search cannot learn from it.")
        named.append(Named(address, store.id_of(sheet.table.experiment.name), tuple(sheet.at)))
    return tuple(named)


def sources_for(
    store: Store, learning: Learning, searched: Searched, objective: Dimension
) -> tuple[list["Recorded"], list[str]]:
    """A source for each environment and program that has points of the space, newest first, and notes."""
    sources, notes = _Sources(searched, objective), []
    for named in learning.experiments:
        if not (name := store.name_of(named.id)):
            notes.append(f"{named.address} was deleted, so it was not used.")
            continue
        is_own = searched.experiment in store and store.id_of(searched.experiment) == named.id
        if reason := sources.add(store, name, named.at, is_own=is_own):
            notes.append(f"{named.address} {reason}, so it was not used.")
    if learning.own and searched.experiment in store:
        sources.add(store, searched.experiment, (), is_own=True)
    if sources.names:
        notes.append(f"Learnt from {', '.join(sources.names)}, as far as that predicted the results here.")
    return sources.found, notes


class _Sources:
    """A merge copies runs, so two experiments may hold the same ones. Each run is used once."""

    def __init__(self, searched: Searched, objective: Dimension) -> None:
        self._searched, self._objective = searched, objective
        self.found: list[Recorded] = []
        self.names: list[str] = []
        self._used = np.array(searched.replayed, np.uint64)

    def add(self, store: Store, name: str, at: Sequence[str], *, is_own: bool) -> str:
        """Add the experiment's sources. Returns why it has none, or else an empty text."""
        from perfx.analyses.search.transfer import Recorded  # Here, so that no screen waits for scipy.

        view = View(all_versions=True)
        sheet = make_sheet(open_table(store, name, view), view, at=at)
        table, before = sheet.table, len(self.found)
        ids = table.runs.id[table.rows.shown]
        unused = sheet.points[~is_in(ids[sheet.points], self._used)]
        if len(sheet.points) and not len(unused):
            return "holds only runs that the search has already"
        for rows in _cohorts(table, unused, self._searched, self._objective, is_own=is_own):
            if len(self.found) == _MOST_SOURCES:
                return ""
            points, costs = _in_space(table, rows, self._searched, self._objective)
            if np.isfinite(costs).sum() >= _FEWEST_POINTS:
                self.found.append(Recorded(np.array(points), np.array(costs)))
                self._used = np.concatenate([self._used, ids[rows]])
                place = [name, table.where_measured(rows[0]), table.version_name(rows[0])]
                self.names.append(f"{' @ '.join(filter(None, place))} ({counted(len(costs), 'point')})")
        return "" if len(self.found) > before else f"has fewer than {_FEWEST_POINTS} points of this space"


def _cohorts(
    table: Table, rows: Ints, searched: Searched, objective: Dimension, *, is_own: bool
) -> Iterator[Ints]:
    """The rows of each environment and program, less those that are being searched."""
    if objective.name not in table.dimensions:
        return
    programs = {version.id: version.program for version in table.experiment.versions}
    environment = table.rows.environment[rows]
    program = table.runs.version[table.rows.shown[rows]].map(lambda version: programs.get(version, ""))
    keys = combine([environment, program], len(rows))
    cohorts = [np.flatnonzero(keys == key) for key in np.unique(keys)]
    for places in sorted(cohorts, key=lambda places: -int(table.rows.version[rows[places]].max())):
        here = is_own and environment.at(places[0]) in searched.environments
        if not here or program.at(places[0]) != programs.get(searched.version, ""):
            yield rows[places]


def _in_space(
    table: Table, rows: Ints, searched: Searched, objective: Dimension
) -> tuple[list[Ints], list[float]]:
    """The rows' points and costs. Of very many, the best and an even share of the rest are taken."""
    costs = table.less_waits().numbers(objective.name)[rows] * sign_of(objective)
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
