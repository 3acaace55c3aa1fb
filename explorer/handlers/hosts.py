"""The keys of the hosts screen, and jobs that were left with Slurm."""

import asyncio
from contextlib import suppress
from functools import partial

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.explorer.app import Explorer
from perfx.explorer.screens.answer import AnswerReader
from perfx.explorer.screens.hosts import HostsScreen
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import Form
from perfx.explorer.screens.reader import Reader
from perfx.measuring import detached
from perfx.operations import hosts
from perfx.operations.doctor import Survey, doctor
from perfx.operations.hosts import LOCAL, Host, HostOptions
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
    await _collect(app)
    choices = [Choice(job, job.title, job.queue_state) for job in detached.detached_jobs(app.store)]
    if not choices:
        app.tell("No job waits with Slurm.")
    elif (job := await app.ask(Picker("Jobs with Slurm", choices))) and await app.ask(
        Reader(f"Cancel {job.title}?", "Its finished samples are kept.", [("y", "cancel it")])
    ):
        await app.with_store(partial(detached.cancel_job, job=job))


async def keep_collecting(app: Explorer) -> None:
    """A cluster that does not answer is tried again later, without a word."""

    def collect() -> list[detached.Collected]:
        with Store(app.store.path) as store:
            return detached.collect(store)

    while True:
        with suppress(PerfxError):
            _announce(app, await asyncio.to_thread(collect))
        await asyncio.sleep(_COLLECT_SECONDS)


async def _collect(app: Explorer) -> None:
    results = await app.with_store(detached.collect)
    _announce(app, results)
    for error in {result.error for result in results} - {""}:
        app.tell(error, error=True)


def _announce(app: Explorer, results: list[detached.Collected]) -> None:
    for job, runs, _ in results:
        if runs:
            app.tell(f"Collected {counted(len(runs), 'run')} of {job.title}: {job.queue_state}.")
