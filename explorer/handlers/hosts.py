"""The hosts screen's keys, and jobs that were left with Slurm."""

import asyncio
from contextlib import suppress
from functools import partial

from perfx.core.errors import PerfxError
from perfx.core.text import counted
from perfx.core.units import format_quantity
from perfx.explorer.app import Explorer
from perfx.explorer.screens.hosts import HostsScreen
from perfx.explorer.screens.picker import Choice, Picker
from perfx.explorer.screens.prompt import Form
from perfx.explorer.screens.reader import Reader
from perfx.measuring import detached, hosts
from perfx.measuring.doctor import Survey
from perfx.runners.host import LOCAL, Host
from perfx.storage.store import Store

_COLLECT_SECONDS = 60


async def manage(app: Explorer) -> None:
    checks: dict[Host, Survey | str] = {}
    name = ""
    while True:
        saved = hosts.saved_hosts(app.store)
        offered = [Host(alias, alias) for alias in hosts.ssh_aliases() if alias not in saved]
        if not (answer := await app.ask(HostsScreen([Host(LOCAL), *saved.values()], offered, checks, name))):
            return
        key, host = answer
        name = host.name
        try:
            name = await _act(app, key, host) or name
        except PerfxError as error:
            app.tell(str(error), error=True)


async def _act(app: Explorer, key: str, host: Host) -> str | None:
    """Gives the name of a host that was saved."""
    if key in "ae":
        blank = host.name == LOCAL or (key == "a" and host.name in hosts.saved_hosts(app.store))
        return await app.ask(_form(app, None if blank else host))
    if key == "x":
        if await app.ask(Reader(f"Remove {host.name}?", "Its runs stay.", [("y", "remove")])):
            hosts.remove_host(app.store, host.name)
    elif await app.ask(Reader(f"Clean {host.name}?", "perfx's files and builds there go.", [("y", "clean")])):
        freed = await app.with_store(partial(hosts.clean_host, host=host))
        app.tell(f"Freed {format_quantity(freed, 'B')} on {host.name}.")
    return None


def _form(app: Explorer, host: Host | None) -> Form[str]:
    fields = {
        "Name": host.name if host else "",
        "Destination: user@host, an SSH alias, or slurm:PARTITION@HOST": host.target if host else "",
        "Groups (optional)": " ".join(host.groups) if host else "",
        "Work folder (optional)": host.folder if host else "",
        "Set-up, such as module load gcc (optional)": " && ".join(host.setup) if host else "",
    }

    def accept(texts: dict[str, str]) -> str:
        name, destination, groups, folder, setup = texts.values()
        with app.store.transaction():
            if host and host.name in hosts.saved_hosts(app.store):
                hosts.remove_host(app.store, host.name)
            grouped = groups.replace(",", " ").split()
            hosts.add_host(app.store, name, destination, folder=folder, setup=[setup], groups=grouped)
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
