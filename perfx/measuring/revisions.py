"""A recipe from the working tree, with the files of any commit."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from perfx.core.columns import Value
from perfx.core.commands import render
from perfx.core.errors import PerfxError
from perfx.core.git import top_folder
from perfx.core.recipe import File, Layout, PackedRecipe
from perfx.core.version import Commit
from perfx.measuring.git_files import Blob, CommitFiles, working_paths
from perfx.measuring.source import Source
from perfx.measuring.working_tree import (
    SCRIPT_SUFFIXES,
    SOURCE_SUFFIXES,
    Named,
    can_travel,
    check_size,
    is_among,
    is_machine_code,
    link_target,
    packed_working_tree,
    paths_from_top,
    subfolder_of,
    suffix_of,
)

_MOST_LINKS = 8
_MOST_NAMED = 5


class Revisions:
    """Makes the source of some points at each commit that is asked for.

    A commit is given those files of the working tree that it lacks and that are no part of the program:
    untracked ones, and inputs that are named outright. So commits older than the benchmark can be measured.
    """

    def __init__(self, source: Source, points: Sequence[Mapping[str, Value]]) -> None:
        recipe, folder = source.packed.recipe, source.folder
        if not folder:
            raise PerfxError(
                "It is not known which repository the recipe belongs to. Give its file, or attach it first."
            )
        if not (recipe.files or recipe.directory or recipe.repository):
            raise PerfxError(
                "The recipe takes no file from its repository, so every commit would be the same. "
                "List them in `files`, or take them all with `repository = true`."
            )
        self.top, named = top_folder(folder), Named.of(recipe, points)
        if recipe.directory:
            packed = packed_working_tree(recipe, folder, named)
            source = Source(packed, source.origin, source.before_set or source.packed, home=folder.resolve())
        self.working = source
        """The working tree's, which is built in a folder of its own as a commit's is."""
        self._commits = CommitFiles(self.top)
        self._borrowed: set[str] = set()
        recipe = source.packed.recipe
        self._prefix = "" if recipe.repository else subfolder_of(folder, self.top)
        """Where in the repository the paths of the recipe's files start."""
        tracked = set(working_paths(self.top).tracked)
        self._check_paths(named, tracked)
        self._check_programs(points)
        own = [*source.packed.files, *recipe.layout.links]
        self._untracked = {path for path in own if os.path.join(self._prefix, path) not in tracked}
        self._named = paths_from_top([*named.by_build, *named.by_others], recipe.layout.subfolder)
        self._named |= {os.path.normpath(name) for name in recipe.files} & source.packed.files.keys()

    def at(self, commit: Commit, *, precedes: str = "") -> Source:
        """`precedes` is a commit before whose versions this one is to stand, whatever their ancestry."""
        packed = self.working.packed
        recipe, listing = packed.recipe, self._commits.listing(commit.hash, self._prefix)
        if recipe.repository:
            blobs = {path: blob for path, blob in listing.items() if can_travel(path)}
        else:
            blobs = self._listed(listing)
        check_size({path: blob.size for path, blob in blobs.items()}, f"Commit {commit.hash[:7]}")
        files = self._commits.read(blobs)
        links = {
            path: link_target(self.top, path, files.pop(path).content.decode(errors="replace"))
            for path, blob in blobs.items()
            if blob.is_link
        }
        lent = self._lent(blobs)
        self._borrowed |= set(lent) - self._untracked
        files |= {path: packed.files[path] for path in lent if path in packed.files}
        links |= {path: recipe.layout.links[path] for path in lent if path in recipe.layout.links}
        if recipe.repository:
            layout = Layout(recipe.layout.subfolder, dict(sorted(links.items())), tuple(lent))
            recipe = msgspec.structs.replace(recipe, layout=layout)
        return replace(
            self.working,
            packed=PackedRecipe(recipe, dict(sorted(files.items()))),
            before_set=self.working.before_set or packed,
            revision=commit,
            precedes=precedes,
            incidental=frozenset(p for p in lent if recipe.repository and not is_among(p, self._named)),
        )

    @property
    def notes(self) -> list[str]:
        """What a reader must know of the commits that have been asked for."""
        if not self._borrowed:
            return []
        names = ", ".join(sorted(self._borrowed)[:_MOST_NAMED])
        more = " and others" if len(self._borrowed) > _MOST_NAMED else ""
        return [f"A commit that lacks {names}{more} was given the working tree's."]

    def _listed(self, listing: Mapping[str, Blob]) -> dict[str, Blob]:
        """The files of a commit that the recipe's `files` stand for, with links followed."""
        packed, start = self.working.packed, f"{self._prefix}/" if self._prefix else ""
        patterns = [os.path.normpath(pattern).split("/") for pattern in packed.recipe.files]
        paths = [path.removeprefix(start) for path in listing if path.startswith(start)]
        gone = [
            path
            for path in paths
            if path not in packed.files
            and any(_matches(pattern, path.split("/")) for pattern in patterns)
            and can_travel(path)
            and not os.path.lexists(self.top / self._prefix / path)
        ]
        found = {path: self._followed(listing, start + path) for path in [*packed.files, *gone]}
        return {path: blob for path, blob in found.items() if blob}

    def _followed(self, listing: Mapping[str, Blob], path: str) -> Blob | None:
        """The file that a path leads to in a commit, through any links on the way."""
        for _ in range(_MOST_LINKS):
            known = path
            while known and known not in listing and known != "/":
                known = os.path.dirname(known)
            blob = listing.get(known)
            if not blob or not blob.is_link:
                return blob if known == path else None
            target = os.fsdecode(self._commits.read({known: blob})[known].content)
            path = os.path.normpath(os.path.join(os.path.dirname(known), target) + path[len(known) :])
        return None

    def _lent(self, held: Mapping[str, Blob]) -> list[str]:
        """The working tree's files that a commit with these files is to be given."""
        packed, paths = self.working.packed, set(held)
        folders = {path[:end] for path in paths for end, sign in enumerate(path) if sign == "/"}
        return [
            path
            for path in sorted({*packed.files, *packed.recipe.layout.links} - paths - folders)
            if not is_among(path, paths) and self._may_lend(path, packed.files.get(path))
        ]

    def _may_lend(self, path: str, file: File | None) -> bool:
        """A commit never gets source that git tracks, or its runs would be of the working tree's program."""
        is_source = suffix_of(path) in SOURCE_SUFFIXES
        if path in self._untracked:
            return not is_source or path in self._named
        is_script = suffix_of(path) in SCRIPT_SUFFIXES or bool(file and file.executable)
        drives_the_build = is_script and bool(self.working.packed.recipe.build)
        return path in self._named and not is_source and (drives_the_build or not is_script)

    def _check_paths(self, named: Named, tracked: set[str]) -> None:
        """Refuse an absolute path to the checkout's program, which every commit would then run."""
        top = self.top.resolve()
        for name in sorted(named.by_build | named.by_others):
            path = Path(os.path.realpath(os.path.expanduser(name))) if name.startswith(("/", "~/")) else None
            if not path or not path.is_relative_to(top) or not os.path.exists(path):
                continue
            inside = path.relative_to(top).as_posix()
            if path.is_dir():
                below = (each for each in tracked if inside == "." or each.startswith(f"{inside}/"))
                is_program = any(
                    suffix_of(each) in {*SOURCE_SUFFIXES, *SCRIPT_SUFFIXES, ".h"} for each in below
                )
            else:
                is_code = suffix_of(inside) in SOURCE_SUFFIXES | SCRIPT_SUFFIXES or os.access(path, os.X_OK)
                is_program = (inside in tracked and is_code) or (is_code and is_machine_code(path))
            if is_program:
                raise PerfxError(
                    f"{name} is in the checkout, so every commit would use the working tree's copy of it. "
                    "Name it by a relative path."
                )

    def _check_programs(self, points: Sequence[Mapping[str, Value]]) -> None:
        """Refuse a program that git does not have and that nothing builds."""
        recipe = self.working.packed.recipe
        if not recipe.repository or recipe.build or recipe.setup or recipe.prepare:
            return
        held = {*self.working.packed.files, *recipe.layout.links}
        for program in {render(recipe, point)["run"].words[0] for point in points}:
            paths = paths_from_top([program], recipe.layout.subfolder) if "/" in program else set()
            if any(not is_among(path, held) for path in paths):
                how = "--build, as in --build make" if recipe.is_bench else "`build` and `repository = true`"
                raise PerfxError(
                    f"{program} is not in git, so each commit must build it. Say how with {how}."
                )


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether an entry of `files` takes a path. As on disk, only a leading dot matches a hidden name."""
    if not pattern or pattern == ["."]:
        return not any(part.startswith(".") for part in parts)
    if not parts or (parts[0].startswith(".") and not pattern[0].startswith((".", "**"))):
        return False
    if pattern[0] == "**":
        return _matches(pattern[1:], parts) or (not parts[0].startswith(".") and _matches(pattern, parts[1:]))
    return fnmatchcase(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])
