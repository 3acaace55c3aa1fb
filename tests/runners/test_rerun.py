import re
import tomllib
from pathlib import Path

from perfx.core.dataset import Dataset
from perfx.core.recipe import File, PackedRecipe, Recipe
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run
from tests.servers import program


def imported(store, *points, packed=None, **fields):
    made = dataset([run([5, 5, 5], host="pi", **point) for point in points], **fields)
    add_dataset(store, Dataset(made.experiment, made.runs, packed))
    return [made.runs.run(row).uid for row in range(len(points))]


def test_imported_commands_wait_for_consent(perfx, store, tmp_path, runs):
    packed = PackedRecipe(Recipe(name="r", run="touch {x}"), {"f": File(b"1")})
    first, second = imported(store, {"x": f"{tmp_path}/a"}, {"x": f"{tmp_path}/b"}, packed=packed)
    refusal = perfx("rerun", first, status=2).err
    assert f"touch {tmp_path}/a" in refusal and "--trust" in refusal
    assert not Path("a").exists() and len(runs()) == 2
    perfx("rerun", first, "--trust", "-r", 1)
    perfx("rerun", first, "-r", 1)
    perfx("rerun", second, status=2)
    imported(
        store, {"x": f"{tmp_path}/a"}, packed=PackedRecipe(packed.recipe, {"f": File(b"2")}), name="other"
    )
    assert "--trust" in perfx("rerun", f"other:{runs('other')[0].uid}", status=2).err
    assert Path("a").exists() and not Path("b").exists()


def test_a_starter_recipe_is_attached_and_the_result_stands_beside_the_original(perfx, store):
    [uid] = imported(store, {"flags": '-O3 -DX="é"', "grid size": 4})
    assert "perfx init --from" in perfx("rerun", uid, status=2).err
    perfx("init", "--from", uid)
    text = Path("recipe.toml").read_text()
    assert tomllib.loads(text)["parameters"] == {"flags": ['-O3 -DX="é"'], "grid size": [4]}
    Path("recipe.toml").write_text(text.replace("./main {", "test 4 = {"))
    perfx("attach", "demo", "recipe.toml")
    out = perfx("rerun", uid, "--trust", "-r", 3).out
    assert "5.000 s" in out and re.search(r"now .* -(99|100)\.\d%", out)
    assert "host: pi → " in out


def test_an_attached_recipe_may_use_the_experiments_parameters(perfx, store, recipe):
    known, unknown = imported(store, {"n": 1}, {"n": None})
    perfx("attach", "demo", recipe("[parameters]\nextra = [7, 8]", run="test {n}{extra} = 17"))
    assert perfx("rerun", known, "--trust", "-r", 1, "--json").json["points"][0]["uid"] == known
    assert "n is unknown" in perfx("rerun", unknown, "--trust", status=2).err
    [variant] = perfx("rerun", known, "--set", "n=2", "--trust", "-r", 1, "--json", status=1).json["points"]
    assert variant["n"] == 2 and variant["uid"] != known


def test_a_borrowed_recipe_or_one_that_says_so_is_a_stand_in(perfx, store, recipe):
    imported(store, {"n": 1})
    perfx("run", recipe(name="other", run="true"), "-r", 1)
    for source, stand_in in (
        ("other", True),
        (recipe(name="own", run="true"), False),
        (recipe(name="copy", run="true", stand_in=True), True),
    ):
        perfx("attach", "demo", source)
        assert store.experiment("demo").stand_in == stand_in


def test_a_stand_in_is_labelled_and_never_a_change(perfx):
    program("cc")
    perfx("samples")
    out = perfx("rerun", "7113588d", "-r", 3).out
    assert "stand-in" in out and "-9" not in out.split("now")[1]
    assert "no earlier successful run" in perfx("compare", "7113588d", status=2).err
    [comparison] = perfx("compare", "7113588d", "01350134", "--json").json["comparisons"]
    assert comparison["baseline_value"] > 5
