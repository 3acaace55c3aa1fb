"""Finding what the explorer is to open."""

import os
from collections.abc import Callable

from perfx.storage.store import Store


def prepare_to_explore(
    store: Store, target: str, progress: Callable[[str, int, int], None]
) -> tuple[str, tuple[str, ...]]:
    """The experiment that the target names, and any messages for the user.

    A file is imported first. With no target the name is empty, and a new store gets the samples.
    """
    if not target:
        if store.is_new:
            from perfx.operations.samples import add_samples

            add_samples(store)
        return "", ()
    if target not in store and (os.path.exists(target) or target.startswith("openml:")):
        from perfx.operations.importing import open_file

        return open_file(store, target, progress)
    store.id_of(target)  # Refuses an unknown name, and suggests the nearest.
    return target, ()
