"""Adding a dataset's versions to a stored experiment, each with its recipe, files and inputs."""

from collections.abc import Mapping
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from perfx.core.columns import Ints
from perfx.core.dataset import Dataset
from perfx.core.format_1 import DIGEST_DIGITS
from perfx.core.recipe import Origin
from perfx.core.version import Inputs, Version, joined_versions
from perfx.storage.store import Store


def add_versions(
    store: Store, dataset: Dataset, new_runs: Ints, origins: Mapping[str, Origin]
) -> dict[str, str]:
    """Returns the id that each has in the store. What the store knows of a version stays as it is.

    `new_runs` are the positions of the dataset's runs that the experiment lacks.
    """
    name = dataset.experiment.name
    experiment, held_origins = store.experiment(name), store.origins(name)
    held = {version.id: version for version in experiment.versions}
    used = dataset.runs.version
    without_new_runs = set(used.pruned().levels) - set(used[new_runs].pruned().levels)
    ids, added = {}, []
    for given in dataset.experiment.versions:
        inputs = dataset.inputs.get(given.id, {})
        version = _as_held(store, name, held, given, inputs)
        if version.id in held:
            if version.recipe and not held[version.id].recipe:
                held[version.id] = replace(held[version.id], recipe=version.recipe, program=version.program)
            if version.bypassed_by:
                held[version.id] = replace(held[version.id], bypassed_by=version.bypassed_by)
            version = held[version.id]
        elif given.id in without_new_runs:
            continue
        ids[given.id] = version.id
        added.append(version)
        if given.recipe and version.recipe == given.recipe:
            store.contents.put_recipe(dataset.recipes[given.recipe])
        if inputs:
            store.put_inputs(name, version.id, _joined_inputs(store.inputs(name, version.id), inputs))
        if given.id in origins and version.id not in held_origins:
            store.put_origin(name, version.id, origins[given.id])
    versions = joined_versions(list(held.values()), {version.id: version for version in added}.values())
    if versions != experiment.versions:
        store.put_experiment(replace(experiment, versions=versions))
    return ids


def _as_held(store: Store, name: str, held: Mapping[str, Version], given: Version, inputs: Inputs) -> Version:
    """The version under the id that the experiment knows it by, or under one that is free."""
    if given.id not in held:
        # Format 1 kept only the start of a digest, which is all that is left where a recipe was overwritten.
        for version in held.values():
            if _one_starts_the_other(version.id, given.id):
                return replace(given, id=version.id)
        return given
    ours = held[given.id]
    same_program = ours.program == given.program or _one_starts_the_other(ours.program, given.program)
    if same_program and not _contradict(store.inputs(name, ours.id), inputs):
        return given
    # Two experiments gave one id to different programs, as when a header changed between them.
    distinct = sha256(msgspec.json.encode([given.id, given.program, inputs], order="sorted")).hexdigest()[:16]
    return replace(given, id=distinct, program=distinct if same_program else given.program)


def _one_starts_the_other(a: str, b: str) -> bool:
    short, long = sorted((a, b), key=len)
    return len(short) == DIGEST_DIGITS and long.startswith(short)


def _contradict(ours: Inputs, theirs: Inputs) -> bool:
    """Whether one machine saw different contents at one path."""
    return any(
        ours.get(machine, {}).get(path, digest) != digest
        for machine, digests in theirs.items()
        for path, digest in digests.items()
    )


def _joined_inputs(ours: Inputs, theirs: Inputs) -> Inputs:
    return {machine: theirs.get(machine, {}) | ours.get(machine, {}) for machine in ours | theirs}
