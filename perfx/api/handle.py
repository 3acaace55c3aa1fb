"""What every part of the API's `Experiment` builds on."""

from perfx.core.errors import PerfxError
from perfx.storage.store import Store


class ExperimentHandle:
    """Refers to an experiment by its id, so that it survives a rename, here or in another process."""

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._id = store.id_of(name)
        self._last_name = name

    @property
    def name(self) -> str:
        name = self._store.name_of(self._id)
        if name is None:
            raise PerfxError(f"The experiment {self._last_name} was deleted.")
        self._last_name = name
        return name
