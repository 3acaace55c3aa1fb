"""Bundles: an experiment as one versioned JSON file. docs/bundles.md describes the format."""

import re
from collections.abc import Callable
from typing import Any, Final, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from perfx.core import format_1
from perfx.core.columns import Coded, Floats, Ids, Ints, Value, coded, values_of
from perfx.core.dataset import Dataset
from perfx.core.errors import PerfxError
from perfx.core.recipe import File, PackedRecipe, Recipe
from perfx.core.records import STATUSES, Status, Summary
from perfx.core.run_table import (
    NO_ID,
    SUMMARY_FIELDS,
    RunTable,
    details_key,
    details_of,
    environment_key,
    environment_of,
)
from perfx.core.uid import UID_PATTERN, ids_from_text
from perfx.readers.bundle_schema import Bundle, Bundle1, Codes, ListedFile, ListedRecipe, Runs, Samples
from perfx.readers.consistency import check_dataset
from perfx.readers.source import Imported, Options, Source

_T = TypeVar("_T")
_VERSION: Final = 2


class _Head(msgspec.Struct):
    version: Any = None


def encode_bundle(dataset: Dataset) -> bytes:
    """The same dataset always gives the same bytes. NaN is written as null."""
    given = dict(dataset.recipes)
    if dataset.recipe:
        given[dataset.recipe.key] = dataset.recipe
    recipes = {key: _as_read_back(packed) for key, packed in given.items()}
    versions = tuple(
        replace(version, recipe=recipes[version.recipe].key) if version.recipe else version
        for version in dataset.experiment.versions
    )
    files = {file.digest: file.content for packed in recipes.values() for file in packed.files.values()}
    bundle = Bundle(
        format="perfx-bundle",
        version=_VERSION,
        experiment=replace(dataset.experiment, versions=versions),
        recipe=recipes[dataset.recipe.key].key if dataset.recipe else None,
        recipes=_sorted({packed.key: _listed(packed) for packed in recipes.values()}),
        inputs=msgspec.to_builtins(dataset.inputs, order="sorted"),
        runs=_run_columns(dataset.runs),
        samples=_sample_columns(dataset.runs),
        files=_sorted(files | dataset.attachments),
    )
    return msgspec.json.encode(bundle) + b"\n"


def _as_read_back(packed: PackedRecipe) -> PackedRecipe:
    """A key depends on spelling, and a reader will see a timeout of 60 as 60.0."""
    recipe = msgspec.json.decode(msgspec.json.encode(packed.recipe), type=Recipe)
    return PackedRecipe(recipe, packed.files)


def _listed(packed: PackedRecipe) -> ListedRecipe:
    return ListedRecipe(
        packed.recipe, {path: ListedFile(*file) for path, file in sorted(packed.listing.items())}
    )


def _sorted(entries: dict[str, _T]) -> dict[str, _T]:
    return {key: entries[key] for key in sorted(entries)}


def _run_columns(runs: RunTable) -> Runs:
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
    if runs.version.where(bool).any():
        columns.version = _codes(runs.version, str)
    if runs.fingerprint.any():
        columns.fingerprint = _codes(
            coded(runs.fingerprint), lambda text: None if text == NO_ID else str(text)
        )
    if runs.excluded.any():
        columns.excluded = runs.excluded.tolist()
    if runs.disturbed.any():
        columns.disturbed = runs.disturbed.tolist()
    return columns


def _sample_columns(runs: RunTable) -> Samples:
    return Samples(
        status=_status_codes(runs.sample_status),
        round=runs.sample_round.tolist(),
        metrics={name: values.tolist() for name, values in runs.metrics.items()},
        execution=runs.sample_execution.tolist() if runs.sample_execution.any() else None,
    )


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
    bundle = _decoded(source)
    try:
        runs = _run_table(bundle.runs, bundle.samples)
        if isinstance(bundle, Bundle1):
            dataset = format_1.converted(Dataset(bundle.experiment, runs, bundle.recipe))
        else:
            dataset = _dataset(bundle, runs)
        check_dataset(dataset)
    except PerfxError as error:
        raise source.error(f"not a valid bundle. {error}") from None
    return Imported("bundle", dataset)


