"""Where points are measured, and how `--on` names it."""

import re

from msgspec import Struct

from perfx.core.errors import PerfxError

LOCAL = "local"
_SLURM = re.compile(r"slurm(?::([^@\s]+))?(?:@(.+))?")


class Host(Struct, frozen=True, omit_defaults=True):
    name: str
    destination: str = ""
    """What `ssh` is given. It is empty for this machine."""
    folder: str = ""
    """Where on the host perfx makes its work folder. By default, in the user's cache folder."""
    setup: tuple[str, ...] = ()
    """Shell lines that run before the agent starts."""
    groups: tuple[str, ...] = ()
    slurm: str | None = None
    """If points go through Slurm there: the partition, or "" for the default one."""

    @property
    def target(self) -> str:
        """The host as `--on` would name it if it were not saved."""
        if self.slurm is None:
            return self.destination or LOCAL
        partition = f":{self.slurm}" if self.slurm else ""
        login = f"@{self.destination}" if self.destination else ""
        return f"slurm{partition}{login}"


def parse_host(text: str, saved: dict[str, Host]) -> Host:
    """A saved host, `local`, an SSH destination, or `slurm[:PARTITION][@any of those]`."""
    if text in saved:
        return saved[text]
    if text == LOCAL:
        return Host(LOCAL)
    if match := _SLURM.fullmatch(text):
        login = parse_host(match[2] or LOCAL, saved)
        return Host(text, login.destination, login.folder, login.setup, slurm=match[1] or "")
    if not re.fullmatch(r"[\w\[][\w.@:/%+\[\]\\-]*", text):
        raise PerfxError(f"{text!r} is no host. Give local, user@host, ssh://user@host:port or a saved name.")
    if re.fullmatch(r"[^:/\[]+:\d+", text):
        return Host(text, f"ssh://{text}")
    return Host(text, text)
