"""Versions and points as they pass through imports, merges, exports and deletions."""

import dataclasses
import random

import pytest
from msgspec.structs import replace

from perfx.core.dimension import Dimension
from perfx.core.experiment import Annotation, View
from perfx.core.recipe import File, Origin, PackedRecipe, Recipe
from perfx.core.records import Details
from perfx.core.uid import ids_from_text, point_uid
from perfx.core.version import Version
from perfx.operations import importing
from perfx.operations.exporting import export, read_dataset
from perfx.operations.merging import merge
from perfx.storage.adding import add_dataset, point_uids_for
from perfx.storage.store import Store
from tests.builders import dataset, run

A, B, C = "a" * 16, "b" * 16, "c" * 16


def program(source):
    return PackedRecipe(
        Recipe(name="demo", run="./a"), {"a.c": File(source.encode()), "b.h": File(b"shared")}
    )


def id_of(source):
    return program(source).digest[:16]


def measured(name, *runs, inputs=None):
    """Each run is (source, date, x). Its time is its date."""
    recipes = {source: program(source) for source, _, _ in runs}
    dates = {source: date for source, date, _ in reversed(runs)}
    versions = tuple(
        Version(id=id_of(s), program=id_of(s), recipe=packed.key, date=dates[s])
        for s, packed in recipes.items()
    )
    records = [replace(run([date], started=date, x=x), version=id_of(source)) for source, date, x in runs]
    return dataclasses.replace(
        dataset(records, name, versions=versions),
        recipe=program(runs[-1][0]),
        recipes={packed.key: packed for packed in recipes.values()},
        inputs={id_of(runs[-1][0]): inputs} if inputs else {},
    )


def runs_of(store, name):
    table = store.runs(name, details=True)
    return [table.run(row) for row in range(len(table))]


def sources(store, name):
    recipes = (store.contents.recipe(version.recipe) for version in store.experiment(name).versions)
    return [packed.files["a.c"].content.decode() for packed in recipes]


def test_a_merge_orders_versions_and_carries_inputs_and_origins(store):
    add_dataset(store, measured("mine", ("one", 1, 1), ("three", 3, 1)))
    add_dataset(store, measured("theirs", ("two", 2, 1), inputs={"pi": {"/x.h": "0f"}}))
    store.put_origin("theirs", id_of("two"), Origin("/home/b/recipe.toml"))
    store.put_origin("theirs", "", Origin("/home/b/recipe.toml"))
    merge(store, ["theirs"], "mine")
    store.delete("theirs")
    assert sources(store, "mine") == ["one", "two", "three"]
    assert store.recipe("mine") == program("three")
    assert store.inputs("mine", id_of("two")) == {"pi": {"/x.h": "0f"}}
    assert store.origins("mine") == {id_of("two"): Origin("/home/b/recipe.toml")}
    assert len({(r.uid, *r.environment.items()) for r in runs_of(store, "mine")}) == 1


def test_one_recipe_that_read_different_headers_is_two_programs(store):
    add_dataset(store, measured("mine", ("one", 1, 1), inputs={"pi": {"/x.h": "0f"}}))
    add_dataset(store, measured("theirs", ("one", 2, 1), inputs={"pi": {"/x.h": "1e"}}))
    for _ in range(2):
        merge(store, ["theirs"], "mine")
    first, second = store.experiment("mine").versions
    assert first.program != second.program
    assert [r.version for r in runs_of(store, "mine")] == [first.id, second.id]
    assert store.inputs("mine", second.id) == {"pi": {"/x.h": "1e"}}


def test_a_version_that_lost_its_recipe_regains_it(store):
    short = id_of("one")[:12]
    old = dataset([replace(run([5], x=1), version=short)], versions=(Version(id=short, program=short),))
    add_dataset(store, old)
    add_dataset(store, measured("demo", ("one", 1, 1)))
    assert sources(store, "demo") == ["one"]
    assert [r.version for r in runs_of(store, "demo")] == [short, short]


def test_a_run_that_two_sources_share_is_merged_once(store):
    add_dataset(store, measured("a", ("one", 1, 1)))
    add_dataset(store, measured("b", ("one", 2, 2)))
    merge(store, ["a"], "b")
    merge(store, ["a", "b"], "both")
    assert [(r.started, r.environment) for r in runs_of(store, "both")] == [
        (1, {"host": "a"}),
        (2, {"host": "a"}),
    ]


def test_a_partial_export_has_only_the_versions_that_its_runs_need(store, tmp_path):
    add_dataset(store, measured("demo", ("secret", 1, 1), ("two", 2, 2), ("three", 3, 3)))
    store.put_origin("demo", id_of("two"), Origin("/home/me/recipe.toml"))
    export(store, "demo", tmp_path / "part.json", [point_uid("demo", {"x": 2})])
    text = (tmp_path / "part.json").read_text()
    assert File(b"secret").digest not in text and "/home/me" not in text
    importing.keep(store, importing.preview([str(tmp_path / "part.json")], name="part"))
    assert (sources(store, "part"), store.origins("part")) == (["two"], {})


def with_uids(*points, time=1, **fields):
    return dataset([replace(run([time], started=time, x=x), uid=uid) for uid, x in points], **fields)


def test_equal_values_are_one_point_and_its_notes_follow(store):
    add_dataset(store, with_uids((A, 4), annotations={A: Annotation(("ours",))}))
    notes = {B: Annotation(("theirs",), "Checked.")}
    add_dataset(store, with_uids((B, 4.0), (C, 5), time=2, annotations=notes, views={"v": View(baseline=B)}))
    experiment = store.experiment("demo")
    assert [r.uid for r in runs_of(store, "demo")] == [A, A, C]
    assert experiment.annotations == {A: Annotation(("ours", "theirs"), "Checked.")}
    assert experiment.views["v"].baseline == A
    wanted = [{"x": 4.0}, {"x": "4"}, {"x": 4, "y": 1}, {"x": 5}]
    computed = [point_uid("demo", values) for values in wanted]
    assert point_uids_for(store, "demo", wanted) == [A, computed[1], computed[2], C]
    assert point_uids_for(store, "absent", [{"x": 4}]) == [point_uid("absent", {"x": 4})]


