"""What a format reads, how the user corrects it, and what it gives back."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec
import numpy as np

from perfx.core.dataset import Dataset
from perfx.core.dimension import Dimension, Direction, Role
from perfx.core.errors import PerfxError

MOST_BYTES = 2**30
"""The limit for one source, packed or unpacked. Ten times the SGEMM data set takes 150 MB."""
MOST_FILES = 200_000
MOST_COLUMNS = 10_000
MOST_SAMPLES = 100_000_000
MOST_NESTING = 64

ROWS = "rows"
"""The member of an OpenML description's source that holds its ARFF file, if it has one."""

_HEAD_BYTES = 2**16
_ENDINGS = re.compile(
    r"(\.(gz|xz|bz2|zip|tar|tgz|txz|jsonl?|ndjson|[ct]sv|txt|xlsx|arff|rsf|out|log))+$", re.I
)
_T = TypeVar("_T")

ColumnRole: TypeAlias = Literal[Role, "workload", "version", "ignore"]
"""What the user can say that a column is. A workload is a parameter that changes the job."""
Progress: TypeAlias = Callable[[str, int, int], None]
"""It is told what is going on, how much is done, and the total or 0. It may raise, to cancel."""


@dataclass(frozen=True)
class Source:
    """One unpacked file, or a folder that is one result."""

    name: str
    """The path as the user gave it, which messages show."""
    data: bytes = b""
    members: Mapping[str, Callable[[], "Source"]] = field(default_factory=dict)
    """A folder's files by relative path, each read when called."""
    folder_format: str = ""
    """The format that the names of a folder's files show it to be in."""

    @property
    def stem(self) -> str:
        """The default name of its experiment."""
        return _ENDINGS.sub("", PurePosixPath(self.name.replace("\\", "/")).name) or "results"

    @cached_property
    def head(self) -> str:
        """The start of the text, for recognising the format. Lines end in a bare newline."""
        return re.sub("\r\n?", "\n", self.data[:_HEAD_BYTES].decode("utf-8-sig", "replace"))

    def begins_with(self, text: str) -> bool:
        return self.head.lstrip().startswith(text)

    @property
    def is_json(self) -> bool:
        return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|[0-9.]+\s*,))', self.head))

    @cached_property
    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise self.error("this is not UTF-8 text. Save the file as UTF-8.", line) from None

    def lines(self) -> list[str]:
        return re.split("\r\n|\r|\n", self.text)

    def json(self, kind: type[_T]) -> _T:
        """Decode the content as `kind`, which may be any type that msgspec decodes."""
        return self.decode(self.data.removeprefix(BOM_UTF8), kind)

    def decode(self, data: bytes, kind: type[_T], line: int | None = None, *, strict: bool = True) -> _T:
        """Decode JSON from this source, such as one line. If not `strict`, "1.5" may stand for a number."""
        if _nesting(data) > MOST_NESTING:
            raise self.error(f"the JSON is nested more than {MOST_NESTING} levels deep.", line)
        try:
            return msgspec.json.decode(data, type=kind, strict=strict)
        except msgspec.ValidationError as error:
            raise self.error(f"{error}.", line) from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            found = data.count(b"\n", 0, int(byte[1]) if byte else len(data) - 1) + 1
            raise self.error(f"{str(error).partition(' (byte')[0]}.", line or found) from None

    def error(self, message: str, line: int | None = None) -> PerfxError:
        return PerfxError(f"{self.name}{f', line {line}' if line else ''}: {message}")

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Put the source's name before any error from code that does not know the source."""
        try:
            yield
        except PerfxError as error:
            raise self.error(str(error)) from None


_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def _nesting(data: bytes) -> int:
    """Return how deeply JSON is nested. For a short text, an upper bound will do."""
    if len(data) < 4096 and (opened := data.count(b"[") + data.count(b"{")) <= MOST_NESTING:
        return opened
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(data.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    steps: Any = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


@dataclass(frozen=True)
class Options:
    """The user's corrections. A column goes by the name that the import gave it, or by its heading."""

    roles: Mapping[str, ColumnRole] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit that the file's numbers are in, such as `ms`."""
    better: Mapping[str, Direction] = field(default_factory=dict)
    time: str = ""
    """The column that is the main time."""
    declared: Mapping[str, ColumnRole] = field(default_factory=dict)
    """The roles that a table's own header or description gives. `roles` override them."""

    @property
    def version_column(self) -> str:
        return next((column for column, role in self.roles.items() if role == "version"), "")


@dataclass(frozen=True)
class Imported:
    format: str
    """The format's name as people know it, such as `hyperfine` or `CSV`."""
    dataset: Dataset
    messages: tuple[str, ...] = ()
    """What the user must know: cells that were not read, units that are unknown."""
    readings: tuple[str, ...] = ()
    """How each inferred column was read, as in `time from 4 samples, Run1 to Run4, in ms`."""


def shown_role(dimension: Dimension) -> ColumnRole:
    """The role that an import would have to give a column for it to become this dimension."""
    return "workload" if dimension.is_workload else dimension.role
