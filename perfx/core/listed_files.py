"""The files that a recipe's `files` stands for."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import has_magic
from itertools import takewhile
from pathlib import Path

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.ignored import IgnoredFiles
from perfx.core.recipe import File
from perfx.core.text import printable

MOST_FILE_BYTES = 256 * 2**20


def listed_files(folder: Path, patterns: tuple[str, ...]) -> dict[str, File]:
    """A folder or a pattern leaves out hidden files, what git ignores, and links out of `folder`."""
    paths: dict[Path, None] = {}
    ignored = IgnoredFiles()
    for pattern in patterns:
        if (folder / pattern).exists():
            found = [_named(folder, pattern)]
        else:
            found = _matches(folder, pattern, ignored)
        for path in found:
            paths.update(dict.fromkeys(_files_in(path, path, folder, ignored)))
    if sum(path.stat().st_size for path in paths) > MOST_FILE_BYTES:
        raise PerfxError(
            f"In `files`: they may have {MOST_FILE_BYTES >> 20} MiB in all. "
            "Name a larger input by its absolute path in the command instead."
        )
    return {_name(path, folder): File(path.read_bytes(), bool(path.stat().st_mode & 0o100)) for path in paths}


def _named(folder: Path, name: str) -> Path:
    path = folder / name
    if _leads_out(path, folder):
        raise PerfxError(
            f"In `files`: {name} is a link that leads out of the recipe's folder, to {path.resolve()}. "
            "Copy it in, or name it by its absolute path in the command."
        )
    if not (path.is_file() or path.is_dir()):
        raise PerfxError(f"In `files`: {name} is a pipe or a device, not a file.")
    return path


def _matches(folder: Path, pattern: str, ignored: IgnoredFiles) -> list[Path]:
    matches = sorted(folder.glob(pattern))
    if not matches:
        hint = did_you_mean(pattern, (path.name for path in folder.iterdir()))
        raise PerfxError(f"In `files`: there is no {pattern} beside the recipe. {hint}")
    parts = Path(pattern).parts
    matches = [path for path in matches if _is_asked_for(path.relative_to(folder), parts)]
    if not matches:
        raise PerfxError(f"In `files`: {pattern} matches only hidden files. Write out their leading dot.")
    matches = [path for path in matches if not _leads_out(path, folder)]
    if not matches:
        raise PerfxError(
            f"In `files`: all that {pattern} matches lies outside the recipe's folder, through links."
        )
    named = folder.joinpath(*takewhile(lambda part: not has_magic(part), parts))
    matches = [path for path in matches if not ignored.covers(path, below=named)]
    if not matches:
        raise PerfxError(f"In `files`: git ignores all that {pattern} matches. Name each file instead.")
    return matches


def _is_asked_for(match: Path, pattern_parts: tuple[str, ...]) -> bool:
    """As in a shell, only a part of the pattern that starts with a dot matches a hidden name."""
    dotted = [part for part in pattern_parts if part.startswith(".")]
    hidden = [name for name in match.parts if name.startswith(".")]
    return len(hidden) == len(dotted) and all(map(fnmatchcase, hidden, dotted))


def _leads_out(path: Path, folder: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _files_in(path: Path, top: Path, folder: Path, ignored: IgnoredFiles) -> Iterator[Path]:
    """The file itself, or the files below `top` that are not hidden, ignored or outside `folder`."""
    if path.is_file():
        if not (path.is_symlink() and _leads_out(path, folder)):
            yield path
    elif path.is_dir() and (path == top or not path.is_symlink()):
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and not ignored.covers(child, below=top):
                yield from _files_in(child, top, folder, ignored)


def _name(path: Path, folder: Path) -> str:
    name = path.relative_to(folder).as_posix()
    try:
        name.encode()
    except UnicodeEncodeError as error:
        raise PerfxError(f"In `files`: the name {printable(name)} is not UTF-8. Rename the file.") from error
    return name
