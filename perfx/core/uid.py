"""Point UIDs and run ids: 64 bits in arrays, 16 hex digits everywhere else."""

import json
import os
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import TypeVar, cast

import numpy as np

from perfx.core.columns import Coded, Floats, Ids, Ints, Mask, Value, canonical, combine

UID_PATTERN = "[0-9a-f]{16}"
_ROWS_AT_ONCE = 2**18
_MOST_JOINED_LEVELS = 4096
_Numbers = TypeVar("_Numbers", bound=Ints | Floats)


def _pair(name: str, value: Value) -> bytes:
    """Names and values are JSON, so no text can pass for another pair. Unknown values are left out."""
    return b"" if value is None else f"\n{json.dumps(name)}={json.dumps(canonical(value))}".encode()


def point_uid(first_name: str, parameters: Mapping[str, Value]) -> str:
    pairs = (_pair(name, parameters[name]) for name in sorted(parameters))
    return sha256(json.dumps(first_name).encode() + b"".join(pairs)).hexdigest()[:16]


def point_uids(first_name: str, parameters: Mapping[str, Coded], length: int) -> Ids:
    """`point_uid` of every row. Where points repeat, as in a history, each is hashed once."""
    points = combine(list(parameters.values()), length)
    if 2 * count_distinct(points) > length:
        return _hashed_rows(first_name, parameters, length)
    _, firsts, place = np.unique(points, return_index=True, return_inverse=True)
    once = {name: column[firsts] for name, column in parameters.items()}
    return _hashed_rows(first_name, once, len(firsts))[place]


def _hashed_rows(first_name: str, parameters: Mapping[str, Coded], length: int) -> Ids:
    """Each pair is rendered once per distinct value."""
    parts: list[tuple[Ints, list[bytes]]] = [(np.zeros(length, np.uint8), [json.dumps(first_name).encode()])]
    for name in sorted(parameters):
        codes, texts = parameters[name].codes, [_pair(name, level) for level in parameters[name].levels]
        last_codes, last_texts = parts[-1]
        if len(last_texts) * len(texts) <= _MOST_JOINED_LEVELS:
            joined = combine([Coded(last_codes, [*range(len(last_texts))]), parameters[name]], length)
            parts[-1] = (joined, [left + right for left in last_texts for right in texts])
        else:
            parts.append((codes, texts))
    tables = [(codes, np.array(texts, object)) for codes, texts in parts]
    uids = np.empty(length, np.uint64)
    for start in range(0, length, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        lines = map(b"".join, zip(*(texts[codes[rows]].tolist() for codes, texts in tables), strict=True))
        uids[rows] = np.frombuffer(b"".join([sha256(line).digest() for line in lines]), ">u8")[::4]
    return uids


def new_id() -> str:
    return os.urandom(8).hex()


def ids_from_text(texts: Sequence[str]) -> Ids:
    return np.frombuffer(bytes.fromhex("".join(texts)), ">u8").astype(np.uint64)


def id_text(number: int | np.uint64) -> str:
    return f"{int(number):016x}"


def starts_with(ids: Ids, prefix: str) -> Mask:
    """Which ids start with these hex digits."""
    if not 0 < len(prefix) <= 16 or prefix.lower().strip("0123456789abcdef"):
        return np.zeros(len(ids), bool)
    found: Mask = ids >> np.uint64(64 - 4 * len(prefix)) == np.uint64(int(prefix, 16))
    return found


def distinct(numbers: _Numbers) -> _Numbers:
    """What `np.unique` gives. That hashes them, which is many times slower where few are alike."""
    ordered = np.sort(numbers)
    firsts = np.ones(len(ordered), bool)
    firsts[1:] = ordered[1:] != ordered[:-1]
    return cast(_Numbers, ordered[firsts])


def count_distinct(numbers: Ints) -> int:
    return len(distinct(numbers))
