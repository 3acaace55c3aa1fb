"""Bundles of version 2, and stores of 2 and 3, open whole. Once released, never regenerate these fixtures."""

import gzip
import json
from pathlib import Path

import pytest

from perfx.core.recipe import File, Origin
from perfx.core.version import Commit
from perfx.operations.exporting import read_dataset
from perfx.readers.bundle import encode_bundle
from perfx.storage.store import Store

FIXTURES = Path(__file__).parent / "fixtures"


def check_whole(store):
    dataset = read_dataset(store, "demo")
    old, new = dataset.experiment.versions
    assert (old.label, new.commit) == ("1.0", Commit("3fa2c1d", "Fix", dirty=True))
    assert dataset.recipes[old.recipe].files == {"src/a.c": File(b"int main;"), "go.sh": File(b"true", True)}
    assert dataset.recipes[new.recipe] == dataset.recipe
    assert dataset.inputs == {"v2": {"machine": {"/usr/include/a.h": "0f"}}}
    first, second, third, _ = map(dataset.runs.run, range(len(dataset.runs)))
    assert (first.version, first.fingerprint, first.values("time")) == ("v1", "f" * 16, [1.5, 1.25])
    assert (second.version, second.excluded, third.samples[0].execution) == ("v2", True, 2)
    assert dataset.attachments[third.details.attachments["profile"]] == b"main 5"
    assert json.loads(encode_bundle(dataset)) == json.loads((FIXTURES / "version-2.json").read_bytes())


def test_the_bundle_opens(perfx, store):
    perfx("import", FIXTURES / "version-2.json")
    check_whole(store)


@pytest.mark.parametrize("name", ["version-2.sqlite.gz", "version-3.sqlite.gz"])
def test_the_store_opens(tmp_path, name):
    """In the store of version 3, amendments hold the exclusion and the attachment."""
    (tmp_path / "old").write_bytes(gzip.decompress((FIXTURES / name).read_bytes()))
    with Store(tmp_path / "old") as store:
        check_whole(store)
        assert store.origins("demo") == {"v2": Origin("/home/me/recipe.toml")}
        assert (store.search_trace("demo"), store.receipt("0f")) == (["a" * 16], "demo")
        assert store.has_consent("agreed")
