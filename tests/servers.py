"""Real servers on loopback, with throw-away keys: sshd, and a one-node Slurm."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

_SEARCHED = f"{os.environ['PATH']}:/usr/sbin:{Path(sys.executable).parent}"


def need(condition, what):
    """Skips the test, but not in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"this test needs {what}")
    return condition


def program(name):
    return need(shutil.which(name, path=_SEARCHED), name)


def oldest_python():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob("versions/3.8*/bin/python3")
    return os.environ.get("PERFX_PYTHON38") or next(pyenv, None) or shutil.which("python3.8")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _serving(words, log, **options):
    with open(log, "ab") as file:
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Fleet:
    """SSH servers, each with a home for perfx's files of its own. `ssh` is the command that reaches them."""

    def __init__(self, folder, stack):
        self.folder, self._stack, self.servers = folder, stack, {}
        folder.mkdir()
        for key in ("host", "user"):
            words = [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(words, check=True)
        (folder / "known_hosts").write_text(f"perfx-test {(folder / 'host.pub').read_text()}")
        (folder / "config").write_text(
            f"HostName 127.0.0.1\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
            "HostKeyAlias perfx-test\nKexAlgorithms curve25519-sha256\n"
        )
        self.ssh = f"{program('ssh')} -F {folder}/config"
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)

    def add(self, name, *settings, **variables):
        """Starts a server, and returns its alias. Its python3 is 3.8, if this machine has that."""
        home, port = self.folder / name, free_port()
        (home / "bin").mkdir(parents=True)
        (home / "bin/python3").symlink_to(Path(oldest_python() or sys.executable).resolve())
        # The user's own profile must neither slow the tests nor change the path.
        own = {"HOME": home, "PATH": f"{home}/bin:/usr/bin:/bin", "PERFX_LOCK": home / "lock"} | variables
        lines = [
            *settings,
            f"ListenAddress 127.0.0.1:{port}",
            f"HostKey {self.folder}/host",
            f"AuthorizedKeysFile {self.folder}/user.pub",
            "SetEnv " + " ".join(f"{key}={value}" for key, value in own.items()),
            *("UsePAM no", "StrictModes no", "PidFile none", "PasswordAuthentication no", "PermitUserRC no"),
        ]
        (home / "sshd_config").write_text("\n".join(lines) + "\n")
        words = [program("sshd"), "-D", "-e", "-f", home / "sshd_config"]
        self.servers[name] = self._stack.enter_context(_serving(words, home / "log"))
        wait_until(lambda: "listening" in (home / "log").read_text())
        self.alias(name, port)
        return name

    def alias(self, name, port):
        with open(self.folder / "config", "a") as config:
            config.write(f"Host {name}\n  Port {port}\n")

    def work_folder(self, name):
        return self.folder / name / ".cache/perfx-work"


@contextmanager
def ssh_fleet(folder):
    with ExitStack() as stack:
        yield Fleet(folder, stack)


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    with ssh_fleet(tmp_path / "fleet") as started:
        monkeypatch.setenv("PERFX_SSH", started.ssh)
        yield started


_SLURM_CONF = """\
ClusterName=perfx
SlurmctldHost={host}({address})
SlurmctldPort={controller}
SlurmdPort={node}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=pmi2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=1000
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
MaxArraySize=3
KillWait=2
NodeName=localhost NodeAddr={address} CPUs=8
PartitionName=main Nodes=ALL Default=YES State=UP PriorityTier=1
PartitionName=urgent Nodes=ALL State=UP PriorityTier=2
"""


@contextmanager
def slurm_cluster():
    """Gives the path of its configuration, for SLURM_CONF. Its arrays take three tasks at most."""
    need(getpass.getuser() == "root", "root, to run Slurm")
    # Slurm's daemons listen on the address of the machine's name.
    host, address = socket.gethostname().partition(".")[0], socket.gethostbyname(socket.gethostname())
    need(address.startswith("127."), "a host name that resolves to loopback")
    munged, controller, node = map(program, ("munged", "slurmctld", "slurmd"))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        folder.chmod(0o755)
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        ports = {"controller": free_port(), "node": free_port()}
        (folder / "slurm.conf").write_text(
            _SLURM_CONF.format(folder=folder, host=host, address=address, **ports)
        )
        variables = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
        files = {"socket": "munge.socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        words = [munged, "-F", "-f", *(f"--{option}={folder}/{name}" for option, name in files.items())]
        stack.enter_context(_serving(words, folder / "log"))
        wait_until((folder / "munge.socket").exists)
        for words in ([controller, "-D"], [node, "-D", "-N", "localhost"]):
            stack.enter_context(_serving(words, folder / "log", env=variables))

        def ask(*words):
            return subprocess.run(words, env=variables, capture_output=True, text=True).stdout

        wait_until(lambda: "idle" in ask("sinfo", "-h", "-o", "%T"))
        stack.callback(wait_until, lambda: not ask("squeue", "-h"))
        stack.callback(ask, "scancel", "--user=root")
        yield folder / "slurm.conf"


@pytest.fixture(scope="session")
def _cluster():
    with slurm_cluster() as configuration:
        yield configuration


@pytest.fixture
def slurm(_cluster, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(_cluster))
    return _cluster
