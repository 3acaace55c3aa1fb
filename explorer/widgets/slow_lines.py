"""Lines that take a while to make, and so are made off the screen's thread."""

import asyncio
from collections.abc import Callable, Sequence

from rich.text import Text
from textual.worker import Worker

from perfx.explorer.widgets.lines import Lines

_SETTLE_SECONDS = 0.06  # Longer than a held key's repeat, so that paging is not slowed by drawing.


class SlowLines(Lines):
    is_current = True
    _key: object = None
    _make: Callable[[], Sequence[Text]] = list
    _making: Worker[None] | None = None

    def want(self, key: object, make: Callable[[], Sequence[Text]] = list) -> None:
        """Show what `make` returns, unless `key` is the same as the last time."""
        if key != self._key:
            self._key, self._make, self.is_current = key, make, False
            if not self._making or self._making.is_finished:
                self._making = self.run_worker(self._catch_up)

    async def _catch_up(self) -> None:
        while not self.is_current:
            key = self._key
            await asyncio.sleep(_SETTLE_SECONDS)
            lines = await asyncio.to_thread(self._make) if key is self._key else []
            if key is self._key:
                self.show(lines)
                self.is_current = True
