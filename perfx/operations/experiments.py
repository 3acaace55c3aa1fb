"""Merging, renaming and deleting experiments, and adding the samples."""

from collections.abc import Sequence

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.operations.undo import HOW_TO_UNDO, note_step, set_aside_by
from perfx.render.document import Answer
from perfx.storage.store import Store
from perfx.storage.undo_log import Deletion


def merge_experiments(store: Store, names: Sequence[str], into: str = "") -> Answer:
    """Copy the experiments' runs into another, which by default is the first of them."""
    from perfx.operations.exclude import differing_exclusions
    from perfx.operations.merging import merge

    if not names:
        raise PerfxError("Name the experiments to merge.")
    target = into or store.experiment(names[0]).name
    sources = [name for name in dict.fromkeys(names) if name != target]
    if not sources:
        raise PerfxError(f"Name another experiment to merge into {target}.")
    added = merge(store, sources, target)
    message = f"{target} gained {counted(added.new_runs, 'run')}, and has {counted(added.points, 'point')}."
    notes = [note for name in sources for note in differing_exclusions(store, target, store.runs(name))]
    return Answer(data=added._asdict(), messages=[message, *notes])


def rename_experiment(store: Store, name: str, new_name: str) -> Answer:
    store.rename(name, new_name)
    return Answer(data={"experiment": new_name}, messages=[f"Renamed {name} to {new_name}."])


def describe_deletion(store: Store, names: Sequence[str], *, purge: bool = False) -> str:
    """What deleting these experiments would remove, for asking the user: `old (12 runs)`."""
    doomed = _to_delete(store, names, purge)
    return ", ".join(f"{name} ({counted(store.run_count(name), 'run')})" for name in doomed)


def _to_delete(store: Store, names: Sequence[str], purge: bool) -> list[str]:
    """A purge also takes what lies deleted under these names, and with no name, all that does."""
    if not purge:
        if not names:
            raise PerfxError("Name the experiments to delete.")
        return list(dict.fromkeys(names))
    aside = set_aside_by(store, store.steps())
    former_names = {former for _, former in aside}
    named = [name for name in names if name in store or name not in former_names]
    return list(dict.fromkeys([*named, *(name for name, former in aside if former in names or not names)]))


def delete_experiments(store: Store, names: Sequence[str], *, purge: bool = False) -> Answer:
    """Delete all of them with their runs, or none. It does not ask. Only a purge cannot be undone."""
    with store.transaction():
        doomed, described = _to_delete(store, names, purge), describe_deletion(store, names, purge=purge)
        if purge:
            store.delete(*doomed)
            store.prune_steps()
        else:
            note_step(store, [Deletion(store.set_aside(name), name) for name in doomed])
    if not purge:
        return Answer(data={"deleted": doomed}, messages=[f"Deleted {described}.", HOW_TO_UNDO])
    messages = [f"Deleted {described} for good." if doomed else "Nothing lies deleted."]
    try:
        store.shrink()
    except PerfxError as error:  # Shrinking needs free room. The deletion stands.
        messages.append(f"The file has not shrunk. {error} `perfx delete --purge` tries again.")
    return Answer(data={"deleted": doomed}, messages=messages)


def add_missing_samples(store: Store) -> Answer:
    from perfx.operations.samples import add_samples

    added = add_samples(store)
    message = f"Added {', '.join(added)}." if added else "The store already has every sample."
    return Answer(data={"added": added}, messages=[message])
