"""What must hold of a dataset that came from outside, before any table is made of it."""

import re
from collections import Counter

import numpy as np

from perfx.core.columns import Value
from perfx.core.dataset import Dataset
from perfx.core.dimension import RESERVED_NAMES
from perfx.core.errors import PerfxError
from perfx.core.experiment import Experiment, check_name
from perfx.core.points import is_in
from perfx.core.run_table import RunTable, environment_of
from perfx.core.text import printable
from perfx.core.uid import UID_PATTERN, id_text
from perfx.core.version import HASH_PATTERN


def check_dataset(dataset: Dataset) -> None:
    runs = dataset.runs
    check_name(dataset.experiment.name)
    _check_dimensions(dataset.experiment, runs)
    for uid in dataset.experiment.annotations:
        if not re.fullmatch(UID_PATTERN, uid):
            raise PerfxError(f"The annotated UID {uid!r} is not 16 lower-case hex digits.")
    ids = np.sort(runs.id)
    repeated = ids[1:][ids[1:] == ids[:-1]]
    if len(repeated):
        raise PerfxError(f"Two runs have the id {id_text(repeated[0])}.")
    check_points(runs)
    _check_versions(dataset)
    if missing := runs.attachments() - dataset.attachments.keys():
        raise PerfxError(f"A run has the attachment {min(missing)!r}, but no file has that digest.")
    facts = [fact for key in runs.environment.levels for fact in environment_of(key).items()]
    levels = [(name, level) for name, column in runs.parameters.items() for level in column.levels]
    for name, value in facts + levels:
        _check_size(name, value)


def _check_dimensions(experiment: Experiment, runs: RunTable) -> None:
    for name, count in Counter(dimension.name for dimension in experiment.dimensions).items():
        if count > 1 or not name:
            raise PerfxError(f"Each dimension needs a name of its own, and {name!r} is not one.")
    for dimension in experiment.dimensions:
        if dimension.name in RESERVED_NAMES and dimension.role != "environment":
            raise PerfxError(
                f"Every table has a column {dimension.name}, so no {dimension.role} may be called so."
            )
    measured = {dimension.name for dimension in experiment.dimensions if dimension.measured}
    if unlisted := runs.parameters.keys() - experiment.parameter_names:
        name = min(unlisted)
        raise PerfxError(f"The runs have a parameter {name}, but the dimensions list no such parameter.")
    if unlisted := (runs.metrics.keys() | runs.summaries.keys()) - measured:
        name = min(unlisted)
        raise PerfxError(f"The runs measure {name}, but the dimensions list no such metric or counter.")


def _check_versions(dataset: Dataset) -> None:
    versions = dataset.experiment.versions
    ids = Counter(version.id for version in versions)
    for version in versions:
        if ids[version.id] > 1 or not version.id or not version.program:
            raise PerfxError(
                f"Each version needs a program and an id of its own, and {version.id!r} has not."
            )
        names = version.id + version.label
        if printable(names) != names:
            raise PerfxError(f"The version {version.id!r} has an unprintable id or label.")
        if version.commit and not re.fullmatch(HASH_PATTERN, version.commit.hash):
            raise PerfxError(f"The commit of the version {version.id!r} is not a hash of hex digits.")
        if version.recipe and version.recipe not in dataset.recipes:
            raise PerfxError(
                f"The version {version.id!r} has the recipe {version.recipe!r}, which is missing."
            )
    referred = {str(level) for level in dataset.runs.version.levels if level} | dataset.inputs.keys()
    if unlisted := referred - ids.keys():
        raise PerfxError(
            f"The experiment lists no version {min(unlisted)!r}, but runs or inputs refer to it."
        )


def check_points(runs: RunTable) -> None:
    """One UID is one combination of values. A run may leave a value unknown."""
    ordered = np.sort(runs.uid)
    repeated = np.flatnonzero(is_in(runs.uid, ordered[1:][ordered[1:] == ordered[:-1]]))
    repeated = repeated[np.argsort(runs.uid[repeated], kind="stable")]
    for name, column in runs.parameters.items():
        rows = repeated[column[repeated].where(lambda value: value is not None)]
        uids, codes = runs.uid[rows], column.codes[rows]
        differing = np.flatnonzero((uids[1:] == uids[:-1]) & (codes[1:] != codes[:-1]))
        if len(differing):
            place = differing[0]
            raise PerfxError(
                f"The UID {id_text(uids[place])} stands for two points: one with "
                f"{name}={column.at(rows[place])} and one with {name}={column.at(rows[place + 1])}."
            )


def _check_size(name: str, value: Value) -> None:
    if isinstance(value, int) and value.bit_length() > 1000:
        raise PerfxError(f"A value of {name} is too large to be a number. Write it as text.")
