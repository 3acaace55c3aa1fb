"""The files of a commit, and the names of those in a working tree. Submodules are included in both."""

import os
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from perfx.core.git import GitError, git
from perfx.core.recipe import File

_EXECUTABLE, _LINK, _SUBMODULE = "100755", "120000", "160000"


class Blob(NamedTuple):
    """A file or a link in a commit."""

    repository: tuple[str, ...]
    """The options that point git at the repository that has it."""
    path: str
    """Within that repository."""
    mode: str
    id: str
    size: int

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK


class CommitFiles:
    """Reads a repository's commits. A content that several of them have is read, and held, once."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._files: dict[Blob, File] = {}

    def listing(self, commit: str, below: str = "") -> dict[str, Blob]:
        """By path from the top. Submodules that have nothing to do with the folder `below` are left out."""
        return dict(self._entries((), commit, "", below))

    def read(self, blobs: Mapping[str, Blob]) -> dict[str, File]:
        """The content of a link is its target."""
        unread: dict[tuple[str, ...], list[Blob]] = {}
        for blob in set(blobs.values()) - self._files.keys():
            unread.setdefault(blob.repository, []).append(blob)
        for repository, wanted in unread.items():
            asked = "".join(f"{blob.id}\n" for blob in wanted).encode()
            stream = BytesIO(git(self._top, *repository, "cat-file", "--batch", given=asked))
            converted = self._converted(repository, wanted)
            for blob in wanted:
                stream.readline()
                content = stream.read(blob.size + 1)[:-1]
                if blob.path in converted and not blob.is_link:
                    content = git(
                        self._top, *repository, "cat-file", "--filters", f"--path={blob.path}", blob.id
                    )
                self._files[blob] = File(content, blob.mode == _EXECUTABLE)
        return {path: self._files[blob] for path, blob in blobs.items()}

    def _converted(self, repository: tuple[str, ...], blobs: Iterable[Blob]) -> set[str]:
        """The paths whose content a checkout would change, as Git LFS does."""
        paths = b"".join(os.fsencode(blob.path) + b"\0" for blob in blobs)
        words = _split(
            git(self._top, *repository, "check-attr", "-z", "--stdin", "filter", "eol", given=paths)
        )
        values = zip(words[::3], words[2::3], strict=True)
        return {path for path, value in values if value not in ("unspecified", "unset", "lf")}

    def _entries(
        self, repository: tuple[str, ...], commit: str, prefix: str, below: str
    ) -> Iterator[tuple[str, Blob]]:
        for line in _split(git(self._top, *repository, "ls-tree", "-rlz", "--full-tree", commit)):
            facts, _, path = line.partition("\t")
            mode, _, object_id, size = facts.split()
            if mode != _SUBMODULE:
                yield prefix + path, Blob(repository, path, mode, object_id, int(size))
                continue
            folder = f"{prefix}{path}/"
            related = not below or folder.startswith(f"{below}/") or f"{below}/".startswith(folder)
            if related and (inner := self._submodule(repository, commit, prefix, path)):
                try:
                    git(self._top, *inner, "cat-file", "-e", object_id)
                except GitError as error:
                    raise GitError(
                        f"Commit {commit[:7]} needs commit {object_id[:7]} of the submodule {prefix}{path}, "
                        f"which is not here. Get it with `git -C {prefix}{path} fetch origin {object_id}`."
                    ) from error
                yield from self._entries(inner, object_id, folder, below)

    def _submodule(self, repository: tuple[str, ...], commit: str, prefix: str, path: str) -> tuple[str, ...]:
        """Where a submodule's repository is. One that was never cloned is empty, as in the working tree."""
        if (self._top / prefix / path / ".git").exists():
            return ("-C", str(self._top / prefix / path))
        try:
            settings = git(self._top, *repository, "config", "-z", f"--blob={commit}:.gitmodules", "--list")
        except GitError:
            return ()
        common = git(self._top, *repository, "rev-parse", "--path-format=absolute", "--git-common-dir")
        for key, _, value in (setting.partition("\n") for setting in _split(settings)):
            if key.endswith(".path") and value == path:
                name = key.removeprefix("submodule.").removesuffix(".path")
                if (kept := Path(os.fsdecode(common.rstrip(b"\n")), "modules", name)).is_dir():
                    return f"--git-dir={kept}", "--work-tree=."
        return ()


class WorkingPaths(NamedTuple):
    """The files and links that are in a working tree, by their paths from its top."""

    tracked: list[str]
    untracked: list[str]
    """Those that git does not ignore."""


def working_paths(top: Path) -> WorkingPaths:
    found = WorkingPaths([], [])
    for paths, options in (
        (found.tracked, ["--cached"]),
        (found.untracked, ["--others", "--exclude-standard"]),
    ):
        for name in dict.fromkeys(_split(git(top, "ls-files", "-z", *options))):
            path = top / name
            if path.is_symlink() or path.is_file():
                paths.append(name)
            elif (path / ".git").exists():
                inner = working_paths(path)
                paths += [f"{name.rstrip('/')}/{each}" for each in inner.tracked]
                found.untracked.extend(f"{name.rstrip('/')}/{each}" for each in inner.untracked)
    return found


def tracked_digest(top: Path, but: str = "") -> str:
    """A digest of the tracked files as they are now, committed or not. `but` is a path to leave out.

    Only the files that differ from the index are read, so a large repository costs little.
    """
    entries = (line.partition("\t") for line in _split(git(top, "ls-files", "-z", "--stage")))
    contents = {path: facts.split()[:2] for facts, _, path in entries if path != but}
    changed = set(_split(git(top, "ls-files", "-z", "--modified"))) & contents.keys()
    for path, (mode, _) in list(contents.items()):
        if mode == _SUBMODULE and (top / path / ".git").exists():
            contents[path] = [mode, tracked_digest(top / path)]
        elif path in changed and (top / path).is_symlink():
            contents[path] = [mode, os.readlink(top / path)]
        elif path in changed and not (top / path).is_file():
            del contents[path]
    edited = [
        p for p in changed if p in contents and contents[p][0] not in (_LINK, _SUBMODULE) and "\n" not in p
    ]
    names = b"".join(os.fsencode(top / path) + b"\n" for path in edited)
    for path, blob in zip(edited, git(top, "hash-object", "--stdin-paths", given=names).split(), strict=True):
        contents[path][1] = blob.decode()
    return sha256(ascii(sorted(contents.items())).encode()).hexdigest()


def _split(listed: bytes) -> list[str]:
    return os.fsdecode(listed).split("\0")[:-1]