def _decoded(source: Source) -> Bundle | Bundle1:
    try:
        return source.json(Bundle)
    except PerfxError:
        version = source.json(_Head).version
        if version == 1:
            return source.json(Bundle1)
        if isinstance(version, int) and version > _VERSION:
            problem = f"the bundle has version {version}; this perfx reads up to {_VERSION}. Upgrade it."
            raise source.error(problem) from None
        raise


def _dataset(bundle: Bundle, runs: RunTable) -> Dataset:
    """Nothing is taken on trust from a digest, since the store shares contents between experiments."""
    files = {digest: File(content) for digest, content in bundle.files.items()}
    for digest, file in files.items():
        if file.digest != digest:
            raise PerfxError(f"`$.files` holds a content under {digest!r}, which is not its SHA-256.")
    programs = {digest: File(file.content, executable=True) for digest, file in files.items()}
    recipes = {key: _packed(key, listed, files, programs) for key, listed in bundle.recipes.items()}
    if bundle.recipe is not None and bundle.recipe not in recipes:
        raise PerfxError(f"`$.recipe` is {bundle.recipe!r}, which `$.recipes` lacks.")
    of_versions = {version.recipe for version in bundle.experiment.versions}
    return Dataset(
        bundle.experiment,
        runs,
        recipes.get(bundle.recipe or ""),
        {key: packed for key, packed in recipes.items() if key in of_versions},
        bundle.inputs,
        {digest: files[digest].content for digest in runs.attachments() & files.keys()},
    )


def _packed(
    key: str, listed: ListedRecipe, files: dict[str, File], programs: dict[str, File]
) -> PackedRecipe:
    """`files` and `programs` hold every content by digest, the latter as an executable file."""
    own = {}
    for path, entry in listed.files.items():
        if entry.digest not in files:
            raise PerfxError(f"`$.files` lacks the content of {path!r}, a file of the recipe {key[:12]!r}.")
        own[path] = programs[entry.digest] if entry.executable else files[entry.digest]
    try:
        packed = PackedRecipe(listed.recipe, own)
    except ValueError as error:
        raise PerfxError(f"In the recipe {key[:12]!r}, {error}.") from None
    if packed.key != key:
        raise PerfxError(f"The recipe {key[:12]!r} does not match its digest, so it was edited or damaged.")
    return packed


def _run_table(runs: Runs, samples: Samples) -> RunTable:
    per_run, per_sample = _Columns("runs", len(runs.uid)), _Columns("samples", sum(runs.counts))
    optional: dict[str, Any] = {}
    if runs.version is not None:
        optional["version"] = per_run.coded("version", runs.version, str)
    if runs.fingerprint is not None:
        optional["fingerprint"] = per_run.fingerprints("fingerprint", runs.fingerprint)
    if runs.excluded is not None:
        optional["excluded"] = per_run.array("excluded", runs.excluded, bool)
    if runs.disturbed is not None:
        optional["disturbed"] = per_run.array("disturbed", runs.disturbed, bool)
    if samples.execution is not None:
        optional["sample_execution"] = per_sample.array("execution", samples.execution, np.int32)
    return RunTable(
        **optional,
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

    def fingerprints(self, name: str, column: Codes[str | None]) -> Ids:
        texts = self.coded(name, column, lambda text: text or NO_ID)
        for text in map(str, texts.levels):
            if not re.fullmatch(UID_PATTERN, text):
                raise self._fault(name, f"holds {text!r}, which is not 16 lower-case hex digits")
        return ids_from_text(list(map(str, texts.levels)))[texts.codes]

    def states(self, name: str, column: Codes[Status]) -> Ints:
        states = self.coded(name, column, lambda status: _final(STATUSES.index(status)))
        return np.array(states.levels, np.uint8)[states.codes]

    def summaries(self, name: str, column: list[Summary]) -> Any:
        for row, summary in enumerate(column):
            if summary.n is not None and not 0 <= summary.n <= 2**53:
                raise self._fault(f"{name}[{row}].n", "is no count of samples")
        rows = self.array(name, list(map(msgspec.structs.astuple, column)), float)
        return rows.reshape(-1, len(SUMMARY_FIELDS))
