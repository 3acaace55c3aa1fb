"""What the explorer remembers from one start to the next."""

from msgspec import Struct

from perfx.explorer.workspace import Place
from perfx.storage.store import Store

_SETTING = "explorer"
_MOST_FILTERS = 100


class Memory(Struct):
    """It refers to experiments by id, so that a rename loses nothing."""

    experiment_id: int = 0
    places_by_id: dict[int, Place] = {}
    filters: list[str] = []
    """The filters that were typed, oldest first."""
    theme: str = ""
    host: str = ""
    hosts: list[str] = []
    """The hosts that reruns have reached, latest first."""

    @staticmethod
    def of(store: Store) -> "Memory":
        return store.setting(_SETTING, Memory) or Memory()

    def save(self, store: Store) -> None:
        self.places_by_id = {key: place for key, place in self.places_by_id.items() if store.name_of(key)}
        store.put_setting(_SETTING, self)

    def note_filter(self, text: str) -> None:
        if text:
            self.filters = [*(old for old in self.filters if old != text), text][-_MOST_FILTERS:]
