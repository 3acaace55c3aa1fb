"""Finished runs as chunks of raw little-endian arrays.

A chunk is never changed. An amendment stands in for one of its fields, so that marking a run writes little.
"""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from perfx.core.columns import Coded, Ints, Value, offsets_of, spans
from perfx.core.records import STATUSES, Details
from perfx.core.run_table import RUN_ARRAYS, SAMPLE_ARRAYS, RunTable, details_key, environment_of

# Far below SQLite's limit of 1 GB a value, and few enough chunks that reading joins little.
_CHUNK_BYTES = 32 * 2**20
_NAMED_PARTS = ("parameters", "metrics", "summaries")
AmendedField = Literal["excluded", "details"]


class Chunk(NamedTuple):
    """UIDs and details stand apart, so that finding a point reads little and a table reads no details."""

    uids: bytes
    header: bytes
    arrays: bytes
    details: bytes


class Sliceable(Protocol):
    """Bytes, or a blob of SQLite's, which reads from the file only the bytes of each slice."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> Any: ...


class _Array(msgspec.Struct, array_like=True):
    part: str
    name: str
    dtype: str
    shape: tuple[int, ...]
    start: int
    stored: int
    """How many values are stored: 1 where all are equal."""
    levels: list[Value] | None


def encode(runs: RunTable) -> Iterator[Chunk]:
    # These are about the bytes that each run takes: some for each sample, and some for itself.
    sizes = runs.counts.astype(np.int64) * (5 + 8 * len(runs.metrics)) + 32 + 2 * len(runs.parameters)
    edges = np.flatnonzero(np.diff(np.cumsum(sizes) // _CHUNK_BYTES)) + 1
    for start, stop in pairwise([0, *edges.tolist(), len(runs)]):
        if stop > start:
            yield _encode_one(runs if stop - start == len(runs) else runs.take(np.arange(start, stop)))


def _encode_one(runs: RunTable) -> Chunk:
    columns: list[tuple[str, str, NDArray[Any] | Coded]] = [
        *(("", name, getattr(runs, name)) for name in RUN_ARRAYS + SAMPLE_ARRAYS if name != "uid"),
        ("", "environment", runs.environment),
        ("", "version", runs.version),
        ("", "details", Coded(runs.details.codes, [])),
        *((part, name, column) for part in _NAMED_PARTS for name, column in getattr(runs, part).items()),
    ]
    header, data = [], bytearray()
    for part, name, column in columns:
        entry, content = _encoded(part, name, column, len(data))
        header.append(entry)
        data += content + bytes(-len(content) % 8)
    details = zlib.compress(msgspec.json.encode(runs.details.levels), 1)
    return Chunk(runs.uid.astype("<u8").tobytes(), msgspec.json.encode(header), bytes(data), details)


def encode_amendment(field: AmendedField, column: NDArray[Any] | Coded) -> bytes:
    """The column has a value for each of the chunk's runs."""
    return zlib.compress(msgspec.msgpack.encode(_encoded("", field, column, 0)), 1)


def _encoded(part: str, name: str, column: NDArray[Any] | Coded, start: int) -> tuple[_Array, bytes]:
    array, levels = (column.codes, column.levels) if isinstance(column, Coded) else (column, None)
    flat = _compact(array)
    return _Array(part, name, flat.dtype.str, array.shape, start, len(flat), levels), flat.tobytes()


def _compact(array: NDArray[Any]) -> NDArray[Any]:
    flat = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
    bits = flat.view(f"u{flat.itemsize}")
    if len(flat) and (bits == bits[0]).all():
        return flat[:1]
    return flat.astype("i1") if flat.dtype.kind == "i" and (bits < 128).all() else flat


class _Wanted(NamedTuple):
    """How many rows a column must have, and which of them to read. None means all."""

    length: int
    rows: Ints | None