def test_a_source_keeps_its_distinct_points_with_equal_values(store):
    add_dataset(store, with_uids((A, 4)))
    for time in (2, 3):
        add_dataset(store, with_uids((B, 4), (C, 4), time=time))
    assert [r.uid for r in runs_of(store, "demo")] == [A, B, C, B, C]


def test_files_with_uids_of_their_own_share_points_and_hide_no_row(perfx, tmp_path):
    for uid, time in ((A, 1), (B, 2)):
        (tmp_path / f"{time}.csv").write_text(f"uid,threads,time (s)\n{uid},4,{time}\n")
    perfx("import", tmp_path / "1.csv", tmp_path / "2.csv", "-e", "both")
    assert [(row["uid"], row["time"]) for row in perfx("table", "both", "--json").json] == [(A, 1), (A, 2)]


def test_new_results_may_restate_a_workload_or_a_direction(store):
    stated = [Dimension("x", "parameter", workload=True), Dimension("time", "metric", "s", "higher")]
    add_dataset(store, dataset([run([1], x=1)]))
    add_dataset(store, dataset([run([2], x=1)], dimensions=stated))
    add_dataset(store, dataset([run([3], x=1)], dimensions=[Dimension("time", "metric", "s")]))
    assert list(store.experiment("demo").dimensions) == stated


def test_a_job_follows_its_experiment_even_if_another_takes_its_name(store):
    add_dataset(store, measured("a", ("one", 1, 1)))
    add_dataset(store, measured("b", ("two", 2, 1)))
    with store.following({"a": store.id_of("a")}), Store(store.path) as user:
        user.rename("a", "kept")
        user.rename("b", "a")
        store.put_experiment(replace(store.experiment("a"), notes="Measured."))
        add_dataset(store, measured("a", ("three", 3, 1)))
    assert store.names() == ["kept", "a"]
    assert (store.experiment("kept").name, store.experiment("kept").notes) == ("kept", "Measured.")
    assert (sources(store, "kept"), sources(store, "a")) == (["one", "three"], ["two"])


def test_deleting_frees_only_what_nothing_else_needs(store):
    def attach(name, *contents):
        files = {File(content).digest: content for content in contents}
        details = Details(attachments={digest[:4]: digest for digest in files})
        made = dataset([replace(run([9], x=9), details=details)], name)
        add_dataset(store, dataclasses.replace(made, attachments=files))

    add_dataset(store, measured("a", ("both", 1, 1), ("only a", 2, 1), inputs={"pi": {"/x.h": "0f"}}))
    add_dataset(store, measured("b", ("both", 1, 1), ("only b", 3, 1), inputs={"pi": {"/x.h": "0f"}}))
    attach("a", b"profile of a", b"shared profile")
    attach("b", b"shared profile")
    before = read_dataset(store, "b")
    store.delete("a")
    after = read_dataset(store, "b")
    assert (after.recipes, after.inputs) == (before.recipes, before.inputs)
    assert list(after.attachments.values()) == [b"shared profile"]
    assert not read_dataset(store, "b", ids_from_text([point_uid("b", {"x": 1})])).attachments
    assert not any(File(content).digest in store.contents for content in (b"only a", b"profile of a"))
    store.delete("b")
    assert store._query("SELECT (SELECT count(*) FROM pieces), (SELECT count(*) FROM contents)") == [(0, 0)]


@pytest.mark.parametrize(("count", "versions"), [(2000, 200), (4, 20)], ids=["small files", "large files"])
def test_200_versions_of_a_20_mb_tree_take_under_40_mb(tmp_path, count, versions):
    """The tree cannot be compressed. Large files are slow to cut, so their growth is scaled up from fewer."""
    chance = random.Random(1)
    files = {f"src/module_{n}.c": File(chance.randbytes(20_000_000 // count)) for n in range(count)}

    def size_after(edits):
        with Store(tmp_path / "s") as store:
            for _ in range(edits):
                path = chance.choice(list(files))
                content = files[path].content
                place = chance.randrange(len(content))
                files[path] = File(content[:place] + chance.randbytes(80) + content[place + 30 :])
                packed = PackedRecipe(Recipe(name="demo", run="./a"), dict(files))
                store.contents.put_recipe(packed)
            assert store.contents.recipe(packed.key) == packed
        return (tmp_path / "s").stat().st_size

    first = size_after(1)
    assert first + (size_after(versions) - first) * 200 / versions < 40_000_000


def test_a_source_that_gives_each_version_a_uid_has_one_point(store):
    runs = [replace(run([1], x=4), uid=uid, version=version) for uid, version in ((B, "1"), (A, "2"))]
    add_dataset(store, dataset(runs, versions=[Version(id=text, program=text) for text in "12"]))
    assert [r.uid for r in runs_of(store, "demo")] == [B, B]


def test_a_table_is_exported_at_a_version_and_a_bundle_is_not(store, perfx, tmp_path):
    add_dataset(store, measured("demo", ("one", 1, 1), ("two", 2, 1)))
    address = f"demo@{id_of('one')}"
    perfx("export", address, "--columns", "time", "-o", tmp_path / "a.md")
    assert "1.00" in (tmp_path / "a.md").read_text()
    assert "every run" in perfx("export", address, "-o", tmp_path / "a.json", status=2).err
