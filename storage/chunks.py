"""Finished runs as chunks of raw little-endian arrays."""

import zlib
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from perfx.core.columns import Coded, Value
from perfx.core.records import STATUSES, Details
from perfx.core.run_table import (
    RUN_ARRAYS,
    SAMPLE_ARRAYS,
    RunTable,
    details_key,
    environment_of,
)

# Far below SQLite's limit of 1 GB a value, and few enough chunks that reading joins little.
_CHUNK_BYTES = 32 * 2**20


class Chunk(NamedTuple):
    """UIDs and details stand apart, so that finding a point reads little and a table reads no details."""

    uids: bytes
    header: bytes
    arrays: bytes
    details: bytes | None = None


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
            yield encode_one(runs if stop - start == len(runs) else runs.take(np.arange(start, stop)))


def encode_one(runs: RunTable) -> Chunk:
    columns: list[tuple[str, str, NDArray[Any] | Coded]] = [
        *(("", name, getattr(runs, name)) for name in RUN_ARRAYS + SAMPLE_ARRAYS if name != "uid"),
        ("", "environment", runs.environment),
        ("", "version", runs.version),
        ("", "details", Coded(runs.details.codes, [])),
        *(
            (part, name, column)
            for part in ("parameters", "metrics", "summaries")
            for name, column in getattr(runs, part).items()
        ),
    ]
    header, data = [], bytearray()
    for part, name, column in columns:
        array, levels = (column.codes, column.levels) if isinstance(column, Coded) else (column, None)
        flat = _compact(array)
        header.append(_Array(part, name, flat.dtype.str, array.shape, len(data), len(flat), levels))
        data += flat.tobytes() + bytes(-flat.nbytes % 8)
    details = zlib.compress(msgspec.json.encode(runs.details.levels), 1)
    return Chunk(runs.uid.astype("<u8").tobytes(), msgspec.json.encode(header), bytes(data), details)


def _compact(array: NDArray[Any]) -> NDArray[Any]:
    flat = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
    bits = flat.view(f"u{flat.itemsize}")
    if len(flat) and (bits == bits[0]).all():
        return flat[:1]
    return flat.astype("i1") if flat.dtype.kind == "i" and (bits < 128).all() else flat


def decode(chunk: Chunk) -> RunTable:
    """A chunk whose details were not read has empty ones. One whose parts disagree raises `ValueError`."""
    parts: dict[str, dict[str, Any]] = {"": {}, "parameters": {}, "metrics": {}, "summaries": {}}
    for entry in msgspec.json.decode(chunk.header, type=list[_Array]):
        parts[entry.part][entry.name] = _column(entry, chunk.arrays, entry.start)
    fields: dict[str, Any] = parts.pop("")
    fields.update(parts)
    fields["counts"] = fields["counts"].astype(np.int32)
    if chunk.details is not None:
        fields["details"] = Coded(fields["details"].codes, distinct_details(chunk.details))
    else:
        fields["details"] = Coded.constant(details_key(Details()), len(fields["id"]))
    runs = RunTable(uid=np.frombuffer(chunk.uids, "<u8"), **fields)
    _check_parts_agree(runs)
    return runs


def field(name: str, header: bytes, read_arrays: Callable[[int, int], bytes]) -> Any:
    """One field of a chunk's `RunTable`. `read_arrays` is given a start and a number of bytes."""
    entries = msgspec.json.decode(header, type=list[_Array])
    [entry] = [entry for entry in entries if (entry.part, entry.name) == ("", name)]
    column = _column(entry, read_arrays(entry.start, entry.stored * np.dtype(entry.dtype).itemsize), 0)
    if isinstance(column, Coded):
        _check_codes(column.codes, len(column.levels))
    return column


def _column(entry: _Array, content: bytes, start: int) -> NDArray[Any] | Coded:
    flat = np.frombuffer(content, entry.dtype, entry.stored, start)
    array = np.broadcast_to(flat[0], entry.shape) if entry.stored == 1 else flat.reshape(entry.shape)
    return array if entry.levels is None else Coded(array, entry.levels)


def _check_codes(codes: NDArray[Any], limit: int) -> None:
    stored = codes[:1] if codes.strides == (0,) else codes
    if int(stored.max(initial=0)) >= limit:
        raise ValueError("a code stands for no value")


def _check_parts_agree(runs: RunTable) -> None:
    coded = [runs.environment, runs.version, runs.details, *runs.parameters.values()]
    per_run = [*(getattr(runs, name) for name in RUN_ARRAYS), *runs.summaries.values()]
    per_run += [column.codes for column in coded]
    per_sample = [*(getattr(runs, name) for name in SAMPLE_ARRAYS), *runs.metrics.values()]
    if set(map(len, per_run)) != {len(runs)} or set(map(len, per_sample)) != {int(runs.counts.sum())}:
        raise ValueError("the arrays differ in length")
    limits = [(column.codes, len(column.levels)) for column in coded]
    for codes, limit in (*limits, (runs.status, len(STATUSES)), (runs.sample_status, len(STATUSES))):
        _check_codes(codes, limit)
    for environment in runs.environment.levels:
        environment_of(environment)


def parameter_values(header: bytes) -> dict[str, list[Value]]:
    entries = msgspec.json.decode(header, type=list[_Array])
    return {entry.name: entry.levels or [] for entry in entries if entry.part == "parameters"}


def distinct_details(details: bytes) -> list[Value]:
    return msgspec.json.decode(zlib.decompress(details), type=list[Value])
