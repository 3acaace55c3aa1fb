import os
import re
from pathlib import Path

import pytest

from perfx.measuring.hosts import ssh_aliases
from tests.servers import free_port, need, oldest_python


def test_a_noisy_host_with_only_python_3_8_does_everything(perfx, fleet, recipe, tmp_path):
    need(oldest_python(), "Python 3.8")
    Path("banner").write_text("Welcome\n")
    chatter = "ForceCommand printf 'motd\\n[{}] no newline'; eval \"$SSH_ORIGINAL_COMMAND\""
    host = fleet.add("old", f"Banner {tmp_path}/banner", chatter)
    Path("data").write_text('{"n": 3}\n')
    tables = "[calibrate]\nseconds = 1e-6\n[metrics.n]\njson = 'n'\n[env]\nL = '{loops}'"
    keys = {"build": "cp data out", "binary": "out", "check": "test -s out", "counters": ["task-clock"]}
    path = recipe(tables, files=["data"], run="cat out", gpu=True, cpus="0", **keys)
    [row] = perfx("run", path, "-r", 5, "--on", host, "--json").json["points"]
    assert (row["host"], row["n"], row["binary_size"], row["time_n"]) == ("old", 3, 9, 5)
    assert perfx("hosts", "check", host, "--json").json[0]["python"].startswith("3.8")
    assert "timeout" in perfx("bench", "sleep 9", "--timeout", "0.1", "--on", host, status=1).out


def test_files_travel_once_and_clean_removes_only_them(perfx, fleet, recipe, tmp_path):
    Path("lab").mkdir()
    Path("lab/mine").touch()
    Path("data").write_bytes(os.urandom(2**20 + 5))
    setup = ["--setup", "echo noise; cat", "--setup", "export MODULE='a b'"]
    perfx("hosts", "add", "box", fleet.add("a"), "--folder", tmp_path / "lab", *setup)
    path = recipe(files=["data"], run=f'cmp data {tmp_path}/data && test "$MODULE" = "a b"', shell=True)
    [row] = perfx("run", path, "-r", 1, "--on", "box", "--json").json["points"]
    [sent] = Path("lab").glob("*/files/*")
    inode = sent.stat().st_ino
    perfx("rerun", row["uid"], "-r", 1, "--on", "box")
    assert sent.stat().st_ino == inode
    assert "Freed 2.00 MiB" in perfx("hosts", "clean", "box").err
    assert os.listdir("lab") == ["mine"]


def test_hosts_stand_side_by_side(perfx, fleet, recipe):
    for name, factor in (("a", 1), ("b", 4)):
        perfx("hosts", "add", fleet.add(name, FACTOR=factor), "--group", "lab")
    tables = "[parameters]\nn = [1, 2, 3]\n[metrics.time]\npattern = '.+'"
    result = perfx(
        "run", recipe(tables, run="echo $(({n} * FACTOR))", shell=True), "-r", 3, "--on", "lab", "--json"
    )
    assert sorted(row["host"] for row in result.json["points"]) == [*"aaabbb"]
    [report] = result.json["hosts"]
    assert report["geometric_mean"]["ratio"] == pytest.approx(4) and report["rank_agreement"] == 1
    out = perfx("compare", "demo@a", "demo@b").out
    assert "+300.0%" in out and "different machines" in out and "ranking agrees" in out


def test_hosts_that_share_a_home_do_not_share_a_folder_to_run_in(perfx, fleet, recipe, tmp_path):
    hosts = [fleet.add(name, HOME=tmp_path) for name in "ab"]
    perfx("run", recipe(run="mkdir mine"), "-r", 1, "--on", ",".join(hosts))


def test_a_recipe_builds_here_and_runs_there(perfx, fleet, recipe):
    build = """test -z "$BOARD" && test {n} = 1 && printf '#!/bin/sh\\ntest "$BOARD"' > out"""
    path = recipe(
        "[parameters]\nn = [1, 2]", build=build, binary="out", run="./out", shell=True, build_on="local"
    )
    rows = perfx("run", path, "-r", 1, "--on", fleet.add("a", BOARD="pi"), "--json", status=1).json["points"]
    assert [(row["status"], bool(row["build_time"])) for row in rows] == [
        ("ok", True),
        ("build-failed", False),
    ]


def test_a_host_that_cannot_be_used_says_why_and_stores_nothing(perfx, fleet, store):
    def refusal(host):
        return perfx("bench", "true", "--on", f"local,{host}", status=2).err

    fleet.alias("dead", free_port())
    assert "Connection refused" in refusal("dead")
    assert "perfx asks for no password" in refusal(fleet.add("locked", "AuthorizedKeysFile none"))
    assert "Install Python" in refusal(fleet.add("bare", PATH="/nonexistent"))
    (fleet.folder / "known_hosts").write_text("")
    assert "never accepts a key" in refusal("bare")
    assert store.is_new and not (fleet.folder / "known_hosts").read_text()
    assert perfx("hosts", "check", "dead", "--json", status=1).json[0]["reachable"] is False


def test_hosts_are_saved_grouped_and_removed(perfx):
    perfx("hosts", "add", "a", "me@a.invalid")
    perfx("hosts", "add", "b", "slurm:short@a")
    perfx("hosts", "group", "lab", "a", "b")
    assert "both a host and a group" in perfx("hosts", "group", "a", "b", status=2).err
    assert "cannot name" in perfx("hosts", "add", "local", "b", status=2).err
    perfx("hosts", "remove", "a")
    [left] = perfx("hosts", "--json").json
    assert (left["destination"], left["groups"]) == ("slurm:short@me@a.invalid", ["lab"])


def test_aliases_come_from_the_ssh_config(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path(".ssh/more").mkdir(parents=True)
    Path(".ssh/config").write_text('Include more/*\nHost pi "big" *.lab !no # note\n HostName x\nhost=last\n')
    Path(".ssh/more/a").write_text("Host first\n")
    assert ssh_aliases() == ["first", "pi", "big", "last"]


def test_a_rerun_on_two_hosts_says_whose_each_verdict_is(perfx, fleet, recipe):
    on = ("--on", f"{fleet.add('a')},{fleet.add('b')}", "-r", 3)
    Path("work.sh").write_text("true")
    path = recipe(files=["work.sh"], run="sh work.sh")
    uid = perfx("run", path, *on, "--json").json["points"][0]["uid"]
    repeated = perfx("rerun", uid, *on).out
    assert sorted(re.findall(r"Against its last run on (\w):", repeated)) == ["a", "b"]
    Path("work.sh").write_text("true; true")
    edited = perfx("rerun", uid, *on).out
    assert sorted(re.findall(r"time: demo@\w+ \((\w)\) against demo@\w+ \(\1\)", edited)) == ["a", "b"]
