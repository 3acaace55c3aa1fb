"""Listing, saving, grouping, removing and cleaning hosts. `doctor` checks them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from perfx.core.text import suggested
from perfx.core.units import format_quantity
from perfx.measuring import hosts
from perfx.measuring.hosts import host_choices, saved_hosts
from perfx.render.document import Answer, Preformatted
from perfx.runners.host import LOCAL, Host
from perfx.storage.store import Store

__all__ = [
    "LOCAL",
    "Host",
    "HostOptions",
    "add_host",
    "clean_hosts",
    "group_hosts",
    "host_choices",
    "list_hosts",
    "remove_host",
    "saved_hosts",
    "unsaved_aliases",
]


@dataclass(frozen=True, kw_only=True)
class HostOptions:
    destination: str = ""
    """What `--on` takes. By default it is the host's name."""
    folder: str = ""
    setup: Sequence[str] = ()
    groups: Sequence[str] = ()


def list_hosts(store: Store) -> Answer:
    saved = saved_hosts(store).values()
    width = max((len(host.name) for host in saved), default=0)
    lines = [f"{host.name:{width}}  {host.target}{_details(host)}" for host in saved]
    messages = []
    if not saved:
        messages.append(
            "No host is saved. Add one with `perfx hosts add NAME user@host`, or give --on user@host."
        )
    if aliases := unsaved_aliases(store):
        messages.append(f"From your SSH config, ready for --on: {', '.join(aliases)}")
    return Answer(
        blocks=[Preformatted(lines)] if lines else [],
        data=[_as_json(host) for host in saved],
        messages=messages,
    )


def unsaved_aliases(store: Store) -> list[str]:
    """The hosts in the user's SSH config that are not saved in the store."""
    saved = saved_hosts(store)
    return [alias for alias in hosts.ssh_aliases() if alias not in saved]


def add_host(store: Store, name: str, options: HostOptions, *, in_place_of: str = "") -> Answer:
    """Save a host. If `in_place_of` names a saved host, that one is removed in the same step."""
    with store.transaction():
        if in_place_of in saved_hosts(store):
            hosts.remove_host(store, in_place_of)
        host = hosts.add_host(
            store,
            name,
            options.destination,
            folder=options.folder,
            setup=options.setup,
            groups=options.groups,
        )
    return Answer(
        data=_as_json(host), messages=[f"Saved {name}. Try it: {suggested('hosts', 'check', name)}"]
    )


def group_hosts(store: Store, group: str, names: Sequence[str]) -> Answer:
    """Make a group of exactly these saved hosts. With none, remove the group."""
    hosts.group_hosts(store, group, names)
    message = f"The group {group} holds {', '.join(names)}." if names else f"No host is in {group} now."
    return Answer(data={"group": group, "hosts": list(names)}, messages=[message])


def remove_host(store: Store, name: str) -> Answer:
    hosts.remove_host(store, name)
    return Answer(data={"removed": name}, messages=[f"Removed {name}. Its runs stay."])


def clean_hosts(store: Store, names: Sequence[str]) -> Answer:
    """Remove the files and builds that perfx put on these hosts. The data are the bytes freed on each."""
    freed = {host.name: hosts.clean_host(store, host) for host in hosts.resolve_hosts(store, names)}
    messages = [f"Freed {format_quantity(size, 'B')} on {name}." for name, size in freed.items()]
    return Answer(data=freed, messages=messages)


def _details(host: Host) -> str:
    facts = {"groups": ", ".join(host.groups), "folder": host.folder, "setup": "; ".join(host.setup)}
    return "".join(f"  · {topic} {text}" for topic, text in facts.items() if text)


def _as_json(host: Host) -> dict[str, Any]:
    return {
        "name": host.name,
        "folder": host.folder,
        "setup": list(host.setup),
        "groups": list(host.groups),
        "destination": host.target,
    }
