"""The commands samples, rename, annotate, merge and delete."""

import pandas as pd
import pytest

import perfx as api
from perfx.core.uid import point_uid
from perfx.operations.explore import prepare_to_explore
from perfx.operations.rerun import rerun
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run

UID = point_uid("mine", {"n": 1})


@pytest.fixture
def two(store):
    add_dataset(store, dataset([run([1.0], n=1), run([2.0], n=2)], name="mine"))
    add_dataset(store, dataset([run([3.0], n=1, host="b"), run([4.0], n=3, host="b")], name="theirs"))


def test_samples_adds_only_what_is_missing(perfx, store):
    perfx("samples")
    assert store.names()[:4] == ["7z-flags", "ftla-mira", "spec-k20m", "compress"]
    assert store.experiment("7z-flags").stand_in and not store.experiment("compress").stand_in
    assert store.recipe("7z-flags") == store.recipe("compress") is not None
    assert "already has" in perfx("samples").err
    perfx("delete", "ftla-mira", "--yes")
    assert perfx("samples").err == "Added ftla-mira.\n"


def test_a_sample_is_trusted_but_its_bundle_is_not(perfx, store, tmp_path):
    perfx("samples")
    assert not rerun(store, ["7113588d"]).plan.needs_consent(store)
    perfx("export", "7z-flags", "-o", tmp_path / "b.json")
    with type(store)(tmp_path / "other") as other:
        perfx("import", tmp_path / "b.json", "--store", other.path)
        assert rerun(other, ["7113588d"]).plan.needs_consent(other)


def test_renaming_keeps_uids_and_overwrites_nothing(perfx, two):
    assert "already" in perfx("rename", "mine", "theirs", status=2).err
    perfx("rename", "mine", "new")
    assert perfx("show", UID, "--json").json["experiment"] == "new"


def test_annotating(perfx, two):
    perfx("annotate", "mine", "--note", "On battery.", "--credit", "CC0")
    perfx("annotate", UID[:8], "--tag", "a b", "--tag", "c", "--note", "Odd.")
    perfx("annotate", f"mine:{UID}", "--untag", "b")
    assert perfx("annotate", "mine", UID).out == "On battery.\nCC0\na c\nOdd.\n"
    assert "Did you mean mine" in perfx("annotate", UID, "mien", "--note", "", status=2).err
    assert perfx("table", "mine", "--json").json[0]["note"] == "Odd."


def rows(perfx, name):
    return sorted((row["n"], row["host"], row["time"]) for row in perfx("table", name, "--json").json)


def test_merging_joins_equal_values_into_one_point(perfx, two):
    perfx("annotate", point_uid("theirs", {"n": 1}), "--tag", "slow")
    assert "gained 2 runs, and has 3 points" in perfx("merge", "mine", "theirs").err
    assert "gained 0 runs" in perfx("merge", "mine", "theirs").err
    assert rows(perfx, "mine") == [(1, "a", 1), (1, "b", 3), (2, "a", 2), (3, "b", 4)]
    assert perfx("annotate", f"mine:{UID}").out == "slow\n"
    assert len(rows(perfx, "theirs")) == 2


def test_no_merged_run_hides_another(perfx, two, store):
    add_dataset(store, dataset([run([5.0], n=1)], name="later"))
    perfx("merge", "mine", "later", "-e", "both")
    assert rows(perfx, "both") == [(1, "a", 1), (1, "a", 5), (2, "a", 2)]
    perfx("merge", "mine", "nothing", "-e", "none", status=2)
    assert "none" not in store


def test_deleting_needs_confirmation(perfx, two, store, monkeypatch):
    assert "--yes" in perfx("delete", "mine", status=2).err
    perfx("delete", "mine", "nothing", "--yes", status=2)
    monkeypatch.setattr("perfx.cli.commands.delete.can_prompt", lambda: True)
    perfx("delete", "mine", input="n\n", status=1)
    assert store.names() == ["mine", "theirs"]
    assert "mine (2 runs)" in perfx("delete", "mine", input="y\n").err
    assert store.names() == ["theirs"]


def test_an_empty_file_is_not_taken_for_an_imported_frame(store, tmp_path):
    with api.open_store() as lab:
        lab.add("frame", pd.DataFrame({"n": [1], "time (s)": [1.0]}))
    (tmp_path / "empty.csv").touch()
    with pytest.raises(api.PerfxError, match="empty"):
        prepare_to_explore(store, str(tmp_path / "empty.csv"), lambda *_: None)
