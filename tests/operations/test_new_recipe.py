import csv
import io
import os
import random
from pathlib import Path

import pytest

from perfx.core.errors import PerfxError
from perfx.core.recipe_file import load_recipe
from perfx.operations.job import Options
from perfx.operations.new_recipe import Draft, preview_draft, save_draft
from perfx.operations.rerun import rerun


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_saved_recipe_runs_the_points_that_were_previewed(store, perfx):
    Path("in put.sh").write_text("echo $1 >> " + str(Path("log").absolute()))
    draft = Draft(
        commands=("sh main.sh {n}{word}",),
        build="cp 'in put.sh' main.sh",
        files="'in put.sh'",
        parameters=("n = 1..2", 'word=a, "b,c",'),
    )
    preview = preview_draft(store, draft, 3)
    assert (preview.name, preview.size, preview.unused) == ("sh", 4, [])
    assert [p.run for p in preview.first_points] == ["sh main.sh 1a", "sh main.sh 1b,c", "sh main.sh 2a"]
    perfx("run", save_draft(store, draft), "-r", 1)
    assert set(Path("log").read_text().split()) == {"1a", "1b,c", "2a", "2b,c"}


def test_commands_run_beside_the_recipe_and_under_a_shell_where_they_need_one(store, perfx, monkeypatch):
    home = Path.cwd()
    paths = [
        save_draft(store, Draft(name="one", commands=("echo {n} > one",), parameters=("n = 7",))),
        save_draft(store, Draft(name="two", commands=("echo 8 > two", "touch three"))),
    ]
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for path in paths:
        perfx("run", home / path, "-r", 1)
    assert [(home / name).read_text() for name in ("one", "two", "three")] == ["7\n", "8\n", ""]


def test_no_file_is_written_over(store):
    Path("true.toml").write_text("mine")
    Path("true-2.toml").symlink_to("nowhere")
    assert save_draft(store, Draft(commands=("true",))) == Path("true-3.toml")
    assert (Path("true.toml").read_text(), Path("nowhere").exists()) == ("mine", False)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"commands": ()}, "Type a command"),
        ({"commands": ("sleep {s}",)}, "{s}"),
        ({"commands": ("a {n}", "b {n}"), "parameters": ("n = 1",)}, "Several commands"),
        ({"parameters": ("n",)}, "Give n its values"),
        ({"parameters": ("n = 1", "n = 2")}, "two parameters called n"),
        ({"parameters": ('n = "a',)}, "quotes around a whole value"),
        ({"parameters": ("a = 1..999", "b = 1..999")}, "998,001 points"),
        ({"parameters": ("a = 5..1",)}, "never reaches"),
        ({"build": "cc main.c"}, "List the files"),
        ({"files": "absent.c"}, "absent.c"),
        ({"files": "../up.c"}, "inside the recipe's folder"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(store, fields, message):
    with pytest.raises(PerfxError, match=message):
        save_draft(store, Draft(**{"commands": ("true",)} | fields))
    assert not list(Path().glob("*.toml"))


def test_any_typed_values_are_read_back_from_the_file(store):
    chance = random.Random(1)
    for _ in range(50):
        values = list({"v" + "".join(chance.choices("a,\"'\\ =#[]é{}$", k=5)) + "v" for _ in range(3)})
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(values)
        path = save_draft(store, Draft(commands=("echo {x}",), parameters=(f"x = {line.getvalue()}",)))
        assert load_recipe(path).recipe.parameters == {"x": values}


def test_an_edit_of_a_recipe_in_its_own_directory_is_measured_interleaved(store, perfx):
    Path("work").mkdir()
    os.chdir("work")
    path = save_draft(store, Draft(commands=("echo 1",)))
    perfx("run", path, "-r", 2)
    path.write_text(path.read_text().replace("echo 1", "echo 2"))
    finished = rerun(store, [f"{store.uids('echo')[0]:016x}"], Options(runs=6)).run()
    assert (finished.rerun.files, finished.notes) == (["the recipe's `run`"], [])
    assert finished.rerun.points[0].comparison.baseline_n == 6
