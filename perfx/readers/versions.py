"""A column's values as the versions of an experiment."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

import msgspec
import numpy as np

from perfx.core.columns import Coded, Floats, as_text
from perfx.core.dataset import Dataset
from perfx.core.version import Version
from perfx.readers.values import LATEST_MOMENT

_STAGES = {"dev": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2, "pre": 3, "rc": 3, None: 4}
_RELEASE = re.compile(
    r"(?!(?=.*[a-f])[0-9a-f]{7,}$)"  # A commit's hash is no release.
    r"(?P<name>\D*?)v?(?P<numbers>\d{1,18}(?:[-._]\d{1,18})*)"
    r"(?:[-.]?(?P<stage>dev|alpha|a|beta|b|pre|rc)[-.]?(?P<step>\d{0,9}))?"
)


def labelled_versions(labels: Coded, started: Floats) -> tuple[tuple[Version, ...], Coded]:
    """Make a version of each label. Return them oldest first, and each run's version id."""
    labels = labels.map(as_text).pruned()
    dates = np.full(len(labels.levels), np.nan)
    np.fmin.at(dates, labels.codes, np.where((started >= 0) & (started < LATEST_MOMENT), started, np.nan))
    ids = [sha256(str(label).encode()).hexdigest()[:16] if label else "" for label in labels.levels]
    first_rows = np.unique(labels.codes, return_index=True)[1]
    versions = [
        Version(
            id=ids[code],
            program=ids[code],
            label=str(labels.levels[code]),
            date=None if math.isnan(dates[code]) else float(dates[code]),
        )
        for code in np.argsort(first_rows)
        if ids[code]
    ]
    return oldest_first(versions), Coded.from_codes(labels.codes, ids)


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
    versions = sorted(dataset.experiment.versions, key=lambda version: places.get(version.label, len(labels)))
    return replace(dataset, experiment=msgspec.structs.replace(dataset.experiment, versions=tuple(versions)))


def _release_key(release: re.Match[str]) -> tuple[list[int], int, int]:
    """`1.9` comes before `1.10rc1`, and that before `1.10`."""
    numbers = [int(number) for number in re.findall(r"\d+", release["numbers"])]
    while numbers[-1:] == [0]:
        numbers.pop()
    return numbers, _STAGES[release["stage"]], int(release["step"] or 0)
