"""Login shells and file systems that clusters have."""

import errno
import os
from pathlib import Path

import pytest

from perfx.runners.agent.workspace import Workspace
from tests.servers import program


@pytest.mark.parametrize("shell", ["tcsh", "bash", "sh"])
def test_set_up_lines_pass_through_any_login_shell(perfx, fleet, shell):
    host = fleet.add("node", f'ForceCommand {program(shell)} -c "$SSH_ORIGINAL_COMMAND"')
    lines = "test ! -e /absent\nexport WORD='é!x 100% \\n'"
    perfx("hosts", "add", "old", host, "--setup", lines)
    perfx("bench", "test \"$WORD\" = 'é!x 100% \\n'", "-r", 1, "--on", "old")


@pytest.mark.parametrize(
    ("options", "shared"),
    [
        ("rw,flock", True),
        ("rw,local_lock=none", True),
        ("rw,localflock", False),
        ("rw,local_lock=all", False),
    ],
)
def test_nodes_share_builds_only_if_they_share_locks(tmp_path, options, shared):
    Path("mounts").write_text(f"/dev/sda / ext4 rw 0 0\nserver:/ {tmp_path} nfs {options} 0 0\n")
    assert (Workspace(str(tmp_path)).lock_reach("mounts") == "") == shared


def test_without_locks_each_agent_builds_for_itself(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert str(os.getpid()) in Workspace(str(tmp_path)).lock_reach()
