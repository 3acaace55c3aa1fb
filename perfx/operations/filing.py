"""Filing imported results under commits, and putting those in the order of the current repository."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from perfx.core.columns import Coded
from perfx.core.errors import PerfxError
from perfx.core.git import GitError, by_ancestry, known_commits, resolve_commit, top_folder
from perfx.core.text import printable
from perfx.core.version import Version
from perfx.readers.source import Imported
from perfx.readers.versions import commit_version, is_hash, named_version, oldest_first
from perfx.storage.store import Store

if TYPE_CHECKING:
    from perfx.operations.importing import Preview

_HERE = Path()
_SHORTEST_HASH = 7


def filed(store: Store, previewed: "Preview", rev: str = "") -> "Preview":
    """The preview with its results under this revision, if one is given.

    A commit that the experiment knows by a longer or shorter hash becomes that same version.
    """
    version = _version_named(rev) if rev else None
    experiments = {}
    for name, parts in previewed.experiments.items():
        held = _imported_commits(store.experiment(name).versions) if name in store else {}
        if version:
            parts = [(file, _under(imported, version, file.source.name)) for file, imported in parts]
        experiments[name] = [(file, _as_held(imported, held)) for file, imported in parts]
    return replace(previewed, experiments=experiments)


def put_in_order(store: Store, name: str) -> None:
    """Order the versions by ancestry, and give them their subjects, where the current repository has them."""
    experiment = store.experiment(name)
    versions = experiment.versions
    if known := known_commits(_HERE, [version.commit.hash for version in versions if version.commit]):
        described = [
            msgspec.structs.replace(
                v, commit=msgspec.structs.replace(known[v.commit.hash], dirty=v.commit.dirty)
            )
            if v.commit and v.commit.hash in known
            else v
            for v in versions
        ]
        versions = by_ancestry(_HERE, described)
    elif all(version.label and version.date is None for version in versions):
        versions = oldest_first(versions)
    if versions != experiment.versions:
        store.put_experiment(msgspec.structs.replace(experiment, versions=versions))


def _version_named(rev: str) -> Version:
    """The commit of this name. Outside a repository, or for a hash that it lacks, the name as it is."""
    if not rev.strip() or printable(rev) != rev:
        raise PerfxError(f"{rev!r} cannot name a revision.")
    try:
        top_folder(_HERE)
    except GitError as error:
        if rev.startswith(("HEAD", "@")):
            raise PerfxError(
                f"{rev} means nothing outside a git repository. Give the commit's hash."
            ) from error
        return named_version(rev, may_be_commit=True)
    if is_hash(rev) and not known_commits(_HERE, [rev]):
        return named_version(rev, may_be_commit=True)
    commit = resolve_commit(_HERE, rev)
    return commit_version(commit.hash, commit.subject, commit.date)


def _under(imported: Imported, version: Version, source: str) -> Imported:
    dataset = imported.dataset
    if len(dataset.experiment.versions) > 1 or dataset.recipes:
        raise PerfxError(f"{source} names its own versions, so it cannot go under one. Leave out --rev.")
    messages = imported.messages
    if version.commit and version.date is None:
        started = float(np.fmin.reduce(dataset.runs.started, initial=time.time()))
        version = msgspec.structs.replace(version, date=max(0.0, started))
        messages += (
            "No repository here has this commit, so it is placed by when it was measured or imported.",
        )
    experiment = msgspec.structs.replace(dataset.experiment, versions=(version,))
    runs = replace(dataset.runs, version=Coded.constant(version.id, len(dataset.runs)))
    return replace(imported, dataset=replace(dataset, experiment=experiment, runs=runs), messages=messages)


def _imported_commits(versions: Sequence[Version]) -> dict[str, Version]:
    """The versions that are only a commit, by the start of its hash."""
    return {
        version.commit.hash[:_SHORTEST_HASH]: version
        for version in versions
        if version.commit and not version.commit.dirty and not version.recipe
    }


def _as_held(imported: Imported, held: dict[str, Version]) -> Imported:
    dataset, same = imported.dataset, {}
    for start, given in _imported_commits(dataset.experiment.versions).items():
        ours = held.get(start)
        if ours and ours.commit and given.commit and ours.id != given.id:
            short, long = sorted((ours.commit.hash, given.commit.hash), key=len)
            if long.startswith(short):
                same[given.id] = ours
    if not same:
        return imported
    versions = tuple(same.get(version.id, version) for version in dataset.experiment.versions)
    ids = dataset.runs.version.map(lambda id_: same[id_].id if id_ in same else id_)
    experiment = msgspec.structs.replace(dataset.experiment, versions=versions)
    return replace(
        imported, dataset=replace(dataset, experiment=experiment, runs=replace(dataset.runs, version=ids))
    )
