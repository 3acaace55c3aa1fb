"""Draws docs/screenshot.svg: python -m scripts.screenshot

It measures the sample compressor, edits its source and reruns it in the explorer, so the verdict in the
picture is a real one. That takes about half a minute, and needs a C compiler and a quiet machine.
"""

import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from perfx.explorer.launch import make_app
from perfx.operations.samples import add_samples
from perfx.storage.store import Store

ROOT = Path(__file__).parents[1]


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{path} no longer has {old}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def measure_and_edit(folder: Path, store: Store) -> None:
    shutil.copytree(ROOT / "sample_data" / "recipes" / "compress", folder)
    edit(folder / "recipe.toml", 'name = "compress"', 'name = "lz"')
    edit(folder / "recipe.toml", "threads = [1, 2, 4]", "threads = [1, 2]")
    command = [sys.executable, "-m", "perfx", "--store", str(store.path), "run", str(folder / "recipe.toml")]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    edit(folder / "lz.c", "MOST_TRIES = 48", "MOST_TRIES = 12")


async def rerun_all(store: Store) -> str:
    app = make_app(store, "lz")
    async with app.run_test(size=(160, 40)) as pilot:
        await pilot.press("a", "r")
        while not app.jobs.entries or app.jobs.unfinished:
            await asyncio.sleep(0.5)
        app.opened.clear_selection()
        app.clear_notifications()
        await pilot.press("home", "l")
        await pilot.pause()
        while not app.is_current:
            await pilot.pause(0.05)
        app.key_bar.update(status="")
        return app.export_screenshot(simplify=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, Store(Path(scratch, "store")) as store:
        add_samples(store)
        measure_and_edit(Path(scratch, "lz"), store)
        # Without its web font, the picture loads nothing.
        picture = re.sub(r"@font-face \{.*?\}", "", asyncio.run(rerun_all(store)), flags=re.DOTALL)
    picture = picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
    picture = picture.replace("<text ", '<text xml:space="preserve" ')
    (ROOT / "docs" / "screenshot.svg").write_text(picture, encoding="utf-8")
