"""What the explorer remembers from one start to the next."""

from msgspec import Struct, field

from perfx.explorer.workspace import Place
from perfx.storage.store import Store

_SETTING = "explorer"
_MOST_FILTERS = 100


class PaneChoices(Struct):
    """How the user changed the panes. Whatever is not set here follows the size of the terminal."""

    shown: dict[str, bool] = {}
    table_share: float | None = None
    """The table's share of the height that it divides with the plots."""
    side_extra: int = 0
    """Columns added to the panes at the side, or taken from them."""


class Memory(Struct):
    """It refers to experiments by id, so that a rename loses nothing."""

    experiment_id: int = 0
    places_by_id: dict[int, Place] = {}
    filters: list[str] = []
    """The filters that were typed, oldest first."""
    theme: str = ""
    panes: PaneChoices = field(default_factory=PaneChoices)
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
