"""What a machine says of itself and of the files that points name."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from perfx.core.errors import PerfxError
from perfx.core.recipe_file import load_recipe
from perfx.runners.agent import identity, outside
from perfx.runners.host import LOCAL, Host
from perfx.runners.machine import Machine
from perfx.runners.point import Point
from tests.servers import program


@pytest.fixture
def machine(_in_own_folder):
    connected = Machine(Host(LOCAL))
    connected.connect()
    yield connected
    connected.close()


def point(path):
    return Point("demo", "uid", {}, load_recipe(path))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_a_files_digest_follows_its_content_and_its_stamp_every_write(machine, tmp_path):
    path = str(tmp_path / "data")
    os.mkfifo("pipe")
    Path(path).write_text("1")
    states = machine.file_states([path, f"{tmp_path}/pipe", f"{tmp_path}/absent", str(tmp_path), "/dev/zero"])
    assert list(states) == [path] and states[path].digest == hashlib.sha256(b"1").hexdigest()[:16]
    os.utime(path, (1, 1))
    touched = machine.file_states([path])[path]
    assert touched.digest == states[path].digest and touched.stamp != states[path].stamp
    Path(path).write_text("2")
    os.utime(path, (1, 1))
    assert machine.file_states([path])[path].digest == hashlib.sha256(b"2").hexdigest()[:16]


def test_named_inputs_are_what_is_run_and_read_but_not_what_builds(machine, recipe, tmp_path):
    program("cc")
    write({"source.c": "", "input": "", "config": "", "true": ""})
    path = recipe(
        f"[env]\nCONFIG = '{tmp_path}/config'",
        files=["true"],
        build=f"cc {tmp_path}/source.c",
        run="cat true /proc/cpuinfo",
        input=f"{tmp_path}/input",
    )
    expected = sorted(
        [shutil.which("cat"), *(f"{tmp_path}/{name}" for name in ("source.c", "input", "config"))]
    )
    assert machine.named_inputs([point(path)], whole_folder=True) == (expected, True)


def test_a_whole_folder_leaves_out_what_is_hidden_or_ignored(machine, recipe, tmp_path):
    write(dict.fromkeys(["w/go", "w/lib/a.py", "w/lib/a.log", "w/lib/__pycache__/a.pyc", "w/out/b"], ""))
    write({"w/.gitignore": "*.log\nout/\n"})
    subprocess.run([program("git"), "init", "-q", "w"], check=True)
    points = [point(recipe(directory="w", run="./go"))]
    assert machine.named_inputs(points, whole_folder=False).paths == [f"{tmp_path}/w/go"]
    assert machine.named_inputs(points, whole_folder=True).paths == [
        f"{tmp_path}/w/go",
        f"{tmp_path}/w/lib/a.py",
    ]


def test_a_folder_past_the_limit_is_said_to_be_incomplete(tmp_path, monkeypatch):
    write(dict.fromkeys(["w/a", "w/b", "w/c"], ""))
    monkeypatch.setattr(outside, "MOST_FOLDER_FILES", 2)
    assert outside.files_below(f"{tmp_path}/w") == ([f"{tmp_path}/w/a", f"{tmp_path}/w/b"], False)


def test_a_local_point_whose_folder_is_gone_is_refused(machine, recipe):
    points = [point(recipe(directory="w", run="true"))]
    Path("w").mkdir()
    machine.check_folders(points)
    Path("w").rmdir()
    with pytest.raises(PerfxError, match="/w: there is no such folder"):
        machine.check_folders(points)


def test_a_slurm_task_has_its_clusters_id_and_not_its_nodes(perfx, recipe, runs, machine, slurm):
    perfx("run", recipe(run="true"), "-r", 1, "--on", "slurm")
    login = Machine(Host("slurm", slurm=""))
    login.connect()
    login.close()
    cluster = login.hello["facts"]["machine"]
    assert runs()[0].environment["machine"] == cluster != machine.hello["facts"]["machine"]


def system(name, machine_id="", address="", dock=""):
    """Make a root folder with these marks, and return the id of a machine that has it."""
    write({f"{name}/etc/machine-id": machine_id, f"{name}/var/tmp/other": ""})
    for card, bus, value in (("eth0", "pci0", address), ("dock", "a/usb1", dock)):
        if value and not Path(folder := f"{name}/sys/class/net/{card}").exists():
            write({f"{folder}/address": value, f"{folder}/addr_assign_type": "0", f"{name}/{bus}/id": ""})
            Path(folder, "device").symlink_to(Path(name, bus).absolute())
    return identity.machine_id(name)


def test_clones_and_bare_containers_differ_and_each_keeps_its_id(monkeypatch):
    monkeypatch.delenv(identity.VARIABLE, raising=False)
    monkeypatch.setattr(identity, "_apple_uuid", str)
    image = "0123456789abcdef" * 2
    first, clone = system("a", image, "aa:01"), system("b", image, "aa:02")
    container, another = system("c"), system("d")
    assert len({first, clone, container, another}) == 4 and first not in image
    assert (system("a", image, dock="bb:01"), system("c")) == (first, container)


def test_a_cluster_has_one_id_whichever_node_is_asked_and_when():
    config = "Configuration data as of {}\nClusterName = linux\nSlurmctldHost[0] = {}\n"
    today, tomorrow, other = (identity.cluster_id(config.format(*pair)) for pair in ("1a", "2a", "1b"))
    assert today == tomorrow != other
