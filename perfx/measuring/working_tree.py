"""A repository's working tree as the files of a recipe, and which files are inputs and which are programs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from perfx.core.columns import Value
from perfx.core.commands import render, values_for, variables
from perfx.core.errors import PerfxError
from perfx.core.files import belongs_to_store
from perfx.core.git import GitError, git, top_folder
from perfx.core.listed_files import MOST_FILE_BYTES
from perfx.core.recipe import File, Layout, PackedRecipe, Recipe, check_path
from perfx.core.template import fill_text
from perfx.measuring.git_files import working_paths
from perfx.runners.agent.outside import names_in

SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".cu", ".cl", ".f", ".f90", ".s"}
SOURCE_SUFFIXES |= {".go", ".java", ".rs", ".zig"}
SCRIPT_SUFFIXES = {".jl", ".js", ".lua", ".pl", ".py", ".r", ".rb", ".sh"}
_PRODUCT_SUFFIXES = {".o", ".a", ".so", ".dylib", ".jar", ".class", ".pyc", ".wasm", ".gch", ".d"}
_MACHINE_CODE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
# A folder with one of these was configured for the checkout, and a build there would read the checkout.
_BUILD_FOLDER_MARKS = ("CMakeCache.txt", "build.ninja", "CACHEDIR.TAG")


class Named(NamedTuple):
    """The words of a recipe's points that could be paths."""

    by_build: frozenset[str] = frozenset()
    by_others: frozenset[str] = frozenset()

    @classmethod
    def of(cls, recipe: Recipe, points: Iterable[Mapping[str, Value]]) -> "Named":
        building: set[str] = set()
        running: set[str] = set()
        for point in points:
            for step, command in render(recipe, point).items():
                (building if step == "build" else running).update(command.words)
            running.update(variables(recipe, point).values())
            running.add(fill_text(recipe.input, values_for(recipe, point)))
        return cls(frozenset(names_in(building)), frozenset(names_in(running)))


def paths_from_top(names: Iterable[str], subfolder: str) -> set[str]:
    """The relative names, which start from the subfolder, as paths below the top."""
    paths = {os.path.normpath(os.path.join(subfolder, name)) for name in names}
    return {path for path in paths if can_travel(path) and path not in (".", subfolder)}


def is_among(path: str, paths: set[str]) -> bool:
    """Whether the path is one of these, or lies in a folder that is."""
    return path in paths or any(str(folder) in paths for folder in PurePosixPath(path).parents)


def can_travel(path: str) -> bool:
    """Whether a recipe's file may have this name."""
    try:
        check_path(path)
        path.encode()
    except ValueError:
        return False
    return True


def subfolder_of(folder: Path, top: Path) -> str:
    relative = os.path.relpath(folder.resolve(), top.resolve())
    return "" if relative == "." else relative


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def link_target(top: Path, path: str, target: str) -> str:
    """A link that leads out of the repository gets an absolute target, since the tree is built elsewhere."""
    if os.path.normpath(os.path.join(os.path.dirname(path), target)).startswith(".."):
        return os.path.normpath(top / os.path.dirname(path) / target)
    return target


def check_size(sizes: Mapping[str, int], where: str) -> None:
    if sum(sizes.values()) > MOST_FILE_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise PerfxError(
            f"{where} has more than {MOST_FILE_BYTES >> 20} MiB; the largest file is {largest}. Write a "
            "recipe whose `files` are what the build needs, and name large inputs by their absolute paths."
        )


