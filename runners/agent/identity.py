"""What tells a machine, or a Slurm cluster, from another of the same name."""

from __future__ import annotations

import glob
import hmac
import os
import re
import subprocess
from contextlib import suppress

from .readings import read_text

VARIABLE = "PERFX_MACHINE"
"""Machines on which this variable has one value count as one machine."""

_DIGITS = 12
_PERMANENT_ADDRESS = "0"  # In addr_assign_type.


def machine_id(root: str = "") -> str:
    """An id that lasts through reboots and renames. `root` is put before the system's paths.

    Clones of one image share a machine-id, so the hardware has its say too. Nothing comes from the home
    folder, which many machines may share.
    """
    if given := os.environ.get(VARIABLE):
        return _hashed([given])
    marks = [
        read_text(f"{root}/etc/machine-id") or read_text(f"{root}/var/lib/dbus/machine-id"),
        read_text(f"{root}/sys/firmware/devicetree/base/serial-number") or _network_address(root),
        _apple_uuid(),
    ]
    return _hashed(marks if any(marks) else [_kept_token(f"{root}/var/tmp")])


def cluster_id(configuration: str) -> str:
    """The id that all nodes of a cluster share, from the output of `scontrol show config`."""
    pattern = r"^(?:ClusterName|SlurmctldHost\[0\]|ControlMachine)\s*=\s*(\S+)"
    return _hashed(["slurm", *re.findall(pattern, configuration, re.MULTILINE)])


def _hashed(marks: list[str]) -> str:
    """A keyed hash, as machine-id(5) asks, because bundles are shared and the marks are confidential."""
    return hmac.new("\n".join(marks).encode(errors="replace"), b"perfx", "sha256").hexdigest()[:_DIGITS]


def _network_address(root: str) -> str:
    """The address of the first wired card that is built in. Docks come and go, and Wi-Fi addresses change."""
    for device, card in sorted(
        (os.path.realpath(link), os.path.dirname(link))
        for link in glob.glob(f"{root}/sys/class/net/*/device")
    ):
        removable = "/usb" in device or os.path.exists(f"{card}/wireless")
        if not removable and read_text(f"{card}/addr_assign_type") == _PERMANENT_ADDRESS:
            return read_text(f"{card}/address")
    return ""


def _apple_uuid() -> str:
    if os.uname().sysname != "Darwin":
        return ""
    words = ["/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice"]
    listing = subprocess.run(words, capture_output=True, text=True, errors="replace").stdout
    return "".join(re.findall(r'"IOPlatformUUID" = "(.+)"', listing))


def _kept_token(folder: str) -> str:
    """For a machine with no mark of its own, such as a container: a random one that is kept on its disk."""
    path = f"{folder}/perfx-{os.geteuid()}.machine"
    with suppress(OSError):  # A link is made whole or not at all, so agents that start together agree.
        os.symlink(os.urandom(16).hex(), path)
    try:
        return os.readlink(path)
    except OSError:
        return os.uname().nodename
