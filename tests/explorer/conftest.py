import asyncio
import html
import re
import time
from contextlib import asynccontextmanager

import pytest

from perfx.core.columns import values_of
from perfx.explorer.launch import make_app
from perfx.operations.samples import add_samples


class User:
    """Presses keys and reads the screen."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def opened(self):
        return self.app.opened

    async def press(self, keys):
        await self.pilot.press(*keys.split())

    async def type(self, text, then="enter"):
        await self.pilot.press(*("space" if letter == " " else letter for letter in text), *then.split())

    async def until(self, condition, patience=30):
        deadline = time.monotonic() + patience
        while not (condition in self.screen if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, f"never saw {condition}:\n{self.screen}"
            await asyncio.sleep(0.03)

    async def settled(self):
        await self.pilot.pause()
        await self.until(lambda: self.app.is_current)
        return self.screen

    @property
    def screen(self):
        lines = {}
        for x, text, y in re.findall(
            r'<text[^>]* x="([\d.]+)"(?=[^>]*>([^<]*))[^>]*-line-(\d+)', self.app.export_screenshot()
        ):
            lines[int(y)] = lines.get(int(y), "").ljust(round(float(x) / 12.2)) + html.unescape(text).strip(
                "\n"
            )
        return "\n".join(line.replace("\xa0", " ").rstrip() for _, line in sorted(lines.items()))

    @property
    def messages(self):
        return "\n".join(self.app.told)

    def column(self, name, count=3):
        sheet = self.opened.sheet
        return values_of(sheet.frame.take(name, sheet.rows[:count]))


@pytest.fixture
def samples(store):
    add_samples(store)


@pytest.fixture
def explore(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TEXTUAL_THEME", raising=False)

    @asynccontextmanager
    async def start(name="", size=(120, 36)):
        app = make_app(store, name)
        app.told, tell = [], app.tell
        app.tell = lambda message, **options: (app.told.append(message), tell(message, **options))
        app.key_bar.update = lambda keys=None, status=None, update=app.key_bar.update: update(keys)
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            yield User(app, pilot)

    return start