def packed_working_tree(recipe: Recipe, folder: Path, named: Named) -> PackedRecipe:
    """The repository that holds the folder, to be built and run in that folder.

    That is its tracked files as they are now, the untracked ones that git does not ignore, and ignored
    inputs that a command names. What an earlier build left is not taken, since it is of unknown source.
    """
    top = top_folder(folder)
    subfolder, paths = subfolder_of(folder, top), working_paths(top)
    built, used = paths_from_top(named.by_build, subfolder), paths_from_top(named.by_others, subfolder)
    build_folders = _build_folders(paths.tracked, paths.untracked)
    try:
        untracked = [
            path
            for path in paths.untracked
            if not (is_among(path, build_folders) or _is_product(top / path))
            and (is_among(path, built | used) or not any(part[0] == "." for part in path.split("/")))
        ]
        untracked += sorted(_inputs_among(top, used - built) - {*paths.tracked, *untracked})
        untracked = [path for path in untracked if can_travel(path) and not belongs_to_store(top / path)]
        taken = sorted({*filter(can_travel, paths.tracked), *untracked})
        links = {p: link_target(top, p, os.readlink(top / p)) for p in taken if (top / p).is_symlink()}
        statuses = {path: (top / path).stat() for path in taken if path not in links}
        check_size({path: status.st_size for path, status in statuses.items()}, f"The working tree {top}")
        files = {p: File((top / p).read_bytes(), bool(s.st_mode & 0o100)) for p, s in statuses.items()}
    except OSError as error:
        raise PerfxError(f"Cannot read {error.filename}: {error.strerror}.") from error
    layout = Layout(subfolder, links, tuple(sorted(untracked)))
    return PackedRecipe(replace(recipe, repository=True, directory="", layout=layout), files)


def has_tracked_files(folder: Path) -> bool:
    try:
        return bool(git(folder, "ls-files", "--", "."))
    except GitError:
        return False


def packed_folder(recipe: Recipe, folder: Path, inputs: Iterable[str]) -> PackedRecipe:
    """The files of a folder that git does not track, less hidden ones and what earlier builds left.

    `inputs` are taken whatever they look like.
    """
    sizes = {
        path: (folder / path).stat().st_size
        for path in paths_from_top(inputs, "")
        if (folder / path).is_file()
    }
    total = 0
    try:
        for parent, folders, names in os.walk(folder):
            if {*names} & {*_BUILD_FOLDER_MARKS} and "CMakeLists.txt" not in names and parent != str(folder):
                folders.clear()
                continue
            folders[:] = [name for name in folders if name[0] != "." and name != "CMakeFiles"]
            for name in names:
                file = Path(parent, name)
                path = file.relative_to(folder).as_posix()
                if name[0] == "." or name in _BUILD_FOLDER_MARKS or not (file.is_file() and can_travel(path)):
                    continue
                if not (_is_product(file.resolve()) or belongs_to_store(file)):
                    sizes[path] = file.stat().st_size
                    total += sizes[path]
            if total > MOST_FILE_BYTES:
                break
        check_size(sizes, f"The folder {folder}")
        files = {p: File((folder / p).read_bytes(), os.access(folder / p, os.X_OK)) for p in sorted(sizes)}
    except OSError as error:
        raise PerfxError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return PackedRecipe(replace(recipe, files=tuple(files)), files)


def is_machine_code(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in _MACHINE_CODE


def _is_product(path: Path) -> bool:
    if path.is_symlink():
        return False
    return suffix_of(path.name) in _PRODUCT_SUFFIXES or (os.access(path, os.X_OK) and is_machine_code(path))


def _build_folders(tracked: Iterable[str], untracked: Iterable[str]) -> set[str]:
    """The untracked folders that a build system has configured, or its own files among sources."""
    marks = {path for path in untracked if os.path.basename(path) in _BUILD_FOLDER_MARKS}
    if not marks:
        return set()
    in_use = {str(folder) for path in tracked for folder in PurePosixPath(path).parents}
    folders = {str(PurePosixPath(mark).parent) for mark in marks}
    return marks | (folders - in_use) | {os.path.normpath(f"{folder}/CMakeFiles") for folder in folders}


def _inputs_among(top: Path, named: Iterable[str]) -> set[str]:
    """The files and links with these names, and the files in folders with them, unless they are programs."""
    inputs = set()
    for name in named:
        parts = [top / folder for folder in PurePosixPath(name).parents]
        if link := next((part for part in reversed(parts[:-1]) if os.path.islink(part)), None):
            found = [link]
        elif os.path.isdir(top / name) and not os.path.islink(top / name):
            found = [path for path in (top / name).rglob("*") if path.is_file()]
        else:
            found = [top / name] if os.path.lexists(top / name) else []
        if not any(map(_is_program, found)):
            inputs |= {path.relative_to(top).as_posix() for path in found}
    return inputs


def _is_program(path: Path) -> bool:
    code = suffix_of(path.name) in _PRODUCT_SUFFIXES | SOURCE_SUFFIXES | SCRIPT_SUFFIXES
    return code or path.name in _BUILD_FOLDER_MARKS or (path.is_file() and os.access(path, os.X_OK))
