"""An experiment as a table with a row per point and environment."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Column, Floats, Ids, Ints, Mask
from perfx.core.dimension import Dimension, free_name, main_metric
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment, View
from perfx.core.expression.evaluate import compute
from perfx.core.records import OK, STATUSES, environment_name
from perfx.core.uid import count_distinct, ids_from_text, starts_with
from perfx.core.units import FRACTION
from perfx.stats.measurements import NOISY_SPREAD, Measurements, could_be_noise
from perfx.tables.frame import Compute, Frame, whole
from perfx.tables.rows import Rows

_PARTS: dict[str, Callable[..., Column]] = {
    "spread": Measurements.spread,
    "n": lambda measurements, _: measurements.size(),
    "summary": Measurements.summarised,
}


class Table(Frame):
    """Of the view, only the statistic, the derived columns and the baseline count here."""

    def __init__(self, experiment: Experiment, rows: Rows, view: View | None = None) -> None:
        view = view or View()
        super().__init__(len(rows), view.statistic)
        self.experiment, self.rows, self.runs = experiment, rows, rows.runs
        own = [d for d in experiment.dimensions if d.role != "environment"]
        main = main_metric(own)
        self.main_metric = main.name if main else ""

        self.add(Dimension("uid", "parameter"), self._of_runs(self.runs.uid))
        self.add(Dimension("status", "environment"), self._of_runs(Coded(self.runs.status, list(STATUSES))))
        for dimension in own:
            self.add(dimension, self._own_column(dimension))
        for name in [d.name for d in own if d.measured]:
            for suffix in list(_PARTS) if name in self.runs.summaries else ("spread", "n"):
                self.add_companion(name, suffix, partial(self._measure, _PARTS[suffix], name))
        self.facts: dict[str, Coded] = {}
        """The columns that describe environments, with a value per environment."""
        self._add_facts()
        if main and (rows.reference >= 0).any():
            note = "Against the point's previous run here, or else its first environment. ~ could be noise."
            self.add(Dimension("change", "metric", FRACTION, main.better, note=note), self._change)
            self.add_companion("change", "within_noise", self._change_within_noise)
        self._add_annotations()
        for name, expression in view.derived.items():
            self._add_derived(name, expression)
        self.baseline: list[int] = []
        """The rows that the relative columns refer to."""
        if view.baseline:
            self._add_relative(view.baseline)

    @property
    def uids(self) -> Ids:
        return np.asarray(self.column("uid"))

    @cached_property
    def point_count(self) -> int:
        return len(self) if self.rows.one_run_each else count_distinct(self.uids)

    @cached_property
    def succeeded(self) -> Mask:
        return np.equal(self.runs.status[self.rows.shown], OK)

    def measurements(self, metric: str, rows: Ints | None = None) -> Measurements:
        return Measurements(self.runs, metric, self._runs_at(rows))

    def noisy(self, rows: Ints | None = None) -> Mask:
        return self.measurements(self.main_metric, rows).spread("median") > NOISY_SPREAD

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
        for name in self.facts:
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
    def best(self) -> list[int]:
        """The best row of each environment that has a choice. Stand-ins have no rank."""
        main = self.dimensions.get(self.main_metric)
        if not main or not main.better:
            return []
        values = self.numbers(main.name)
        pick = np.argmax if main.better == "higher" else np.argmin
        ranked = ~np.isnan(values) & ~self.rows.stand_in
        if len(self.rows.environments) == 1 and ranked.all():
            return [int(pick(values))] if len(values) > 1 else []
        groups = self.by_environment(np.flatnonzero(ranked))
        return [int(rows[pick(values[rows])]) for rows in groups if len(rows) > 1]

    def by_environment(self, rows: Ints) -> Iterator[Ints]:
        """The rows, in their order, split into those that may be ranked together. The oldest come first."""
        if len(self.rows.environments) == 1:
            yield rows
        elif len(rows):
            rank = self.rows.environment_rank[self.rows.environment.codes[rows]]
            order = np.argsort(rank, kind="stable")
            yield from np.split(rows[order], np.flatnonzero(np.diff(rank[order])) + 1)

    def keep_apart(self, rows: Ints, *, by_default: bool = False) -> Ints:
        """Stand-ins come last. By default each environment is a block, and a rerun follows its original."""
        if len(self.rows.environments) == 1 or not len(rows):
            return rows
        if not by_default:
            return rows[np.argsort(self.rows.stand_in[rows], kind="stable")]
        rows = np.concatenate(list(self.by_environment(rows)))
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

    def _change(self, rows: Ints | None) -> Floats:
        rows = np.arange(len(self)) if rows is None else rows
        compared = self.rows.reference[rows] >= 0
        old = Measurements(self.runs, self.main_metric, self.rows.reference[rows[compared]])
        new = self.measurements(self.main_metric, rows[compared])
        change = np.full(len(rows), np.nan)
        change[compared] = _ratio(new.centre(self.statistic), old.centre(self.statistic)) - 1
        return change

    def _change_within_noise(self, rows: Ints | None) -> Coded:
        rows = np.arange(len(self)) if rows is None else rows
        compared = rows[self.rows.reference[rows] >= 0]
        sides = [
            Measurements(self.runs, self.main_metric, runs[compared])
            for runs in (self.rows.reference, self.rows.shown)
        ]
        spreads, sizes = (
            np.array([side.spread("median") for side in sides]),
            np.array([side.size() for side in sides]),
        )
        codes = np.full(len(rows), 2, np.uint8)
        codes[self.rows.reference[rows] >= 0] = could_be_noise(self._change(compared), spreads, sizes)
        return Coded(codes, [False, True, None])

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
        column, unit = compute(expression, self)
        self.add(Dimension(name, "metric", unit, note=expression), whole(lambda: column))

    def _add_relative(self, baseline: str) -> None:
        """Each metric that has a direction, as a change against the baseline in the same environment."""
        bases = self.find(baseline)
        if len(np.unique(self.uids[bases])) != 1:
            raise PerfxError(
                f"The baseline {baseline} must be the UID of one point of {self.experiment.name}."
            )

        self.baseline = bases.tolist()

        def relative(metric: str, rows: Ints | None) -> Floats:
            base = np.full(len(self.rows.environments), np.nan)
            base[self.rows.environment.codes[bases]] = self.measurements(metric, bases).centre(self.statistic)
            codes = self.rows.environment.codes[slice(None) if rows is None else rows]
            return _ratio(self.measurements(metric, rows).centre(self.statistic), base[codes]) - 1

        for metric in self.experiment.dimensions:
            if metric.role == "metric" and metric.better:
                name, note = free_name(f"{metric.name}_rel", self.names()), f"Against {baseline}."
                self.add(
                    Dimension(name, "metric", FRACTION, metric.better, note=note),
                    partial(relative, metric.name),
                )


def _ratio(values: Floats, references: Floats) -> Floats:
    return values / np.where(references > 0, references, np.nan)
