import pytest
from msgspec.structs import replace

from perfx.core.errors import PerfxError
from perfx.storage.adding import add_dataset
from perfx.storage.address import Address, locate
from perfx.tables.loading import point_runs, sheet_of_runs
from tests.builders import dataset, run

UID = "0135013438f49239"


def one(times, id="1" * 16, x=1, name="demo", **fields):
    return dataset([replace(run(times, x=x, **fields), id=id, uid=UID)], name)


def test_importing_twice_changes_nothing(store):
    made = dataset([run([1, 2], x=1), run([3], x=2)])
    assert add_dataset(store, made).new_runs == 2
    before = store.listing()
    assert add_dataset(store, made)[2:] == (0, 0)
    assert store.listing() == before


def test_merging_is_a_union_by_run_and_index(store):
    for made in (one([1], status="lost"), one([1, 2]), one([1], status="lost"), one([5], id="2" * 16)):
        add_dataset(store, made)
    runs = point_runs(store, Address("demo", UID))
    assert [(r.status, r.values("time")) for r in runs] == [("ok", [1, 2]), ("ok", [5])]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (one([7]), "time 1.0 in one, and 7.0 in the other.*resumed in both.*edited"),
        (one([1], x=2), "has x=1 in demo"),
        (one([1], y=2), "-e NAME.*--merge"),
    ],
)
def test_contradictions_are_refused(store, other, message):
    add_dataset(store, one([1]))
    before = store.listing()
    with pytest.raises(PerfxError, match=message):
        add_dataset(store, other)
    assert store.listing() == before


def test_an_ambiguous_address_lists_its_matches(store):
    add_dataset(store, one([1]))
    assert locate(store, "0135013438") == ("demo", UID)
    add_dataset(store, one([1], name="other"))
    with pytest.raises(PerfxError, match=f"demo:{UID}\n  other:{UID}"):
        locate(store, "0135")
    assert locate(store, "other:0135") == ("other", UID)


def test_a_failed_rerun_is_reported_as_itself(store):
    add_dataset(store, one([1]))
    add_dataset(store, one([2], id="2" * 16, started=1, status="failed"))
    [row] = sheet_of_runs(store, "demo", ["2" * 16]).records()
    assert (row["status"], row["time"]) == ("failed", None)
