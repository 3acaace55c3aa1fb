"""The machines that a store can measure on."""

from typing import Any

from perfx.operations import doctor, hosts
from perfx.operations.views import Names, several
from perfx.storage.store import Store


class Hosts:
    _store: Store

    def hosts(self) -> list[dict[str, Any]]:
        """The saved hosts, as `perfx hosts --json` lists them."""
        return list(hosts.list_hosts(self._store).data)

    def add_host(
        self, name: str, destination: str = "", *, folder: str = "", setup: Names = (), groups: Names = ()
    ) -> None:
        """Save a host. The destination is what `--on` takes, and by default the name itself."""
        options = hosts.HostOptions(
            destination=destination, folder=folder, setup=several(setup), groups=several(groups)
        )
        hosts.add_host(self._store, name, options)

    def group_hosts(self, group: str, names: Names) -> None:
        """Make a group of exactly these saved hosts. With none, remove the group."""
        hosts.group_hosts(self._store, group, several(names))

    def remove_host(self, name: str) -> None:
        """Forget a saved host. Its runs stay."""
        hosts.remove_host(self._store, name)

    def check_hosts(self, *names: str) -> list[dict[str, Any]]:
        """Reach these hosts, or else all saved ones. One that is down has `reachable` False."""
        return list(doctor.check_hosts(self._store, names).data)

    def clean_hosts(self, *names: str) -> dict[str, int]:
        """Remove the files and builds that perfx put on these hosts, and return the bytes freed on each."""
        return dict(hosts.clean_hosts(self._store, names).data)

    def doctor(self) -> dict[str, Any]:
        """What this machine can measure, and what makes it noisy."""
        return dict(doctor.doctor().data)
