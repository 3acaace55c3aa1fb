"""A stored profile while its experiment changes."""

from pathlib import Path

import pytest

import perfx as api

STACKS = "main;parse 3\nmain;sort 1\n"


@pytest.fixture
def uid(perfx, recipe, measured):
    [uid] = measured(recipe(run="true"))
    Path("in.folded").write_text(STACKS)
    perfx("profile", uid, "--import", "in.folded")
    return uid


def exported(perfx, target, *more):
    Path("out.folded").unlink(missing_ok=True)
    perfx("profile", target, "--stored", "--export", "out.folded", *more)
    return Path("out.folded").read_text()


def test_a_profile_outlasts_renaming_merging_deleting_and_a_bundle(perfx, uid, tmp_path):
    perfx("rename", "demo", "named")
    assert exported(perfx, f"named:{uid}") == STACKS
    perfx("merge", "named", "--into", "all")
    perfx("delete", "named", "--purge", "--yes")
    assert exported(perfx, f"all:{uid}") == STACKS
    perfx("delete", "all", "--yes")
    perfx("undo")
    perfx("export", "all", "-o", "all.json")
    other = ["--store", tmp_path / "other.sqlite"]
    perfx("import", "all.json", *other)
    assert exported(perfx, uid, *other) == STACKS


def test_a_rerun_keeps_the_profile_in_sight_until_the_program_changes(perfx, uid, runs, recipe, measured):
    perfx("rerun", uid, "-r", 1)
    first, second = (f"{uid}@{run.id}" for run in runs())
    assert exported(perfx, second) == STACKS
    assert "no stored profile" in perfx("profile", first, second, "--stored", status=2).err
    perfx("report", "demo", "-o", "page.html")
    assert "Callers are above" in Path("page.html").read_text(encoding="utf-8")
    measured(recipe(run="true again"))
    assert "no stored profile" in perfx("profile", uid, "--stored", status=2).err
    perfx("report", "demo", "-o", "later.html")
    assert "Callers are above" not in Path("later.html").read_text(encoding="utf-8")


def test_credentials_in_imported_names_are_neither_stored_nor_exported(perfx, recipe, measured, monkeypatch):
    [uid] = measured(recipe("[env]\nAPI_TOKEN = 'hunter2hunter2'", run="true"))
    lines = ["run hunter2hunter2;f 1", "db://me:one@host 2", "db://me:two@host 3", "late swordfish99 x 4"]
    Path("in.folded").write_text("\n".join(lines))
    with api.open_store() as store:
        assert "hunter2" not in str(store.import_profile(uid, "in.folded"))
    monkeypatch.setenv("DB_PASSWORD", "swordfish99")
    assert exported(perfx, uid).splitlines() == [
        "db://me:%secret:URL_PASSWORD%@host 5",
        "late %secret:DB_PASSWORD% x 4",
        "run %secret:API_TOKEN%;f 1",
    ]
