"""The saved hosts, and what each can measure."""

import asyncio
from collections.abc import Iterable, Sequence

from rich.text import Text
from textual.widget import Widget

from perfx.core.text import fit, printable
from perfx.explorer.screens.dialog import Dialog
from perfx.explorer.widgets.lines import explorer_of
from perfx.explorer.widgets.menu import STEPS_WITH_LETTERS, Item, Menu
from perfx.explorer.widgets.page import Page, plain_lines
from perfx.operations.doctor import Survey, surveys
from perfx.operations.hosts import Host

_KEYS = [
    ("c", "check"),
    ("C", "check all"),
    ("a", "add"),
    ("e", "edit, group"),
    ("x", "remove"),
    ("X", "clean"),
]
_CHECKING = "Checking…"


class HostsScreen(Dialog[tuple[str, Host]]):
    """It checks hosts itself. For any other action it answers with the key and the cursor's host."""

    DEFAULT_CSS = "HostsScreen #dialog Menu { height: 35%; } HostsScreen Page { margin-top: 1; }"

    def __init__(
        self,
        hosts: Sequence[Host],
        offered: Sequence[Host],
        checks: dict[Host, Survey | str],
        start: str = "",
    ) -> None:
        """`checks` outlives the screen, so that a check goes on while a form is open."""
        super().__init__("Hosts", _KEYS, "page")
        self.hosts, self.offered, self.checks = hosts, offered, checks
        self.start = next((host for host in hosts if host.name == start), None)
        self.menu, self.page = Menu(), Page()
        self.page.can_focus = False

    def body(self) -> Iterable[Widget]:
        return (self.menu, self.page)

    def typed(self) -> None:
        self.show()
        self.set_interval(0.2, self.show)

    def show(self) -> None:
        items = [self._item(host) for host in self.hosts]
        if self.offered:
            items.append(
                Item(None, Text("In your SSH config", explorer_of(self).colours.faint), heading=True)
            )
        self.menu.fill(items + [self._item(host) for host in self.offered], self.menu.value or self.start)
        check = self.checks.get(self.menu.value, "Press c to reach it, and list its compilers and sensors.")
        text = check if isinstance(check, str) else "\n".join(f"{k:14} {v}" for k, v in check.lines())
        self.page.show(plain_lines(text))

    def pressed(self, key: str) -> bool:
        if step := STEPS_WITH_LETTERS.get(key):
            self.menu.move(step)
        elif key in ("c", "C", "enter"):
            self.app.run_worker(self._check(self.hosts if key == "C" else [self.menu.value]))
        elif key in dict(_KEYS):
            self.finish((key, self.menu.value))
        elif key == "q":
            self.finish(None)
        else:
            return False
        self.show()
        return True

    async def _check(self, hosts: Sequence[Host]) -> None:
        self.checks.update(dict.fromkeys(hosts, _CHECKING))
        self.checks.update(zip(hosts, await asyncio.to_thread(surveys, hosts), strict=True))

    def _item(self, host: Host) -> Item:
        check = self.checks.get(host, "")
        if isinstance(check, Survey):
            state = f"✓ load {check.load:.2f}"
        else:
            state = check if check in ("", _CHECKING) else "✗ unreachable"
        cells = zip((host.name, host.target, " ".join(host.groups)), (16, 26, 14), strict=True)
        return Item(
            host,
            Text.assemble(
                *(part for text, width in cells for part in (fit(printable(text), width), " ")), state
            ),
        )
