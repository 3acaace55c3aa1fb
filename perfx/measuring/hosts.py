"""Saved hosts and their groups. A host's entry holds no secret: keys and options stay with ssh."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.text import suggested
from perfx.runners.host import LOCAL, Host, parse_host
from perfx.runners.machine import Machine, job_number
from perfx.storage.store import Store

_SETTING = "hosts"
_MOST_INCLUDED = 16  # As deep as ssh itself goes.


def saved_hosts(store: Store) -> dict[str, Host]:
    return {host.name: host for host in store.setting(_SETTING, list[Host]) or []}


def resolve_hosts(store: Store, names: Iterable[str]) -> list[Host]:
    """The hosts that these names stand for. Each is what `--on` takes, commas included."""
    saved = saved_hosts(store)
    hosts: list[Host] = []
    for name in filter(None, (part.strip() for text in names for part in text.split(","))):
        hosts += [host for host in saved.values() if name in host.groups] or [parse_host(name, saved)]
    if not hosts:
        raise PerfxError(f"Name a host, or {LOCAL}.")
    return list(dict.fromkeys(hosts))


def host_choices(store: Store) -> list[str]:
    """The names to offer to a user who is choosing where to run."""
    saved = saved_hosts(store)
    groups = (group for host in saved.values() for group in host.groups)
    return list(dict.fromkeys([LOCAL, *saved, *groups, *ssh_aliases()]))


def add_host(
    store: Store,
    name: str,
    destination: str = "",
    *,
    folder: str = "",
    setup: Sequence[str] = (),
    groups: Sequence[str] = (),
) -> Host:
    """Save a host, or replace the one of that name. The destination is by default the name itself."""
    with store.transaction():
        saved = saved_hosts(store)
        base = parse_host(destination or name, saved)
        own_groups = saved[name].groups if name in saved else ()
        saved[name] = replace(
            base,
            name=name,
            folder=folder or base.folder,
            setup=tuple(line for text in setup for line in text.splitlines() if line.strip()) or base.setup,
            groups=tuple(dict.fromkeys(groups)) or own_groups,
        )
        _save(store, saved)
    return saved[name]


def group_hosts(store: Store, group: str, names: Sequence[str]) -> None:
    """Make the group hold exactly these hosts. With none, remove it."""
    with store.transaction():
        saved = saved_hosts(store)
        for name in names:
            _saved(saved, name)
        for name, host in saved.items():
            others = tuple(other for other in host.groups if other != group)
            saved[name] = replace(host, groups=(*others, group) if name in names else others)
        _save(store, saved)


def remove_host(store: Store, name: str) -> None:
    """Forget a host. Its runs stay, and so does what perfx put on it."""
    with store.transaction():
        saved = saved_hosts(store)
        del saved[_saved(saved, name).name]
        _save(store, saved)


def clean_host(store: Store, host: Host) -> int:
    """Remove the files and builds that perfx put there, once no perfx uses them. Returns the bytes freed."""
    from perfx.measuring.detached import detached_jobs

    for job in detached_jobs(store):
        if (job.host.destination, job.host.folder) == (host.destination, host.folder):
            raise PerfxError(f"Job {job.id[:8]} still needs its files on {host.name}. See `perfx jobs`.")
    with closing(Machine(host)) as machine:
        machine.connect()
        machine.ask("lock", job=job_number())
        return int(machine.ask("clean")["freed"])


def ssh_aliases(config: Path | None = None, depth: int = 0) -> list[str]:
    """The hosts that the user's SSH config names outright, in the files that it includes too."""
    folder = Path(os.path.expanduser("~/.ssh"))
    try:
        text = (config or folder / "config").read_text(errors="replace")
    except OSError:
        return []
    aliases = []
    for keyword, rest in re.findall(
        r"^[ \t]*(host|include)[ \t=]+([^#\n]*)", text, re.IGNORECASE | re.MULTILINE
    ):
        for word in (quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', rest)):
            if keyword.lower() == "host":
                if re.fullmatch(r"\w[\w.-]*", word):  # Otherwise it is a pattern.
                    aliases.append(word)
            elif depth < _MOST_INCLUDED:
                pattern = folder / os.path.expanduser(word)
                for path in sorted(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor)))):
                    aliases += ssh_aliases(path, depth + 1)
    return list(dict.fromkeys(aliases))


def _saved(saved: dict[str, Host], name: str) -> Host:
    if name not in saved:
        hint = did_you_mean(name, saved) or "Add it with `perfx hosts add`."
        raise PerfxError(f"No saved host is called {name}. {hint}")
    return saved[name]


def _save(store: Store, saved: dict[str, Host]) -> None:
    groups = {group for host in saved.values() for group in host.groups}
    for name in (*saved, *groups):
        if not re.fullmatch(r"\w[\w.@-]*", name) or name == LOCAL or re.fullmatch("slurm(@.*)?", name):
            raise PerfxError(
                f"{name!r} cannot name a host or group. "
                f"Give a short name: `{suggested('hosts', 'add', 'NAME', name)}`."
            )
    if both := groups & saved.keys():
        raise PerfxError(f"{min(both)} cannot name both a host and a group.")
    store.put_setting(_SETTING, list(saved.values()))
