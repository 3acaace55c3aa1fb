"""From a path to the sources that it holds. Archives are read in memory: nothing is written to disk."""

import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from perfx.core.errors import PerfxError
from perfx.core.input_files import open_input
from perfx.core.units import format_quantity
from perfx.readers.folders import result_folders
from perfx.readers.source import MOST_BYTES, MOST_FILES, Progress, Source

MOST_PACKINGS = 4
"""A .tar.gz is two, and a .json.xz inside it a third."""

_COMPRESSORS = {rb"\x1f\x8b": "gzip", rb"\xfd7zXZ\0": "lzma", rb"BZh\d1AY&SY": "bz2"}
_Files = Mapping[str, Callable[[], bytes]]


class _UnreadableError(PerfxError):
    """A file cannot be opened or unpacked. Unlike a limit, that says nothing about the files beside it."""


class Unpacker:
    """Reads one path. All that it unpacks counts towards one limit, however it is spread over files."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._unpacked = 0
        self.problems: list[str] = []
        """Why files in the folder or archive were passed over."""

    def sources(self, path: str) -> list[Source]:
        if path == "-":
            return list(self._unpack("stdin", self.drain("stdin", sys.stdin.buffer), 0))
        if os.path.isdir(path):
            name = path.rstrip("/") if Path(path).name not in ("", "..") else str(Path(path).resolve())
            return list(self._folder(name, self._walk(Path(path)), 0))
        return list(self._unpack(path, self._read(Path(path)), 0))

    def drain(self, name: str, stream: IO[bytes] | io.BufferedIOBase, total: int = 0) -> bytes:
        self._check_size(name, total)
        content = io.BytesIO()
        while piece := stream.read(2**22):
            content.write(piece)
            self._check_size(name, content.tell())
            self._progress(f"Reading {name}", content.tell(), total)
        self._unpacked += content.tell()
        return content.getvalue()

    def _check_size(self, name: str, more: int) -> None:
        if self._unpacked + more > MOST_BYTES:
            limit = format_quantity(MOST_BYTES, "B")
            raise PerfxError(f"{name}: an import may take {limit} unpacked, and this takes more. Split it.")

    def _read(self, path: Path) -> bytes:
        try:
            with open_input(path) as file:
                return self.drain(str(path), file, os.fstat(file.fileno()).st_size)
        except OSError as error:
            raise _UnreadableError(f"Cannot read {path}: {error.strerror}.") from error

    def _walk(self, folder: Path) -> _Files:
        files: dict[str, Callable[[], bytes]] = {}
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name == ".cm" or not name.startswith(".")]
            for path in filter(Path.is_file, map(Path(parent).joinpath, names)):
                files[path.relative_to(folder).as_posix()] = partial(self._read, path)
            _check_count(str(folder), len(files))
        return files

    def _unpack(self, name: str, data: bytes, packings: int) -> Iterator[Source]:
        compressor = next((module for magic, module in _COMPRESSORS.items() if re.match(magic, data)), None)
        is_zip, is_tar = data.startswith((b"PK\3\4", b"PK\5\6")), data[257:262] == b"ustar"
        if not (compressor or is_zip or is_tar):
            yield Source(name, data)
            return
        if packings == MOST_PACKINGS:
            raise PerfxError(f"{name} is packed more than {MOST_PACKINGS} times over. Unpack it first.")
        import lzma
        import tarfile
        import zipfile

        self._unpacked -= len(data)
        damaged = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)
        try:
            if compressor:
                data = self.drain(name, import_module(compressor).open(io.BytesIO(data)))
            else:
                files = self._zip(name, data) if is_zip else self._tar(name, data)
        except (*damaged, tarfile.TarError, zipfile.BadZipFile) as error:
            raise _UnreadableError(f"Cannot unpack {name}: {error}.") from error
        if compressor:
            yield from self._unpack(name, data, packings + 1)
        elif files is None:
            yield Source(name, data)
        else:
            yield from self._folder(name, {_inside(name, path): files[path] for path in files}, packings + 1)

    def _zip(self, name: str, data: bytes) -> _Files | None:
        """Return the archive's files, or None for a workbook, which stays whole."""
        from zipfile import ZipFile

        archive = ZipFile(io.BytesIO(data))
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        _check_count(name, len(members))
        self._check_size(name, sum(member.file_size for member in members))
        if "[Content_Types].xml" in archive.namelist():
            return None
        return {m.filename: partial(bytes, self.drain(name, archive.open(m.filename))) for m in members}

    def _tar(self, name: str, data: bytes) -> _Files:
        from tarfile import TarFile

        archive, files = TarFile(fileobj=io.BytesIO(data)), {}
        for count, member in enumerate(archive, 1):
            _check_count(name, count)
            if member.isfile() and (content := archive.extractfile(member)):
                files[member.name] = partial(bytes, self.drain(name, content, member.size))
        return files

    def _folder(self, name: str, files: _Files, packings: int) -> Iterator[Source]:
        """Yield each folder that is one result as one source, and every other file by itself."""
        paths = [PurePosixPath(path) for path in sorted(files)]
        folders = result_folders([path for path in paths if ".cm" in path.parts or not _is_hidden(path)])
        results: dict[tuple[str, PurePosixPath], dict[str, Callable[[], Source]]] = {}

        def load(path: PurePosixPath) -> Source:
            return Source(f"{name}/{path}", files[str(path)]())

        for path in paths:
            if path in folders:
                format, folder = folders[path]
                members = results.setdefault((format, folder), {})
                members[str(path.relative_to(folder))] = partial(load, path)
            elif not _is_hidden(path):
                try:
                    yield from self._unpack(f"{name}/{path}", files[str(path)](), packings)
                except _UnreadableError as error:
                    self.problems.append(str(error))
        for (format, folder), members in results.items():
            yield Source(f"{name}/{folder}" if folder.name else name, members=members, folder_format=format)


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _check_count(name: str, count: int) -> None:
    if count > MOST_FILES:
        raise PerfxError(f"{name} holds more than {MOST_FILES:,} files. Import a part of it.")


def _inside(archive: str, member: str) -> str:
    path = PureWindowsPath(member)  # It knows both separators, and drives.
    if path.anchor or ".." in path.parts:
        raise PerfxError(f"{archive}: the path {member} leaves the archive's folder. Pack it again without.")
    return path.as_posix()
