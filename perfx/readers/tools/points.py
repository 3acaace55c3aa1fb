"""Most readers add each benchmark's figures, in the file's own units, to `Points`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from perfx.core.columns import Value
from perfx.core.dimension import Dimension, Direction, Role, free_name
from perfx.core.records import Details, Environment, Run, Status, Summary
from perfx.core.units import Unit
from perfx.core.version import HASH_PATTERN, Version
from perfx.readers.results import Numbers, Result, assemble
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.namesakes import NAMESAKES
from perfx.readers.tools.tool_units import metric_name, tool_unit
from perfx.readers.values import as_number, plausible_moment
from perfx.readers.versions import commit_version, oldest_first


class Figure(NamedTuple):
    """One metric of one benchmark: a value, its samples, or their summary."""

    name: str
    value: float | Sequence[float | None] | Summary | None
    unit: str = ""
    """As the file spells it."""
    better: Direction | None = None
    role: Role = "metric"


def figure_by_unit(
    value: float | Sequence[float | None] | Summary | None, unit: str, better: Direction | None
) -> Figure:
    """Make a figure that the file does not name. It is named after its unit, as `time` or `throughput`."""
    return Figure(metric_name(unit, better), value, unit, better)


@dataclass
class Point:
    parameters: Mapping[str, Value]
    figures: Sequence[Figure] = ()
    status: Status = "ok"
    message: str = ""
    context: Mapping[str, Value] = field(default_factory=dict)
    """Where the benchmark is, such as its file. It gives parameters only to benchmarks that share a name."""
    repeat: int = 0
    """Which run of the tool it is from. Equal points of one run are different benchmarks."""
    executions: Sequence[int] | None = None
    """As in `Result`. None says that all samples came from one process."""
    environment: Environment = field(default_factory=dict)
    version: str = ""
    started: float | None = None
    command: str = ""
    features: dict[str, Any] = field(default_factory=dict)


class Points:
    """What a reader has found so far."""

    def __init__(self, format: str, source: Source) -> None:
        self.format, self.source = format, source
        self.found: list[Point] = []
        self.messages: list[str] = []
        self._versions: dict[str, Version] = {}

    @property
    def parameter_names(self) -> set[str]:
        return {name for point in self.found for name in point.parameters}

    def add(self, point: Point) -> Point:
        self.found.append(point)
        return point

    def commit(self, digits: str, date: float | None, subject: str = "") -> str:
        """Note a commit as a version, and return the version's id."""
        if not re.fullmatch(HASH_PATTERN, digits):
            raise self.source.error(f"{digits[:80]!r} is not the hash of a commit.")
        version = commit_version(digits, subject, plausible_moment(date))
        return self._versions.setdefault(version.id, version).id

    def imported(
        self,
        options: Options,
        workloads: Collection[str] = (),
        *,
        arguments: Collection[str] = (),
        units: Mapping[str, str] | None = None,
        pool: bool = True,
    ) -> Imported:
        """Make the experiment. `units` are those of parameters. The others are as in `assemble`."""
        workloads = {*workloads, *self._tell_namesakes_apart()}
        parameters = [
            Dimension(name, "parameter", (units or {}).get(name, ""), workload=name in workloads or None)
            for name in dict.fromkeys(name for point in self.found for name in point.parameters)
        ]
        metrics = _metrics(f for point in self.found for f in point.figures if f.value is not None)
        return assemble(
            self.format,
            self.source,
            options,
            [_result(point, metrics) for point in self.found],
            [*parameters, *metrics.values()],
            dict.fromkeys(self.messages),
            arguments=arguments,
            pool=pool,
            versions=oldest_first(list(self._versions.values())),
        )

    def _tell_namesakes_apart(self) -> set[str]:
        """Give benchmarks of one name their context, or else a number. Return the added parameters."""
        names = self.parameter_names
        namesakes: dict[object, list[Point]] = defaultdict(list)
        for point in self.found:
            namesakes[frozenset(point.parameters.items())].append(point)
        added: dict[str, str] = {}
        for points in namesakes.values():
            keys = dict.fromkeys(key for point in points for key in point.context)
            differing = [key for key in keys if len({point.context.get(key) for point in points}) > 1]
            seen: Counter[object] = Counter()
            labels = []
            for point in points:
                label = {key: point.context.get(key) for key in differing}
                place = (*label.values(), point.repeat, point.version, *point.environment.items())
                seen[place] += 1
                labels.append(label | {"occurrence": seen[place]})
            if max(seen.values()) > 1:
                differing.append("occurrence")
                self.messages.append(NAMESAKES)
            for point, label in zip(points, labels, strict=True):
                own = {added.setdefault(key, free_name(key, names)): label[key] for key in differing}
                point.parameters = {**point.parameters, **own}
        return set(added.values())


class _Kind(NamedTuple):
    """Figures of one kind share a column."""

    name: str
    base: str
    better: Direction | None


def _kind(figure: Figure) -> _Kind:
    return _Kind(figure.name, tool_unit(figure.unit).base, figure.better)


def _metrics(figures: Iterable[Figure]) -> dict[_Kind, Dimension]:
    """Name the columns. Where figures of one name differ in unit or direction, the names say how."""
    roles = {_kind(figure): figure.role for figure in figures}
    names, units = Counter(kind.name for kind in roles), Counter(kind[:2] for kind in roles)
    metrics, taken = {}, set[str]()
    for kind, role in roles.items():
        name = kind.name
        if names[name] > 1 and kind[:2] != ("time", "s"):
            words = re.findall(r"\w+", kind.base.replace("/", " per "))
            if units[kind[:2]] > 1 and kind.better:
                words.append(kind.better)
            name = "_".join([name, *words])
        name = free_name(name, taken)
        taken.add(name)
        metrics[kind] = Dimension(name, role, kind.base, kind.better)
    return metrics


def _result(point: Point, metrics: Mapping[_Kind, Dimension]) -> Result:
    samples: dict[str, Numbers] = {}
    summaries = {}
    for figure in point.figures:
        if figure.value is None:
            continue
        name, unit = metrics[_kind(figure)].name, tool_unit(figure.unit)
        if isinstance(figure.value, Summary):
            count, *amounts = msgspec.structs.astuple(figure.value)
            count = count if count and 0 < count < 2**53 else None
            summaries[name] = Summary(count, *(_in_base(amount, unit) for amount in amounts))
        elif isinstance(figure.value, Sequence):
            samples[name] = [_in_base(amount, unit) for amount in figure.value]
        else:
            samples[name] = [_in_base(figure.value, unit)]
    commands = {"run": point.command} if point.command else {}
    run = Run(
        parameters=dict(point.parameters),
        environment=point.environment,
        version=point.version,
        status=point.status,
        started=plausible_moment(point.started),
        summaries=summaries,
        details=Details(message=point.message, commands=commands, features=point.features),
    )
    count = max(map(len, samples.values()), default=0)
    if point.executions is None and count > 1:
        return Result(run, samples, executions=[count])
    return Result(run, samples, executions=point.executions or ())


def _in_base(amount: float | None, unit: Unit) -> float | None:
    number = as_number(amount)
    return None if number is None else as_number(unit.to_base(number))
