"""Starting jobs on git revisions: a comparison with one, a range of them, and a bisection."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.running import checked, present, start
from perfx.explorer.screens.picker import FilePicker
from perfx.explorer.screens.prompt import Form
from perfx.operations.bench import Bench, bench
from perfx.operations.bisect import bisect as bisect_point
from perfx.operations.job import Job, Options
from perfx.operations.run import run_recipe
from perfx.storage.store import Store

_HOST = "Host"


async def bench_against(app: Explorer) -> None:
    def job(store: Store, texts: dict[str, str]) -> Job:
        commands = Bench([texts["Command"]], build=texts["Build (optional)"])
        return bench(store, commands, _options(texts), against=texts["Revision"])

    await _ask(
        app, "Bench against a revision", {"Command": "", "Build (optional)": "", "Revision": "HEAD"}, job
    )


async def run_against(app: Explorer) -> None:
    if path := await app.ask(FilePicker("Run a recipe against a revision")):

        def job(store: Store, texts: dict[str, str]) -> Job:
            return run_recipe(store, Path(path), _options(texts), against=texts["Revision"])

        await _ask(app, "Run against a revision", {"Revision": "HEAD"}, job)


async def run_range(app: Explorer) -> None:
    if path := await app.ask(FilePicker("Run a recipe over a range of commits")):

        def job(store: Store, texts: dict[str, str]) -> Job:
            if not (most := texts["Most commits"]).isdecimal():
                raise PerfxError("Most commits must be a whole number.")
            return run_recipe(
                store, Path(path), _options(texts), revisions=texts["Range"], most_commits=int(most)
            )

        await _ask(app, "Run over commits", {"Range": "HEAD~20..HEAD", "Most commits": "50"}, job)


async def bisect(app: Explorer) -> None:
    address = app.opened.address

    def job(store: Store, texts: dict[str, str]) -> Job:
        good, bad = texts["Older revision"], texts["Newer revision"]
        return bisect_point(store, address, good, bad, _options(texts), metric=texts["Metric"])

    await _ask(
        app, "Bisect this point", {"Older revision": "", "Newer revision": "HEAD", "Metric": "time"}, job
    )


async def _ask(
    app: Explorer, title: str, fields: dict[str, str], job: Callable[[Store, dict[str, str]], Job]
) -> None:
    def accept(texts: dict[str, str]) -> Callable[[Store], Job]:
        if empty := [name for name, text in texts.items() if not text and "optional" not in name]:
            raise PerfxError(f"Fill in: {', '.join(empty)}.")
        return checked(app, lambda store: job(store, texts))

    if make := await app.ask(Form(title, fields | {_HOST: "local"}, accept)):
        await start(app, make, partial(present, app, title, go=True))


def _options(texts: dict[str, str]) -> Options:
    return Options(on=(texts[_HOST],))
