"""Converting an experiment of format version 1, from a store or a bundle.

That format had no versions. A measured run had the start of its recipe's digest as the environment fact
`recipe`, an experiment kept only its last recipe, and what perfx read back from a run lay in `features`.
"""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from perfx.core.columns import Coded, Mask
from perfx.core.dataset import Dataset
from perfx.core.dimension import free_name
from perfx.core.experiment import Experiment, View
from perfx.core.recipe import PackedRecipe
from perfx.core.records import Details
from perfx.core.run_table import (
    RunTable,
    chosen_where,
    details_key,
    details_of,
    environment_of,
)
from perfx.core.version import Version, version_names

DIGEST_DIGITS = 12
"""How much of a recipe's digest the fact `recipe` held."""

_SAMPLES_MEASURED = {"d693fb489d9b": (1798870313, 1798870314), "8517e9aa1139": (1798872801, 1798872820)}
"""When the two measured samples that shipped in this format were started, by their recipe's digest."""
_SAMPLES_MACHINE = "samples"

_FIELDS = {
    "note": "cleanup_failure",
    "counted": "user_mode_counters",
    **{
        name: name
        for name in (
            *("variables", "shell", "read_from_output", "seed", "sweep", "loops", "binary_digest"),
            *("output_digest", "same_binary_as", "ignored_exit_status", "precision", "busy_cores", "slurm"),
            *("user_mode_counters", "scaled_counters"),
        )
    },
}
"""The field of `Details` that each of perfx's own features became."""
_TEXT_OR_WORD = re.compile(r"""(["'`])(.*?)\1|\w+""")


def converted(dataset: Dataset, other_recipes: Iterable[PackedRecipe] = ()) -> Dataset:
    """The dataset with versions and typed details.

    A run that was merged in from another experiment may find its recipe among `other_recipes`.
    """
    runs = dataset.runs
    measured = measured_by_perfx(runs)
    if not measured.any():
        return dataset
    known = [*other_recipes, *filter(None, [dataset.recipe])]
    recipes = {packed.exact_digest[:DIGEST_DIGITS]: packed for packed in known}
    digests = chosen_where(measured, runs.environment.map(_recipe_digest), Coded.constant("", len(runs)))
    versions, version_of_run = _versions(runs, digests, recipes)
    runs = dataclasses.replace(runs, version=version_of_run, details=runs.details.map(_typed_key))
    runs = runs.with_facts({"recipe": None}, digests.where(bool))
    runs = runs.with_facts({"machine": _SAMPLES_MACHINE}, _of_samples(runs, digests))
    experiment = replace(dataset.experiment, versions=versions)
    views = {name: converted_view(view, experiment, runs) for name, view in experiment.views.items()}
    keys = {version.recipe for version in versions}
    needed = {packed.key: packed for packed in recipes.values() if packed.key in keys}
    return Dataset(replace(experiment, views=views), runs, dataset.recipe, needed)


def measured_by_perfx(runs: RunTable) -> Mask:
    """Which runs perfx measured, on any machine. The facts and features of all others are their source's."""
    return runs.details.where(lambda key: '"commands"' in key and _is_measured(details_of(key)))


def _is_measured(details: Details) -> bool:
    is_twin = details.same_binary_as or "same_binary_as" in details.features
    return "run" in details.commands and bool(details.batch or is_twin)


def _of_samples(runs: RunTable, digests: Coded) -> Mask:
    found = np.zeros(len(runs), bool)
    for digest, (first, last) in _SAMPLES_MEASURED.items():
        found |= (np.array(digests.tolist()) == digest) & (first <= runs.started) & (runs.started <= last)
    return found


def _recipe_digest(environment: str) -> str:
    fact = str(environment_of(environment).get("recipe", ""))
    return fact if re.fullmatch(f"[0-9a-f]{{{DIGEST_DIGITS}}}", fact) else ""


