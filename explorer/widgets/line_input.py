"""A one-line input whose edits take effect at once."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

_EDITS = {
    key: binding.action
    for binding in Binding.make_bindings(Input.BINDINGS)
    if binding.action != "submit"
    for key in binding.key.split(",")
}


class LineInput(Input):
    """Textual queues typed letters and editing keys apart, so that fast typing can arrive out of order."""

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, select_on_focus=False)
        self.cursor_blink = False

    def put(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)

    async def edit(self, event: events.Key | events.Paste) -> bool:
        """Apply the event if it is an edit, and return whether it was."""
        if isinstance(event, events.Paste):
            self.replace(" ".join(event.text.splitlines()), *self.selection)
        elif event.is_printable and event.character:
            self.replace(event.character, *self.selection)
        elif event.key in _EDITS:
            await self.run_action(_EDITS[event.key])
        else:
            return False
        return True
