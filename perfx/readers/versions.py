"""A column's values as the versions of an experiment."""

import math
import re
from collections.abc import Sequence
from hashlib import sha256

import numpy as np

from perfx.core.columns import Coded, Floats, as_text
from perfx.core.dataset import Dataset
from perfx.core.version import Commit, Version, version_names
from perfx.readers.values import LATEST_MOMENT

_STAGES = {"dev": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2, "pre": 3, "rc": 3, None: 4}
_RELEASE = re.compile(
    r"(?!(?=.*[a-f])[0-9a-f]{7,}$)"  # A commit's hash is no release.
    r"(?P<name>\D*?)v?(?P<numbers>\d{1,18}(?:[-._]\d{1,18})*)"
    r"(?:[-.]?(?P<stage>dev|alpha|a|beta|b|pre|rc)[-.]?(?P<step>\d{0,9}))?"
)
_COMMIT = re.compile(r"(?P<hash>[0-9a-f]{7,40}|[0-9a-f]{64})(?P<dirty>[-+]dirty)?", re.IGNORECASE)
_COMMIT_COLUMN = re.compile(
    r"(git|build)?(commit|rev|revision|changeset)(hash|id|sha|sha1)?|(git|github)(hash|sha|sha1)"
)


def commit_version(hash: str, subject: str = "", date: float | None = None) -> Version:
    """The version of results that were filed under a commit. It has the same id from every source."""
    id_ = _id_of(hash.lower())
    return Version(id=id_, program=id_, date=date, commit=Commit(hash.lower(), subject))


def named_version(name: str, date: float | None = None, *, may_be_commit: bool) -> Version:
    """The version that a source calls so: a commit if the name is a hash, and else a label."""
    id_, match = _id_of(name), _COMMIT.fullmatch(name)
    if not (may_be_commit and match):
        return Version(id=id_, program=id_, label=name, date=date)
    if match["dirty"]:
        return Version(id=id_, program=id_, date=date, commit=Commit(match["hash"].lower(), dirty=True))
    return commit_version(name, date=date)


def is_hash(text: str) -> bool:
    return bool(_COMMIT.fullmatch(text))


def names_commits(column: str) -> bool:
    """Whether a column's name says that it holds commits. `hash` and `sha` alone may be checksums."""
    return bool(_COMMIT_COLUMN.fullmatch(re.sub(r"[\W_]", "", column.lower())))


def _id_of(name: str) -> str:
    return sha256(name.encode()).hexdigest()[:16]


def labelled_versions(column: str, labels: Coded, started: Floats) -> tuple[tuple[Version, ...], Coded]:
    """Make a version of each label in a column. Return them oldest first, and each run's version id."""
    labels = labels.map(as_text).pruned()
    dates = np.full(len(labels.levels), np.nan)
    np.fmin.at(dates, labels.codes, np.where((started >= 0) & (started < LATEST_MOMENT), started, np.nan))
    may_be_commit = names_commits(column) or column.lower() in ("sha", "hash")
    by_code = {
        code: named_version(str(label), None if math.isnan(date) else date, may_be_commit=may_be_commit)
        for code, (label, date) in enumerate(zip(labels.levels, dates.tolist(), strict=True))
        if label
    }
    first_rows = np.unique(labels.codes, return_index=True)[1]
    in_file = (by_code[code] for code in np.argsort(first_rows).tolist() if code in by_code)
    versions = {version.id: version for version in in_file}
    ids = [by_code[code].id if code in by_code else "" for code in range(len(labels.levels))]
    return oldest_first(list(versions.values())), Coded.from_codes(labels.codes, ids)


def oldest_first(versions: Sequence[Version]) -> tuple[Version, ...]:
    """Order versions by date if all have one, or else by release number. Ties keep their order."""
    ordered = list(versions)
    releases = {v.id: match for v in versions if (match := _RELEASE.fullmatch(v.label.lower()))}
    if len(releases) == len(versions) and len({match["name"] for match in releases.values()}) == 1:
        ordered.sort(key=lambda version: _release_key(releases[version.id]))
    if all(version.date is not None for version in versions):
        ordered.sort(key=lambda version: version.date or 0)
    return tuple(ordered)


def with_version_order(dataset: Dataset, labels: Sequence[str]) -> Dataset:
    """Put the versions in the order of these labels. Any that is not among them comes last."""
    places = {label: place for place, label in enumerate(labels)}
    names = version_names(dataset.experiment.versions)
    versions = sorted(dataset.experiment.versions, key=lambda v: places.get(names[v.id], len(labels)))
    return dataset.with_experiment(versions=tuple(versions))


def _release_key(release: re.Match[str]) -> tuple[list[int], int, int]:
    """`1.9` comes before `1.10rc1`, and that before `1.10`."""
    numbers = [int(number) for number in re.findall(r"\d+", release["numbers"])]
    while numbers[-1:] == [0]:
        numbers.pop()
    return numbers, _STAGES[release["stage"]], int(release["step"] or 0)
