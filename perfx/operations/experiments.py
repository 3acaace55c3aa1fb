"""Merging, renaming and deleting experiments, and adding the samples."""

from collections.abc import Sequence

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.render.document import Answer
from perfx.storage.store import Store


def merge_experiments(store: Store, names: Sequence[str], into: str = "") -> Answer:
    """Copy the experiments' runs into another, which by default is the first of them."""
    from perfx.operations.manage import merge

    if not names:
        raise PerfxError("Name the experiments to merge.")
    target = into or store.experiment(names[0]).name
    sources = [name for name in dict.fromkeys(names) if name != target]
    if not sources:
        raise PerfxError(f"Name another experiment to merge into {target}.")
    added = merge(store, sources, target)
    message = f"{target} gained {counted(added.new_runs, 'run')}, and has {counted(added.points, 'point')}."
    return Answer(data=added._asdict(), messages=[message])


def rename_experiment(store: Store, name: str, new_name: str) -> Answer:
    store.rename(name, new_name)
    return Answer(data={"experiment": new_name}, messages=[f"Renamed {name} to {new_name}."])


def describe_deletion(store: Store, names: Sequence[str]) -> str:
    """What deleting these experiments would remove, for asking the user: `old (12 runs)`."""
    return ", ".join(f"{name} ({counted(len(store.uids(name)), 'run')})" for name in dict.fromkeys(names))


def delete_experiments(store: Store, names: Sequence[str]) -> Answer:
    """Delete all of them with their runs, or none. It does not ask."""
    names = list(dict.fromkeys(names))
    with store.transaction():
        described = describe_deletion(store, names)
        for name in names:
            store.delete(name)
    return Answer(data={"deleted": names}, messages=[f"Deleted {described}."])


def add_missing_samples(store: Store) -> Answer:
    from perfx.operations.samples import add_samples

    added = add_samples(store)
    message = f"Added {', '.join(added)}." if added else "The store already has every sample."
    return Answer(data={"added": added}, messages=[message])
