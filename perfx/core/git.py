"""What git says of a repository's commits. Nothing here changes a checkout, its index or its branches."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.core.ignored import git_variables
from perfx.core.version import LAST_MOMENT, Commit, Version

_DESCRIBED = ("--no-show-signature", "--encoding=UTF-8", "--format=%H %ct %s")


class GitError(PerfxError):
    """Git is missing, or it failed."""


def git(folder: Path, *words: str, given: bytes = b"") -> bytes:
    """What git prints. `given` is its standard input."""
    variables = git_variables()
    variables["GIT_OPTIONAL_LOCKS"] = "0"  # Else `git status` rewrites the index.
    try:
        done = subprocess.run(["git", "-C", folder, *words], input=given, capture_output=True, env=variables)
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}.") from error
    if done.returncode:
        raise GitError(f"git {words[0]} failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def top_folder(folder: Path) -> Path:
    """The top of the working tree that holds the folder."""
    try:
        return Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    except GitError as error:
        raise GitError(f"Revisions need a git repository. {error}") from error


def head_commit(folder: Path) -> Commit | None:
    """The commit that is checked out. None outside a repository, before its first commit, or without git."""
    try:
        [commit] = _commits(git(folder, "log", "-1", *_DESCRIBED))
        return replace(commit, dirty=bool(git(folder, "status", "--porcelain", "--untracked-files=no")))
    except GitError:
        return None


def resolve_commit(folder: Path, revision: str) -> Commit:
    """The commit that a branch, tag, hash or expression such as `HEAD~2` names."""
    top = top_folder(folder)
    try:
        named = git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", revision).decode().strip()
        [commit] = _commits(git(top, "log", "-1", *_DESCRIBED, f"{named}^{{commit}}", "--"))
    except (GitError, ValueError) as error:
        advice = " This clone is shallow: `git fetch --unshallow` gets the rest." if is_shallow(top) else ""
        raise GitError(f"The repository {top} has no commit called {revision}.{advice}") from error
    return commit


def is_shallow(folder: Path) -> bool:
    return git(folder, "rev-parse", "--is-shallow-repository").strip() == b"true"


def known_commits(folder: Path, names: Iterable[str]) -> dict[str, Commit]:
    """By name, the commits that the repository has for these hashes or tags. None outside a repository."""
    asked = [name for name in dict.fromkeys(names) if name.isprintable() and name and " " not in name]
    try:
        lines = git(folder, "cat-file", "--batch-check", given=_lines(f"{n}^{{commit}}" for n in asked))
        answers = [line.split() for line in lines.decode().splitlines()]
        hashes = {name: words[0] for name, words in zip(asked, answers, strict=True) if words[1] == "commit"}
        if not hashes:
            return {}
        found = git(folder, "log", "--no-walk", "--stdin", *_DESCRIBED, given=_lines(hashes.values()))
    except GitError:
        return {}
    by_hash = {commit.hash: commit for commit in _commits(found)}
    return {name: by_hash[full] for name, full in hashes.items()}


def commits_between(folder: Path, old: str, new: str, *, first_parent: bool) -> list[Commit]:
    """The commits that lead to `new` and that `old` lacks, parents first."""
    only = ["--first-parent"] if first_parent else []
    return _commits(git(folder, "log", "--topo-order", "--reverse", *only, *_DESCRIBED, new, f"^{old}", "--"))


def first_parents(folder: Path, commit: str) -> list[Commit]:
    """The commit, after the line of first parents that leads to it."""
    return _commits(git(folder, "log", "--first-parent", "--reverse", *_DESCRIBED, commit, "--"))


def parents_between(folder: Path, old: str, new: str) -> dict[str, list[str]]:
    """The parents of each commit that leads to `new` and that `old` lacks, newest first."""
    lines = git(folder, "rev-list", "--topo-order", "--parents", new, f"^{old}", "--").decode().splitlines()
    return {commit: parents for commit, *parents in map(str.split, lines)}


def merge_base(folder: Path, first: str, second: str) -> str:
    """The newest commit that both build on. Empty if there is none."""
    try:
        return git(folder, "merge-base", first, second).decode().strip()
    except GitError:
        return ""


def descendants(folder: Path, commit: str, among: Iterable[str]) -> set[str]:
    """Those of these commits that build on this one. Any that the repository lacks is left out."""
    others = {other.hash for other in known_commits(folder, among).values()} - {commit}
    if not others:
        return set()
    try:
        later = git(folder, "rev-list", "--ancestry-path", "--stdin", given=_lines([*others, f"^{commit}"]))
    except GitError:
        return set()
    return others & set(later.decode().split())


def ancestry_order(folder: Path, hashes: Iterable[str]) -> list[str]:
    """Those of these commits that the repository has: none before its ancestors, and otherwise by date.

    Commits of the same second keep their order.
    """
    known = dict.fromkeys(commit.hash for commit in known_commits(folder, hashes).values())
    if not known:
        return []
    listed = git(folder, "rev-list", "--date-order", "--reverse", "--stdin", given=_lines(reversed(known)))
    return [commit for commit in listed.decode().split() if commit in known]


def by_ancestry(folder: Path, versions: Sequence[Version]) -> tuple[Version, ...]:
    """The versions in the order of their commits. One whose commit is unknown here keeps its place.

    A commit comes before the uncommitted changes to it.
    """
    order = ancestry_order(folder, (version.commit.hash for version in versions if version.commit))
    ranks = {commit: rank for rank, commit in enumerate(order)}
    keys = {
        place: (ranks[version.commit.hash], version.commit.dirty, place)
        for place, version in enumerate(versions)
        if version.commit and version.commit.hash in ranks
    }
    moved = dict(zip(keys, sorted(keys, key=keys.__getitem__), strict=True))
    return tuple(versions[moved.get(place, place)] for place in range(len(versions)))


def _commits(described: bytes) -> list[Commit]:
    commits = []
    for line in filter(None, described.decode(errors="replace").split("\n")):
        full, seconds, subject = line.split(" ", 2)
        date = min(int(seconds), LAST_MOMENT) if seconds.isdigit() else None
        commits.append(Commit(full, subject, date=date))
    return commits


def _lines(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()
