"""Draws docs/screenshot.svg from the samples: python -m scripts.screenshot"""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from perfx.explorer.launch import make_app
from perfx.operations.samples import add_samples
from perfx.storage.store import Store


async def screenshot(store: Store) -> str:
    app = make_app(store, "7z-flags")
    async with app.run_test(size=(132, 32)) as pilot:
        await pilot.press("j", "l", "l")
        while not app.plot.is_current:
            await pilot.pause(0.05)
        return app.export_screenshot(simplify=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Store(Path(folder, "store")) as store:
        add_samples(store)
        # Without its web font, the picture loads nothing.
        picture = re.sub(r"@font-face \{.*?\}", "", asyncio.run(screenshot(store)), flags=re.DOTALL)
    picture = picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
    picture = picture.replace("<text ", '<text xml:space="preserve" ')
    (Path(__file__).parents[1] / "docs" / "screenshot.svg").write_text(picture, encoding="utf-8")
