"""An experiment as it may be handed on: with a mark for every credential, and no copy of a repository."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from perfx.core.columns import Value
from perfx.core.credential_use import hidden_fields, text_of, traced_value
from perfx.core.credentials import Credentials, is_credential, mark
from perfx.core.dataset import Dataset
from perfx.core.recipe import File, Layout, PackedRecipe
from perfx.core.records import Details, Run
from perfx.core.run_table import details_key, details_of, environment_key, environment_of
from perfx.storage.adding import add_dataset
from perfx.storage.store import Store


def credentials_of(store: Store, name: str) -> Credentials:
    """Those that any of the experiment's recipes and runs name, and those of this process's environment."""
    keys = [store.recipe_key(name), *(version.recipe for version in store.experiment(name).versions)]
    keys = list(filter(None, dict.fromkeys(keys)))
    variables = dict.fromkeys(
        pair for key in keys for pair in store.contents.listed_recipe(key)[0].named_values
    )
    traces: set[tuple[str, str]] = set()
    for level in store.distinct_details(name):
        if '"variables"' in str(level) or '"credential_traces"' in str(level):
            details = details_of(level)
            variables.update(dict.fromkeys(details.variables.items()))
            traces.update(details.credential_traces.items())
    credentials = Credentials([*variables, *os.environ.items()])
    if traces:
        contents = [text_of(list(store.parameter_values(name).values()))]
        for packed in store.contents.recipes(keys).values():
            contents += [
                text_of(msgspec.to_builtins(packed.recipe)),
                *(f.content for f in packed.files.values()),
            ]
        for variable, trace in sorted(traces):
            if value := traced_value(trace, contents):
                credentials.add_value(variable, value)
    return credentials


def without_credentials(dataset: Dataset, credentials: Credentials) -> Dataset:
    """UIDs and the ids of runs and versions stay, so that the result merges with the original."""
    recipes = {key: packed.without(credentials) for key, packed in dataset.recipes.items()}
    versions = tuple(
        msgspec.structs.replace(
            version,
            recipe=recipes[version.recipe].key if version.recipe else "",
            commit=version.commit and hidden_fields(version.commit, credentials, "subject"),
        )
        for version in dataset.experiment.versions
    )
    experiment = hidden_fields(dataset.experiment, credentials, "notes", "credit", "views", "annotations")
    attachments = {
        digest: File(credentials.hide_in_file(data)) for digest, data in dataset.attachments.items()
    }

    def hidden_details(key: Value) -> str:
        details = _hidden_details(details_of(key), credentials)
        if details.attachments:
            digests = {name: attachments[digest].digest for name, digest in details.attachments.items()}
            details = msgspec.structs.replace(details, attachments=digests)
        return details_key(details)

    runs = replace(
        dataset.runs,
        parameters={
            name: column if column.is_numeric else column.map(credentials.hide_within)
            for name, column in dataset.runs.parameters.items()
        },
        environment=dataset.runs.environment.map(
            lambda key: environment_key(credentials.hide_within(environment_of(key)))
        ),
        details=dataset.runs.details.map(hidden_details),
    )
    return Dataset(
        msgspec.structs.replace(experiment, versions=versions),
        runs,
        dataset.recipe and dataset.recipe.without(credentials),
        {packed.key: packed for packed in recipes.values()},
        dataset.inputs,
        {file.digest: file.content for file in attachments.values()},
    )


def without_repositories(dataset: Dataset) -> Dataset:
    """A version that holds a whole repository, untracked files and all, keeps only its commit and digest."""
    recipes = {key: packed for key, packed in dataset.recipes.items() if not packed.recipe.repository}
    versions = tuple(
        version if version.recipe in recipes else msgspec.structs.replace(version, recipe="")
        for version in dataset.experiment.versions
    )
    own = dataset.recipe
    if own and own.recipe.repository:
        own = PackedRecipe(msgspec.structs.replace(own.recipe, layout=Layout()))
    experiment = msgspec.structs.replace(dataset.experiment, versions=versions)
    return replace(dataset, experiment=experiment, recipe=own, recipes=recipes)


@contextmanager
def store_without_credentials(store: Store, dataset: Dataset) -> Iterator[Store]:
    """A store to render the dataset from: the one that it came from, unless it holds a credential.

    A page escapes and shortens its texts, so a credential cannot be found in it afterwards.
    """
    dataset = without_repositories(dataset)
    hidden = without_credentials(dataset, credentials_of(store, dataset.experiment.name))
    if _texts(hidden) == _texts(dataset):
        yield store
        return
    with TemporaryDirectory(prefix="perfx-") as folder, Store(Path(folder, "store.sqlite")) as other:
        add_dataset(other, hidden)
        yield other


def _texts(dataset: Dataset) -> list[object]:
    runs = dataset.runs
    columns = [runs.details, runs.environment, *runs.parameters.values()]
    return [dataset.experiment, dataset.recipe, [column.levels for column in columns]]


def run_without_credentials(run: Run) -> Run:
    """The run as it may be written to a file of its own."""
    credentials = Credentials([*run.details.variables.items(), *os.environ.items()])
    return msgspec.structs.replace(
        run,
        parameters=credentials.hide_within(run.parameters),
        details=_hidden_details(run.details, credentials),
    )


def _hidden_details(details: Details, credentials: Credentials) -> Details:
    if details.slurm:
        details = msgspec.structs.replace(details, slurm=hidden_fields(details.slurm, credentials, "options"))
    return msgspec.structs.replace(
        details,
        credential_traces={},
        commands=credentials.hide_within(details.commands),
        features=credentials.hide_within(details.features),
        message=credentials.hide_in_output(details.message),
        cleanup_failure=credentials.hide_in_output(details.cleanup_failure),
        unknown={name: credentials.hide_in_output(reason) for name, reason in details.unknown.items()},
        variables={
            name: mark(name) if is_credential(name, value) else credentials.hide(value)
            for name, value in details.variables.items()
        },
    )