def _versions(
    runs: RunTable, digests: Coded, recipes: Mapping[str, PackedRecipe]
) -> tuple[tuple[Version, ...], Coded]:
    """The versions in the order of their first use, and the id of each run's."""

    def version_of(row: int) -> Version:
        packed = recipes.get(str(digests.at(row)))
        program = packed.digest[:16] if packed else str(digests.at(row))
        date = None if np.isnan(runs.started[row]) else float(runs.started[row])
        key = packed.exact_digest[:16] if packed else program
        return Version(id=key, program=program, recipe=packed.key if packed else "", date=date)

    rows = runs.in_time_order(np.flatnonzero(digests.where(bool)))
    codes = digests.codes[rows]
    first_rows = rows[np.sort(np.unique(codes, return_index=True)[1])].tolist()
    versions = [version_of(row) for row in first_rows]
    ids = {digests.at(row): version.id for row, version in zip(first_rows, versions, strict=True)}
    version_of_run = digests.map(lambda digest: ids.get(digest, ""))
    if versions and version_of_run.at(rows[-1]) != versions[-1].id:
        # The last edit went back to an earlier program. Rows show the newest version, so it needs one more.
        since = rows[np.flatnonzero(codes != codes[-1])[-1] + 1 :]
        again = version_of(since[0])
        versions.append(replace(again, id=sha256(runs.id[since[0]].tobytes()).hexdigest()[:16]))
        returned = np.isin(np.arange(len(runs)), since)
        version_of_run = chosen_where(returned, Coded.constant(versions[-1].id, len(runs)), version_of_run)
    return tuple(versions), version_of_run


def _typed_key(key: str) -> str:
    if '"commands"' not in key:
        return key
    details = details_of(key)
    if not _is_measured(details):
        return key
    return details_key(with_features(replace(details, features={}), details.features))


def with_features(details: Details, features: Mapping[str, Any]) -> Details:
    """The details with these features of format 1 added: as a typed field where one fits, or as they are."""
    fields, others = {}, {}
    for name, value in features.items():
        field = _FIELDS.get(name, "features." + name)
        try:
            typed = msgspec.convert({field: bool(value) if name == "counted" else value}, Details)
        except msgspec.ValidationError:
            others[name] = value
        else:
            fields[field] = getattr(typed, field)
    return replace(details, **fields, features=details.features | others)


def converted_view(view: View, experiment: Experiment, runs: RunTable) -> View:
    """The view with the column `version` in place of the fact `recipe`, given the converted runs."""
    if not experiment.versions or any("recipe" in environment_of(key) for key in runs.environment.levels):
        return view
    taken = {d.name for d in experiment.dimensions if d.role != "environment"} | view.derived.keys()
    old, new = free_name("recipe", taken), free_name("version", taken)
    names = version_names(experiment.versions)
    values = {v.program[:DIGEST_DIGITS]: names[v.id] for v in reversed(experiment.versions)}

    def in_expression(text: str) -> str:
        def swapped(match: re.Match[str]) -> str:
            if match[0] in (old, f"`{old}`"):
                return new
            return f'"{values[match[2]]}"' if match[2] in values else match[0]

        names_it = any(match[0] in (old, f"`{old}`") for match in _TEXT_OR_WORD.finditer(text))
        return _TEXT_OR_WORD.sub(swapped, text) if names_it else text

    def in_names(columns: Sequence[str]) -> tuple[str, ...]:
        return tuple({old: new, f"-{old}": f"-{new}"}.get(column, column) for column in columns)

    changed = replace(
        view,
        columns=in_names(view.columns),
        sort=in_names(view.sort),
        group_by=in_names(view.group_by),
        pivot=new if view.pivot == old else view.pivot,
        where=in_expression(view.where),
        plot=in_expression(view.plot),
        derived={name: in_expression(text) for name, text in view.derived.items()},
    )
    return view if changed == view else replace(changed, all_versions=True)