class Reader:
    """Reads of a stored chunk only what is asked for. Where its parts disagree, it raises `ValueError`."""

    def __init__(self, part: Callable[[str], Sliceable], amendments: Mapping[str, bytes]) -> None:
        """`part` gives each part of a `Chunk` by its name. The amendments are by field."""
        self._part, self._amendments = part, amendments

    def __len__(self) -> int:
        return len(self._part("uids")) // 8

    def runs(self, rows: Ints | None = None, *, details: bool) -> RunTable:
        """The runs at these positions, or all. Their details are empty unless asked for."""
        per_run, per_sample = _Wanted(len(self), rows), self._samples_of(rows)
        fields: dict[str, Any] = {part: {} for part in _NAMED_PARTS}
        for part, name in [("", "uid"), *self._entries]:
            wanted = per_sample if part == "metrics" or (not part and name in SAMPLE_ARRAYS) else per_run
            if part:
                fields[part][name] = self._column(part, name, wanted)
            elif name != "details":
                fields[name] = self._column(part, name, wanted)
        fields["counts"] = fields["counts"].astype(np.int32)
        if details:
            fields["details"] = self.field("details", rows)
        else:
            fields["details"] = Coded.constant(details_key(Details()), len(fields["id"]))
        runs = RunTable(**fields)
        _check_codes(runs.status, len(STATUSES))
        _check_codes(runs.sample_status, len(STATUSES))
        for environment in runs.environment.levels:
            environment_of(environment)
        return runs

    def field(self, name: str, rows: Ints | None = None) -> Any:
        """A field of the `RunTable` that has a value for each run."""
        return self._column("", name, _Wanted(len(self), rows))

    def parameter(self, name: str) -> Any:
        """What `RunTable.parameter` gives."""
        if ("parameters", name) not in self._entries:
            return Coded.constant(None, len(self))
        return self._column("parameters", name, _Wanted(len(self), None))

    def parameter_values(self) -> dict[str, list[Value]]:
        return {name: e.levels or [] for (part, name), e in self._entries.items() if part == "parameters"}

    def distinct_details(self) -> list[Value]:
        if "details" in self._amendments:
            return self._stored("", "details")[0].levels or []
        return msgspec.json.decode(zlib.decompress(self._part("details")[:]), type=list[Value])

    def _samples_of(self, rows: Ints | None) -> _Wanted:
        counts, length = self.field("counts"), self._entries["", "sample_status"].shape[0]
        if counts.sum() != length:
            raise ValueError("the runs' counts do not add up to their samples")
        return _Wanted(length, None if rows is None else spans(offsets_of(counts)[rows], counts[rows]))

    @cached_property
    def _entries(self) -> dict[tuple[str, str], _Array]:
        entries = msgspec.json.decode(self._part("header")[:], type=list[_Array])
        return {(entry.part, entry.name): entry for entry in entries}

    def _stored(self, part: str, name: str) -> tuple[_Array, Sliceable]:
        """How a column is stored, and the bytes that hold it."""
        if not part and name in self._amendments:
            return msgspec.msgpack.decode(zlib.decompress(self._amendments[name]), type=tuple[_Array, bytes])
        if (part, name) == ("", "uid"):
            return _Array(part, name, "<u8", (len(self),), 0, len(self), None), self._part("uids")
        entry = self._entries[part, name]
        if (part, name) == ("", "details"):
            entry = msgspec.structs.replace(entry, levels=self.distinct_details())
        return entry, self._part("arrays")

    def _column(self, part: str, name: str, wanted: _Wanted) -> Any:
        entry, content = self._stored(part, name)
        if entry.shape[0] != wanted.length or entry.stored not in (1, math.prod(entry.shape)):
            raise ValueError("the arrays differ in length")
        array = _read(entry, content, wanted.rows)
        if entry.levels is None:
            return array
        _check_codes(array, len(entry.levels))
        column = Coded(array, entry.levels)
        return column if wanted.rows is None else column.pruned()


def _read(entry: _Array, content: Sliceable, rows: Ints | None) -> NDArray[Any]:
    """Only the bytes from the first of the rows to the last are read."""

    def values(first: int, count: int) -> NDArray[Any]:
        size = np.dtype(entry.dtype).itemsize
        start = entry.start + first * size
        return np.frombuffer(content[start : start + count * size], entry.dtype, count)

    if entry.stored == 1:
        array = np.broadcast_to(values(0, 1)[0], entry.shape)
        return array if rows is None else array[rows]
    if rows is None:
        return values(0, entry.stored).reshape(entry.shape)
    first, stop = (int(rows.min()), int(rows.max()) + 1) if len(rows) else (0, 0)
    width = math.prod(entry.shape[1:])
    span = values(first * width, (stop - first) * width).reshape(stop - first, *entry.shape[1:])
    return span[rows - first]


def _check_codes(codes: NDArray[Any], limit: int) -> None:
    stored = codes[:1] if codes.strides == (0,) else codes
    if int(stored.max(initial=0)) >= limit:
        raise ValueError("a code stands for no value")
