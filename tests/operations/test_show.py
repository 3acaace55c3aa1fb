from perfx.storage.adding import add_dataset
from tests.builders import dataset
from tests.tables.versioned import measured


def test_a_point_with_many_runs_shows_the_latest_unless_asked(perfx, store):
    runs = [measured("", 1, started) for started in range(1, 26)]
    add_dataset(store, dataset(runs))
    everything = perfx(
        "show", perfx("table", dataset(runs).experiment.name, "--json").json[0]["uid"], "--json"
    )
    uid, ids = everything.json["uid"], [run["id"] for run in everything.json["runs"]]
    assert len(ids) == 25

    def listed(text):
        return [line.split()[1] for line in text.splitlines() if line.startswith("  run: ")]

    short, whole = perfx("show", uid).out, perfx("show", uid, "--all").out
    assert listed(short) == ids[5:] and "The latest 20 of 25 runs" in short
    assert listed(whole) == ids and "The latest" not in whole
