"""The keys of the hosts screen, and jobs that were left with Slurm."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.explorer.app import Explorer
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.hosts import HostsScreen
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import Form
from perfx.explorer.screens.reader import Reader
from perfx.operations import hosts
from perfx.operations.doctor import Survey, doctor
from perfx.operations.hosts import LOCAL, Host, HostOptions
from perfx.operations.jobs import list_jobs
from perfx.storage.store import Store

_COLLECT_SECONDS = 60


async def manage(app: Explorer) -> None:
    checks: dict[Host, Survey | str] = {}
    cursor = ""
    while True:
        saved = [Host(LOCAL), *hosts.saved_hosts(app.store).values()]
        offered = [Host(alias, alias) for alias in hosts.unsaved_aliases(app.store)]
        if not (answer := await app.ask(HostsScreen(saved, offered, checks, cursor))):
            return
        key, host = answer
        cursor = host.name
        try:
            if key in ("a", "e"):
                blank = host.name == LOCAL or (key == "a" and host in saved)
                cursor = await app.ask(_form(app, None if blank else host)) or cursor
            elif key == "x":
                await _remove(app, host.name)
            else:
                await _clean(app, host.name)
        except PerfxError as error:
            app.tell(str(error), error=True)


async def examine(app: Explorer) -> None:
    answer = await app.in_thread(doctor)
    answer.title = "This machine"
    await app.ask(AnswerReader(answer))


async def _remove(app: Explorer, name: str) -> None:
    if await app.ask(Reader(f"Remove {name}?", "Its runs stay.", [("y", "remove")])):
        hosts.remove_host(app.store, name)


async def _clean(app: Explorer, name: str) -> None:
    if await app.ask(Reader(f"Clean {name}?", "perfx's files and builds there go.", [("y", "clean")])):
        app.report(await app.with_store(lambda store: hosts.clean_hosts(store, [name])))


def _form(app: Explorer, host: Host | None) -> Form[str]:
    """A form that saves a new or edited host, and answers with its name."""
    fields = {
        "Name": host.name if host else "",
        "Destination: user@host, an SSH alias, or slurm:PARTITION@HOST": host.target if host else "",
        "Groups (optional)": " ".join(host.groups) if host else "",
        "Work folder (optional)": host.folder if host else "",
        "Set-up, such as module load gcc (optional)": " && ".join(host.setup) if host else "",
    }

    def accept(texts: dict[str, str]) -> str:
        name, destination, groups, folder, setup = texts.values()
        options = HostOptions(
            destination=destination, folder=folder, setup=[setup], groups=groups.replace(",", " ").split()
        )
        hosts.add_host(app.store, name, options, in_place_of=host.name if host else "")
        return name

    return Form("Host", fields, accept)


async def slurm_jobs(app: Explorer) -> None:
    """Collect what has finished, and offer to cancel a job that has not."""
    jobs = (await app.with_store(list_jobs)).data
    _announce(app, jobs)
    for error in {job["error"] for job in jobs if job["error"]}:
        app.tell(error, error=True)
    choices = [Choice(job, job["title"], job["state"]) for job in jobs if not job["finished"]]
    if not choices:
        app.tell("No job waits with Slurm.")
        return
    job = await app.ask(Picker("Jobs with Slurm", choices))
    if not job:
        return
    if await app.ask(
        Reader(f"Cancel {job['title']}?", "Its finished samples are kept.", [("y", "cancel it")])
    ):
        _announce(app, (await app.with_store(partial(list_jobs, cancel=job["id"]))).data)


async def keep_collecting(app: Explorer) -> None:
    """Collect results now and then. A cluster that does not answer is tried again later, without a word."""

    def collect() -> list[dict[str, Any]]:
        with Store(app.store.path) as store:
            return list(list_jobs(store).data)

    while True:
        with suppress(PerfxError):
            _announce(app, await asyncio.to_thread(collect))
        await asyncio.sleep(_COLLECT_SECONDS)


def _announce(app: Explorer, jobs: list[dict[str, Any]]) -> None:
    for job in jobs:
        if job["collected"]:
            app.tell(f"Collected {counted(len(job['collected']), 'run')} of {job['title']}: {job['state']}.")
