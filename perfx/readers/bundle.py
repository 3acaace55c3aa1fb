"""Bundles: an experiment as one versioned JSON file. docs/bundles.md describes the format."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Value, values_of
from perfx.core.dataset import Dataset
from perfx.core.errors import PerfxError
from perfx.core.records import STATUSES, Status, Summary
from perfx.core.run_table import (
    SUMMARY_FIELDS,
    RunTable,
    details_key,
    details_of,
    environment_key,
    environment_of,
)
from perfx.core.uid import UID_PATTERN, ids_from_text
from perfx.readers.bundle_schema import Bundle, Codes, Runs, Samples
from perfx.readers.consistency import check_dataset
from perfx.readers.source import Imported, Options, Source

_T = TypeVar("_T")


class _Head(msgspec.Struct):
    version: Any = None


def encode_bundle(dataset: Dataset) -> bytes:
    """The same dataset always gives the same bytes. NaN is written as null."""
    runs = dataset.runs
    columns = Runs(
        uid=list(map(str, values_of(runs.uid))),
        id=list(map(str, values_of(runs.id))),
        status=_status_codes(runs.status),
        started=runs.started.tolist(),
        environment=_codes(runs.environment, environment_of),
        details=_codes(runs.details, details_of),
        parameters={name: _codes(column, lambda value: value) for name, column in runs.parameters.items()},
        counts=runs.counts.tolist(),
        summaries={name: _summaries(rows) for name, rows in runs.summaries.items()},
    )
    samples = Samples(
        status=_status_codes(runs.sample_status),
        round=runs.sample_round.tolist(),
        metrics={name: values.tolist() for name, values in runs.metrics.items()},
    )
    bundle = Bundle(
        format="perfx-bundle",
        version=1,
        experiment=dataset.experiment,
        recipe=dataset.recipe,
        runs=columns,
        samples=samples,
    )
    return msgspec.json.encode(bundle) + b"\n"


def _summaries(rows: Floats) -> list[Summary]:
    fields: list[list[Any]] = [values_of(column) for column in rows.T]
    return [Summary(None if n is None else int(n), *rest) for n, *rest in zip(*fields, strict=True)]


def _codes(column: Coded, convert: Callable[[Value], _T]) -> Codes[_T]:
    column = column.pruned()
    return Codes([convert(level) for level in column.levels], column.codes.tolist())


def _status_codes(states: Ints) -> Codes[Status]:
    return _codes(
        Coded(states, list(range(len(STATUSES)))).map(_final), lambda code: STATUSES[int(code or 0)]
    )


def _final(code: int) -> int:
    """No process in another store will ever finish a run that is running here."""
    return STATUSES.index("lost") if STATUSES[code] == "running" else code


def read(source: Source, options: Options) -> Imported:
    try:
        bundle = source.json(Bundle)
    except PerfxError:
        version = source.json(_Head).version
        if isinstance(version, int) and version > 1:
            raise source.error(f"the bundle has version {version}; this perfx reads 1. Upgrade it.") from None
        raise
    try:
        dataset = Dataset(bundle.experiment, _run_table(bundle.runs, bundle.samples), bundle.recipe)
        check_dataset(dataset)
    except PerfxError as error:
        raise source.error(f"not a valid bundle. {error}") from None
    return Imported("bundle", dataset)


def _run_table(runs: Runs, samples: Samples) -> RunTable:
    per_run, per_sample = _Columns("runs", len(runs.uid)), _Columns("samples", sum(runs.counts))
    return RunTable(
        uid=per_run.ids("uid", runs.uid),
        id=per_run.ids("id", runs.id),
        counts=per_run.array("counts", runs.counts, np.int32),
        status=per_run.states("status", runs.status),
        started=per_run.array("started", runs.started, float),
        environment=per_run.coded("environment", runs.environment, environment_key),
        details=per_run.coded("details", runs.details, details_key),
        parameters={
            name: per_run.coded(f"parameters.{name}", column, lambda value: value)
            for name, column in runs.parameters.items()
        },
        summaries={
            name: per_run.summaries(f"summaries.{name}", column) for name, column in runs.summaries.items()
        },
        sample_status=per_sample.states("status", samples.status),
        sample_round=per_sample.array("round", samples.round, np.int32),
        metrics={
            name: per_sample.array(f"metrics.{name}", values, float)
            for name, values in samples.metrics.items()
        },
    )


class _Columns:
    """Turns the lists of one part of a bundle into arrays, all of one length."""

    def __init__(self, part: str, length: int) -> None:
        self._part, self._length = part, length

    def _fault(self, name: str, fault: str) -> PerfxError:
        return PerfxError(f"`$.{self._part}.{name}` {fault}.")

    def _check_length(self, name: str, values: list[Any]) -> None:
        if len(values) != self._length:
            raise self._fault(name, f"has {len(values):,} entries for {self._length:,} {self._part}")

    def array(self, name: str, values: list[Any], kind: type) -> Any:
        self._check_length(name, values)
        return np.array(values, kind)

    def ids(self, name: str, texts: list[str]) -> Ids:
        self._check_length(name, texts)
        if not re.fullmatch("[0-9a-f]*", "".join(texts)):
            row = next(row for row, text in enumerate(texts) if not re.fullmatch(UID_PATTERN, text))
            raise self._fault(f"{name}[{row}]", f"is {texts[row]!r}, not 16 lower-case hex digits")
        ids = ids_from_text(texts)
        if not ids.all():
            raise self._fault(f"{name}[{ids.argmin()}]", "is all zeros")
        return ids

    def coded(self, name: str, column: Codes[_T], convert: Callable[[_T], Value]) -> Coded:
        codes = self.array(f"{name}.codes", column.codes, np.int32)
        if len(codes) and codes.max() >= len(column.levels):
            raise self._fault(f"{name}.codes[{codes.argmax()}]", "points past the last level")
        return Coded.from_codes(codes, map(convert, column.levels)).pruned()

    def states(self, name: str, column: Codes[Status]) -> Ints:
        states = self.coded(name, column, lambda status: _final(STATUSES.index(status)))
        return np.array(states.levels, np.uint8)[states.codes]

    def summaries(self, name: str, column: list[Summary]) -> Any:
        for row, summary in enumerate(column):
            if summary.n is not None and not 0 <= summary.n <= 2**53:
                raise self._fault(f"{name}[{row}].n", "is no count of samples")
        rows = self.array(name, list(map(msgspec.structs.astuple, column)), float)
        return rows.reshape(-1, len(SUMMARY_FIELDS))
