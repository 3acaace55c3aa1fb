"""Many runs as columns: what formats produce, the store holds and analysis reads."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Self, TypeVar

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, Value, canonical, offsets_of, spans
from perfx.core.records import STATUSES, Details, Environment, Run, Sample, Summary
from perfx.core.uid import id_text, ids_from_text, point_uids

_T = TypeVar("_T")
SUMMARY_FIELDS = Summary.__struct_fields__
RUN_ARRAYS = ("uid", "id", "status", "started", "counts", "fingerprint", "excluded", "disturbed")
SAMPLE_ARRAYS = ("sample_status", "sample_round", "sample_execution")
NO_ID = "0" * 16
_NOT_GIVEN: Any = None


def environment_key(environment: Environment) -> str:
    known = {name: canonical(value) for name, value in environment.items() if value is not None}
    return msgspec.json.encode(known, order="sorted").decode()


def environment_of(key: Value) -> Environment:
    return msgspec.json.decode(str(key), type=Environment)


def details_key(details: Details) -> str:
    return msgspec.json.encode(details).decode()


def details_of(key: Value) -> Details:
    return msgspec.json.decode(str(key), type=Details)


def attachments_in(details_keys: Iterable[Value]) -> set[str]:
    keys = (key for key in details_keys if '"attachments"' in str(key))
    return {digest for key in keys for digest in details_of(key).attachments.values()}


@dataclass(frozen=True, eq=False, kw_only=True)
class RunTable:
    """One row per run. The samples of all runs lie end to end, `counts[i]` of them for run `i`."""

    uid: Ids
    id: Ids
    status: Ints
    """Positions in `STATUSES`, as is `sample_status`."""
    started: Floats
    environment: Coded
    """Of `environment_key`."""
    details: Coded
    """Of `details_key`."""
    parameters: dict[str, Coded]
    counts: Ints
    sample_status: Ints
    sample_round: Ints
    metrics: dict[str, Floats]
    summaries: dict[str, Floats] = field(default_factory=dict)
    """Per metric, a row per run and a column per `SUMMARY_FIELDS`."""
    version: Coded = _NOT_GIVEN
    """Each run's version id, or "". This and the next four default as in `Run` and `Sample`."""
    fingerprint: Ids = _NOT_GIVEN
    excluded: Mask = _NOT_GIVEN
    disturbed: Mask = _NOT_GIVEN
    sample_execution: Ints = _NOT_GIVEN

    def __post_init__(self) -> None:
        runs, samples = len(self.uid), len(self.sample_status)
        defaults = {
            "version": Coded(np.broadcast_to(np.uint8(0), runs), [""]),
            "fingerprint": np.broadcast_to(np.uint64(0), runs),
            "excluded": np.broadcast_to(False, runs),
            "disturbed": np.broadcast_to(False, runs),
            "sample_execution": np.broadcast_to(np.int32(0), samples),
        }
        for name, default in defaults.items():
            if getattr(self, name) is _NOT_GIVEN:
                object.__setattr__(self, name, default)

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        samples = [sample for run in runs for sample in run.samples]
        parameters = dict.fromkeys(name for run in runs for name in run.parameters)
        metrics = dict.fromkeys(name for sample in samples for name in sample.metrics)
        summaries = dict.fromkeys(name for run in runs for name in run.summaries)
        return cls(
            uid=ids_from_text([run.uid or NO_ID for run in runs]),
            id=ids_from_text([run.id or NO_ID for run in runs]),
            status=np.array([STATUSES.index(run.status) for run in runs], np.uint8),
            started=_floats([run.started for run in runs]),
            environment=_keys([run.environment for run in runs], environment_key),
            details=_keys([run.details for run in runs], details_key),
            version=Coded.of(run.version for run in runs),
            fingerprint=ids_from_text([run.fingerprint or NO_ID for run in runs]),
            excluded=np.array([run.excluded for run in runs], bool),
            disturbed=np.array([run.disturbed for run in runs], bool),
            sample_execution=np.array([sample.execution for sample in samples], np.int32),
            parameters={name: Coded.of(run.parameters.get(name) for run in runs) for name in parameters},
            counts=np.array([len(run.samples) for run in runs], np.int32),
            sample_status=np.array([STATUSES.index(sample.status) for sample in samples], np.uint8),
            sample_round=np.array([sample.round for sample in samples], np.int32),
            metrics={name: _floats([sample.metrics.get(name) for sample in samples]) for name in metrics},
            summaries={
                name: _floats([msgspec.structs.astuple(run.summaries.get(name, Summary())) for run in runs])
                for name in summaries
            },
        )

    @classmethod
    def concat(cls, tables: Sequence["RunTable"]) -> "RunTable":
        tables = [table for table in tables if len(table)]
        if len(tables) < 2:
            return tables[0] if tables else cls.of([])

        def names(part: str) -> dict[str, None]:
            return dict.fromkeys(name for table in tables for name in getattr(table, part))

        def unknown(*shape: int) -> Floats:
            return np.broadcast_to(np.nan, shape)

        return cls(
            **{name: _joined([getattr(t, name) for t in tables]) for name in RUN_ARRAYS + SAMPLE_ARRAYS},
            environment=Coded.concat([table.environment for table in tables]),
            details=Coded.concat([table.details for table in tables]),
            version=Coded.concat([table.version for table in tables]),
            parameters={
                name: Coded.concat([table.parameter(name) for table in tables])
                for name in names("parameters")
            },
            metrics={
                name: np.concatenate([t.metrics.get(name, unknown(len(t.sample_status))) for t in tables])
                for name in names("metrics")
            },
            summaries={
                name: np.concatenate(
                    [t.summaries.get(name, unknown(len(t), len(SUMMARY_FIELDS))) for t in tables]
                )
                for name in names("summaries")
            },
        )

    def __len__(self) -> int:
        return len(self.uid)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.counts)

    def parameter(self, name: str) -> Coded:
        """A parameter's column, which is all unknown if no run has it."""
        return self.parameters[name] if name in self.parameters else Coded.constant(None, len(self))

    def take(self, rows: Ints) -> "RunTable":
        samples = spans(self.offsets[rows], self.counts[rows])
        return RunTable(
            **{name: getattr(self, name)[rows] for name in RUN_ARRAYS},
            **{name: getattr(self, name)[samples] for name in SAMPLE_ARRAYS},
            environment=self.environment[rows].pruned(),
            details=self.details[rows].pruned(),
            version=self.version[rows].pruned(),
            parameters={name: column[rows].pruned() for name, column in self.parameters.items()},
            metrics={name: values[samples] for name, values in self.metrics.items()},
            summaries={name: values[rows] for name, values in self.summaries.items()},
        )

    def with_facts(self, facts: Environment, where: Mask | None = None) -> "RunTable":
        """The table with these facts set in all its runs, or in the chosen ones. None removes a fact."""
        environment = self.environment.map(lambda key: environment_key(environment_of(key) | facts))
        if where is not None:
            environment = chosen_where(where, environment, self.environment)
        return replace(self, environment=environment)

    def attachments(self, rows: Ints | None = None) -> set[str]:
        """The digests of the files that are attached to these runs, or to any."""
        details = self.details if rows is None else self.details[rows]
        return attachments_in(details.pruned().levels)

    def in_time_order(self, rows: Ints) -> Ints:
        """Oldest first, undated runs before all others, and the same in every store."""
        return rows[np.lexsort((self.id[rows], np.nan_to_num(self.started[rows], nan=-np.inf)))]

    def run(self, row: int) -> Run:
        span = slice(self.offsets[row], self.offsets[row + 1])
        metrics = {name: values[span].tolist() for name, values in self.metrics.items()}
        states = zip(*(getattr(self, name)[span].tolist() for name in SAMPLE_ARRAYS), strict=True)
        parameters = {name: column.at(row) for name, column in self.parameters.items()}
        summaries = {name: _summary(values[row]) for name, values in self.summaries.items()}
        return Run(
            id=id_text(self.id[row]),
            uid=id_text(self.uid[row]),
            parameters={name: value for name, value in parameters.items() if value is not None},
            environment=environment_of(self.environment.at(row)),
            version=str(self.version.at(row)),
            fingerprint=id_text(self.fingerprint[row]) if self.fingerprint[row] else "",
            excluded=bool(self.excluded[row]),
            disturbed=bool(self.disturbed[row]),
            status=STATUSES[self.status[row]],
            started=None if np.isnan(self.started[row]) else float(self.started[row]),
            samples=[  # Only NaN differs from itself.
                Sample({name: v[i] for name, v in metrics.items() if v[i] == v[i]}, STATUSES[status], *rest)
                for i, (status, *rest) in enumerate(states)
            ],
            summaries={name: summary for name, summary in summaries.items() if summary != Summary()},
            details=details_of(self.details.at(row)),
        )

    def identified(self, first_name: str) -> "RunTable":
        """The table with the UIDs and run ids that are missing (zero) filled in.

        Run ids come from the whole content, so that importing one source twice adds nothing.
        """
        uid = self.uid
        if not uid.all():
            uid = np.where(uid == 0, point_uids(first_name, self.parameters, len(self)), uid)
        if self.id.all():
            return replace(self, uid=uid)
        content = sha256(repr(self.environment.levels).encode())
        measured = [*self.metrics.values(), *self.summaries.values()]
        for array in (uid, self.status, self.started, self.counts, self.environment.codes, *measured):
            content.update(np.ascontiguousarray(array).data)
        if any(self.version.levels):
            content.update(msgspec.json.encode(self.version.tolist()))
        seed = np.frombuffer(content.digest(), "<u8")[0]
        # An odd multiplier permutes 64-bit numbers, so the ids are distinct and unalike.
        derived = (seed + np.arange(len(self), dtype=np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        return replace(self, uid=uid, id=np.where(self.id == 0, derived, self.id))


def _keys(parts: Sequence[_T], key: Callable[[_T], str]) -> Coded:
    """The key of each part. An object that many runs share is encoded once."""
    distinct = {id(part): part for part in parts}
    keys = {address: key(part) for address, part in distinct.items()}
    return Coded.of(keys[id(part)] for part in parts)


def chosen_where(condition: Mask, chosen: Coded, others: Coded) -> Coded:
    """A column with the values of `chosen` where the condition holds, and else those of `others`."""
    rows = np.arange(len(condition))
    return Coded.concat([chosen, others])[np.where(condition, rows, rows + len(rows))].pruned()


def _joined(arrays: list[Any]) -> Any:
    """End to end. Arrays that all repeat one value take no memory, and neither does the result."""
    filled = [array for array in arrays if len(array)]
    if filled and all(array.strides == (0,) and array[0] == filled[0][0] for array in filled):
        return np.broadcast_to(filled[0][0], sum(map(len, filled)))
    return np.concatenate(arrays)


def _floats(values: list[Any]) -> Floats:
    array = np.array(values, float)
    array[~np.isfinite(array)] = np.nan
    return array


def _summary(row: Floats) -> Summary:
    known = {name: v for name, v in zip(SUMMARY_FIELDS, row.tolist(), strict=True) if not math.isnan(v)}
    return msgspec.convert(known, Summary, strict=False)
