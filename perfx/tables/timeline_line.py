"""Which versions lead to the newest one. The others would pass for noise in its history, or for steps."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from perfx.core.git import GitError, first_parents, is_shallow, known_commits
from perfx.core.version import Commit, Version


def off_the_line(versions: Mapping[int, Version], repository: Path | None) -> list[int]:
    """Return the places of the versions that do not lead to the last one. They are given oldest first."""
    commits = {place: version.commit for place, version in versions.items() if version.commit}
    if not commits or max(versions) not in commits:
        return []
    hashes = tuple(commit.hash for commit in commits.values())
    elsewhere = _not_leading_to_last(repository, hashes) if repository else frozenset()
    line: set[str] = set()
    for place, commit in reversed(commits.items()):
        if commit.hash not in elsewhere and versions[place].bypassed_by not in line:
            line.add(commit.hash)
    on_line = {place: commit for place, commit in commits.items() if commit.hash in line}
    return sorted((commits.keys() - on_line.keys()) | _superseded_edits(on_line))


def with_bypasses(versions: Sequence[Version], repository: Path | None) -> tuple[Version, ...]:
    """The versions, with a note in each whose commit git knows not to lead to the newest commit."""
    hashes = tuple(version.commit.hash for version in versions if version.commit)
    elsewhere = _not_leading_to_last(repository, hashes) if repository and hashes else frozenset()
    return tuple(
        replace(version, bypassed_by=hashes[-1])
        if version.commit and version.commit.hash in elsewhere
        else version
        for version in versions
    )


@lru_cache(maxsize=16)  # A history is drawn at every move of the cursor.
def _not_leading_to_last(repository: Path, hashes: tuple[str, ...]) -> frozenset[str]:
    """The commits that git knows to lie off the last one's line of first parents."""
    try:
        known = known_commits(repository, hashes)
        if hashes[-1] not in known or is_shallow(repository):
            return frozenset()
        line = {commit.hash for commit in first_parents(repository, known[hashes[-1]].hash)}
    except GitError:
        return frozenset()
    return frozenset(name for name, commit in known.items() if commit.hash not in line)


def _superseded_edits(commits: Mapping[int, Commit]) -> set[int]:
    """The uncommitted changes between two measured commits. They are in the second, or were dropped."""
    superseded: set[int] = set()
    edits: set[int] = set()
    edited = ""
    for place, commit in commits.items():
        if not commit.dirty:
            superseded |= edits
            edits, edited = set(), commit.hash
        elif commit.hash == edited:
            edits.add(place)
        else:
            edits, edited = set(), ""
    return superseded
