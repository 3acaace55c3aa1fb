"""An experiment as a table with a row per point and environment."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Column, Ids, Ints, Mask, Value, coded, combine
from perfx.core.dimension import Dimension, free_name, main_metric
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment, View
from perfx.core.records import OK, STATUSES, environment_name
from perfx.core.run_table import RunTable
from perfx.core.uid import count_distinct, distinct, id_text, ids_from_text, starts_with
from perfx.core.units import FRACTION
from perfx.stats.measurements import NOISY_SPREAD, Measurements
from perfx.tables.baseline import add_relative_columns
from perfx.tables.change import Changes, changes_of, noise_column
from perfx.tables.derived import derived_column
from perfx.tables.frame import Compute, Frame, given, whole
from perfx.tables.ordering import level_ranks, sort_by_key, sort_rows
from perfx.tables.rows import Rows
from perfx.tables.waits import HeldUp, rows_less_waits

MACHINE = "machine"
"""A hash, so it is shown only where no other fact tells two environments apart."""

_PARTS: dict[str, Callable[..., Column]] = {
    "spread": Measurements.spread,
    "n": lambda measurements, _: measurements.size(),
    "summary": Measurements.summarised,
}


class Table(Frame):
    """Of the view, only the statistic, the derived columns, the baseline and `all_versions` count here."""

    def __init__(
        self, experiment: Experiment, rows: Rows, view: View | None = None, *, measured: "Table | None" = None
    ) -> None:
        """Where the rows' times are less their waits, `measured` is the table that has the wall times."""
        view = view or View()
        rows = rows.arranged(experiment.versions, all_versions=view.all_versions)
        super().__init__(len(rows), view.statistic)
        self._view, self._measured = view, measured
        self._earlier: dict[int, Table] = {}
        self.experiment, self.rows, self.runs = experiment, rows, rows.runs
        own = [d for d in experiment.dimensions if d.role != "environment"]
        main = main_metric(own)
        self.main_metric = main.name if main else ""

        self.add(Dimension("uid", "parameter"), self._of_runs(self.runs.uid))
        self.add(Dimension("status", "environment"), self._of_runs(_statuses(self.runs)))
        for dimension in own:
            self.add(dimension, self._own_column(dimension))
        for name in [d.name for d in own if d.measured]:
            for suffix in list(_PARTS) if name in self.runs.summaries else ("spread", "n"):
                self.add_companion(name, suffix, partial(self._measure, _PARTS[suffix], name))
        self.facts: dict[str, Coded] = {}
        """The columns that describe environments, with a value per environment."""
        self._add_facts()
        self.version_column = ""
        """The name of the column of versions, if any run has one."""
        if any(self.runs.version.levels):
            self._add_version(free_name("version", [*self.names(), *view.derived]))
        if main and (rows.reference >= 0).any():
            note = "Against the version before, the previous run or the first environment. ~ could be noise."
            change = Dimension("change", "metric", FRACTION, main.better, note=note)
            self.add(change, lambda rows: self._changes(rows).shares)
            self.add_companion("change", "within_noise", lambda rows: noise_column(*self._changes(rows)))
        self._add_annotations()
        for name, expression in view.derived.items():
            self._add_derived(name, expression)
        self.baseline: list[int] = []
        """The rows that the relative columns refer to."""
        if view.baseline:
            self.baseline = add_relative_columns(self, view.baseline)

    @property
    def uids(self) -> Ids:
        return np.asarray(self.column("uid"))

    @cached_property
    def point_count(self) -> int:
        return len(self) if self.rows.one_run_each else count_distinct(self.uids)

    @cached_property
    def succeeded(self) -> Mask:
        """Whether the row shows a successful run that is not excluded."""
        return np.equal(self.runs.status[self.rows.shown], OK) & ~self.runs.excluded[self.rows.shown]

    def keep_order_of(self, earlier: "Table") -> None:
        """Spare sorting again where only tags, views or added columns have changed since `earlier`."""
        same_figures = (self.rows, self.statistic) == (earlier.rows, earlier.statistic)
        is_sorted = "default_order" in vars(earlier)
        if is_sorted and same_figures and self.experiment.dimensions == earlier.experiment.dimensions:
            self.default_order = earlier.default_order

    def as_of(self, version: int) -> "Table":
        """The table without the runs of the versions after this place in `rows.versions`."""
        kept = self.rows.versions.of_run <= version
        if kept.all() and not self.rows.all_versions:
            return self
        if version not in self._earlier:
            rows = self.rows.part(self.runs.take(np.flatnonzero(kept)))
            has_baseline = starts_with(rows.runs.uid, self._view.baseline).any()
            view = replace(
                self._view, all_versions=False, baseline=self._view.baseline if has_baseline else ""
            )
            self._earlier = {version: Table(self.experiment, rows, view)}
        return self._earlier[version]

    def less_waits(self) -> "Table":
        """The same rows, with the times that they would have taken if nothing had held them up."""
        return self._less_waits or self

    @cached_property
    def _less_waits(self) -> "Table | None":
        rows = rows_less_waits(self.rows) if self._measured is None else None
        return None if rows is None else Table(self.experiment, rows, self._view, measured=self)

    def held_up(self, names: Sequence[str], rows: Ints) -> HeldUp:
        """Count the rows that `less_waits` corrects in these numeric columns, and those that it cannot."""
        own = self.less_waits()
        if own is self:
            return HeldUp()
        corrected, inflated = np.zeros((2, len(rows)), bool)
        for name in names:
            wall, less = self.numbers(name)[rows], own.numbers(name)[rows]
            corrected |= np.isfinite(wall) & (wall != less)
            if name == "time":
                inflated = (wall == less) & self.runs.disturbed[self.rows.shown[rows]]
        return HeldUp(int(corrected.sum()), int(inflated.sum()))

    def version_name(self, row: int) -> str | None:
        return self.rows.versions.names[int(self.rows.version[row])]

    def measurements(self, metric: str, rows: Ints | None = None) -> Measurements:
        return Measurements(self.runs, metric, self._runs_at(rows))

    def noisy(self, rows: Ints | None = None) -> Mask:
        return self.measurements(self.main_metric, rows).spread("mean") > NOISY_SPREAD

    @cached_property
    def telling_facts(self) -> list[str]:
        """The columns that say which environment a row is of: its host, and more where that is not enough."""
        several = len(self.rows.environments) > 1 or "stand_in" in self.facts
        return self.facts_to_tell_apart("host") if several else []

    def facts_to_tell_apart(self, first: str) -> list[str]:
        """`first`, and as few others as leave no two environments alike."""
        count = len(self.rows.environments)
        names = [name for name in dict.fromkeys((first, "stand_in")) if name in self.facts]

        def told_apart(*names: str) -> int:
            return len(set(zip(*(self.facts[name].codes.tolist() for name in names), strict=True)))

        known = told_apart(*names)
        for name in sorted(self.facts, key=lambda name: name == MACHINE):
            if known < count and (more := told_apart(*names, name)) > known:
                names, known = [*names, name], more
        return names

    def where_measured(self, row: int) -> str:
        code = self.rows.environment.codes[row]
        more = [name for name in self.telling_facts if name not in ("host", "stand_in")]
        facts = [f"{name} {value}" for name in more if (value := self.facts[name].at(code)) is not None]
        return ", ".join([environment_name(self.rows.environments[code]), *facts])

    def find(self, prefix: str) -> Ints:
        return np.flatnonzero(starts_with(self.uids, prefix))

    @cached_property
    def workloads(self) -> list[str]:
        """The workloads that have several values."""
        names = [
            d.name for d in self.experiment.dimensions if d.is_workload and d.name in self.runs.parameters
        ]
        return [name for name in names if len(self.runs.parameters[name].levels) > 1]

    def key(self, *, environments: bool = True, programs: bool = True, workloads: Sequence[str] = ()) -> Ints:
        """A number per row that is equal within one environment, one program and the given workloads.

        It ascends with the environments' rank, from the newest program to the oldest, and with the workloads.
        """
        of_rows, parts = self.rows, []
        if environments and len(of_rows.environments) > 1:
            parts.append((of_rows.environment_rank[of_rows.environment.codes], len(of_rows.environments)))
        if programs and of_rows.several_programs:
            parts.append((of_rows.program.max() - of_rows.program, len(of_rows.versions.ids)))
        for column in (coded(self.column(name)) for name in workloads):
            parts.append((level_ranks(column)[column.codes], len(column.levels)))
        return combine([Coded(codes, [*range(count)]) for codes, count in parts], len(self))

    @cached_property
    def cohort(self) -> Ints:
        """A number that the rows share which may be ranked together."""
        return self.key(workloads=self.workloads)

    @cached_property
    def one_cohort(self) -> bool:
        return len(self.rows.environments) < 2 and not self.rows.several_programs and not self.workloads

    def cohorts(self, rows: Ints) -> list[Ints]:
        """The rows, in their order, split by environment, program and workload."""
        return [rows] if self.one_cohort else _split(rows, self.cohort)

    def by_environment(self, rows: Ints) -> list[Ints]:
        """The rows, in their order, split by environment and program. The oldest environment comes first."""
        return [rows] if self.one_cohort else _split(rows, self.key())

    @cached_property
    def best(self) -> list[int]:
        """For each environment and workload that has a choice, the best row of its newest program."""
        main = self.dimensions.get(self.main_metric)
        if not main or not main.better:
            return []
        values, higher = self.less_waits().numbers(main.name), main.better == "higher"
        ranked = ~np.isnan(values) & ~self.rows.stand_in
        if self.one_cohort:
            costs = np.where(ranked, -values if higher else values, np.inf)
            return [int(costs.argmin())] if np.count_nonzero(ranked) > 1 else []
        if self.rows.several_programs:
            key = self.key(programs=False, workloads=self.workloads)
            place = np.searchsorted(distinct(key), key)
            newest = np.zeros(len(self), self.rows.program.dtype)
            np.maximum.at(newest, place[ranked], self.rows.program[ranked])
            ranked &= self.rows.program == newest[place]
        rows = sort_rows(np.flatnonzero(ranked), values, descending=higher)
        _, firsts, counts = np.unique(self.cohort[rows], return_index=True, return_counts=True)
        best: list[int] = rows[firsts[counts > 1]].tolist()
        return best

    def twins(self, row: int) -> list[str]:
        """The UIDs of the other points that have the row's binary."""
        numbers = self.rows.twin_set
        if not numbers[row]:
            return []
        return [
            id_text(uid) for uid in np.unique(self.uids[numbers == numbers[row]]) if uid != self.uids[row]
        ]

    def newest_first(self, rows: Ints) -> Ints:
        if not self.rows.several_programs or self.rows.all_versions:
            return rows
        age = np.where(self.rows.outdated, self.rows.program.max() - self.rows.program, 0)
        return rows[np.argsort(age[rows], kind="stable")]

    def keep_apart(self, rows: Ints, *, by_default: bool = False) -> Ints:
        """Stand-ins come last. By default each cohort is a block, and a rerun follows its original."""
        if self.one_cohort or not len(rows):
            return rows
        if not by_default:
            return rows[np.argsort(self.rows.stand_in[rows], kind="stable")]
        rows = sort_by_key(rows, self.cohort)
        follows = self.rows.original[rows] != rows
        place = np.empty(len(self), np.int64)
        place[rows[~follows]] = np.arange(np.count_nonzero(~follows))
        return np.insert(rows[~follows], place[self.rows.original[rows[follows]]] + 1, rows[follows])

    def _runs_at(self, rows: Ints | None) -> Ints | None:
        if rows is None:
            return None if self.rows.one_run_each else self.rows.shown
        return self.rows.shown[rows]

    def _of_runs(self, column: Column) -> Compute:
        return lambda rows: column if (runs := self._runs_at(rows)) is None else column[runs]

    def _own_column(self, dimension: Dimension) -> Compute:
        if dimension.measured:
            return partial(self._measure, Measurements.centre, dimension.name)
        return self._of_runs(self.runs.parameters.get(dimension.name) or Coded.constant(None, len(self.runs)))

    def _measure(self, part: Callable[..., Column], metric: str, rows: Ints | None) -> Column:
        if rows is None and len(self) * 2 > len(self.runs):  # Cheaper than gathering nearly every sample.
            return self._of_runs(part(Measurements(self.runs, metric), self.statistic))(None)
        return part(self.measurements(metric, rows), self.statistic)

    def _add_facts(self) -> None:
        environments = self.rows.environments
        described = {d.name: d for d in self.experiment.dimensions if d.role == "environment"}
        for fact in dict.fromkeys(["host", *described, *(name for facts in environments for name in facts)]):
            name = fact if fact in ("host", "stand_in") else free_name(fact, self.names())
            per_environment = Coded.of(facts.get(fact) for facts in environments)
            dimension = replace(described.get(fact, Dimension(fact, "environment")), name=name)
            self.add(dimension, partial(self._fact, per_environment))
            self.facts[name] = per_environment

    def _fact(self, per_environment: Coded, rows: Ints | None) -> Coded:
        codes = self.rows.environment.codes if rows is None else self.rows.environment.codes[rows]
        if len(per_environment.levels) == 1:
            return Coded(np.broadcast_to(np.uint8(0), len(codes)), per_environment.levels)
        return per_environment[codes]

    def _add_version(self, name: str) -> None:
        names: list[Value] = [*self.rows.versions.names]
        self.version_column = name
        self.orders[name] = {version: place for place, version in enumerate(names)}
        dimension = Dimension(name, "environment", note="The program as it was measured.")
        self.add(dimension, whole(lambda: Coded(self.rows.version, names)))

    def _changes(self, rows: Ints | None) -> Changes:
        chosen = np.arange(len(self)) if rows is None else rows
        measured = self if self._measured is None else self._measured  # A change takes the waits off itself.
        return changes_of(measured.rows, chosen, self.dimension(self.main_metric), self.statistic)

    def _add_annotations(self) -> None:
        annotations = self.experiment.annotations
        texts = {
            "tags": {uid: " ".join(a.tags) for uid, a in annotations.items() if a.tags},
            "note": {uid: a.note for uid, a in annotations.items() if a.note},
        }
        for name, by_uid in texts.items():
            if by_uid:
                self.add(Dimension(name, "parameter"), whole(partial(self._by_uid, by_uid)))

    def _by_uid(self, texts: dict[str, str]) -> Coded:
        uids = sorted(texts)
        known = ids_from_text(uids)
        place = np.searchsorted(known, self.uids).clip(max=len(uids) - 1)
        return Coded.from_codes(np.where(known[place] == self.uids, place, -1), [*map(texts.get, uids), ""])

    def _add_derived(self, name: str, expression: str) -> None:
        if free_name(name, self.names()) != name:
            raise PerfxError(f"There is already a column called {name}. Give the derived one another name.")
        dimension, column = derived_column(self, name, expression)
        self.add(dimension, given(column))


def _statuses(runs: RunTable) -> Coded:
    """An excluded run has no values, and its status says why."""
    codes = np.where(runs.excluded, np.uint8(len(STATUSES)), runs.status)
    return Coded(codes, [*STATUSES, "excluded"])


def _split(rows: Ints, key: Ints) -> list[Ints]:
    if not len(rows):
        return []
    rows = sort_by_key(rows, key)
    return np.split(rows, np.flatnonzero(key[rows][1:] != key[rows][:-1]) + 1)
