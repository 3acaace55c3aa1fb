"""Versions: the program as it was measured. A version is not part of the environment."""

from collections.abc import Iterable, Sequence
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from perfx.core.errors import PerfxError, did_you_mean

_SHORT_DIGITS = 7
_FEWEST_TYPED_DIGITS = 4
HASH_PATTERN = "[0-9a-f]{4,64}"
"""Matches a commit's hash, whole or shortened."""
LAST_MOMENT = 253_402_214_400  # The end of 9999 less a day, so that it is a date in every time zone.

Moment: TypeAlias = Annotated[float, Meta(ge=0, le=LAST_MOMENT)]
"""Seconds since 1970."""
Inputs: TypeAlias = dict[str, dict[str, str]]
"""What a version reads outside its recipe's files: for each machine, the digest of each path."""
WRITTEN = ""
"""In `Inputs`, in place of a digest: the file is an output of the commands, and no part of the program."""


class Commit(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    hash: str
    subject: str = ""
    dirty: bool = False
    """Whether tracked files differed from the commit."""
    date: Moment | None = None
    """When it was committed."""


class Version(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    id: str
    """What its runs refer to it by."""
    program: str
    """A digest of its content. Versions that share it, such as two commits that differ only in a README,
    are the same program, and their points may be ranked together."""
    recipe: str = ""
    """The `PackedRecipe.key` of its recipe and files. Empty if they are unknown, as for an imported file."""
    date: Moment | None = None
    """When it was first measured."""
    commit: Commit | None = None
    label: str = ""
    """What a source calls it, such as a release number."""
    bypassed_by: str = ""
    """The hash of a later commit to which its own does not lead. An export notes it for those who lack the
    repository."""


def version_names(versions: Sequence[Version]) -> dict[str, str]:
    """A short, distinct name for each version, by id: its label, its commit, or the start of its id.

    A dirty tree, or a further version of one commit, is the commit and the start of the id: `3fa2c1d+9be0`.
    """
    names: dict[str, str] = {}
    taken: set[str] = set()
    for version in versions:
        commit = version.commit
        name = version.label or (commit.hash if commit else version.id)[:_SHORT_DIGITS]
        if name in taken or (commit and commit.dirty):
            name = f"{name}+{version.id[:4]}"
        names[version.id] = version.id if name in taken else name
        taken.add(names[version.id])
    return names


def versions_called(versions: Sequence[Version], text: str) -> list[Version]:
    """The version with this name, or else those whose id or commit starts with these digits."""
    names = version_names(versions)
    named = [version for version in versions if names[version.id] == text]
    if named or len(text) < _FEWEST_TYPED_DIGITS:
        return named
    return [
        version
        for version in versions
        if version.id.startswith(text) or (version.commit and version.commit.hash.startswith(text))
    ]


def find_version(versions: Sequence[Version], text: str) -> Version:
    """The one version that the text names."""
    found, names = versions_called(versions, text), version_names(versions)
    if not found:
        raise PerfxError(f"No version is called {text}. {did_you_mean(text, reversed(names.values()))}")
    if len(found) > 1:
        listed = ", ".join(names[version.id] for version in found)
        raise PerfxError(f"{text} matches several versions. Give one of them: {listed}.")
    return found[0]


def joined_versions(ours: Sequence[Version], theirs: Iterable[Version]) -> tuple[Version, ...]:
    """Both lists as one, oldest first. Each keeps its own order, and dates settle the rest."""
    places = {version.id: place for place, version in enumerate(ours)}
    joined: list[Version] = []
    taken = 0  # How many of ours are in the joined list.
    for version in theirs:
        if version.id in places:
            end = max(taken, places[version.id] + 1)
            joined += ours[taken:end]
            taken = end
            continue
        while taken < len(ours) and (ours[taken].date or 0) <= (version.date or 0):
            joined.append(ours[taken])
            taken += 1
        joined.append(version)
    return (*joined, *ours[taken:])
