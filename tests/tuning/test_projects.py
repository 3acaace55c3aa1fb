"""Tuning the flags of projects that make or CMake builds."""

import subprocess
from pathlib import Path

import pytest

import perfx as library
from tests.servers import program

# It reports a time of its own, so that what wins does not depend on the machine.
MAIN = r"""#include <stdio.h>
int main(int count, char **words) {
    int size = 0, time = 100;
    FILE *input = fopen(words[1], "r");
    if (!input || fscanf(input, "%d", &size) != 1) return 1;
    printf("size %d\n", size);
    REST
    fprintf(stderr, "time %d\n", time * size);
}
"""
MAKEFILE = "CFLAGS = -O0\napp: main.o\n\t$(CC) $(LDFLAGS) -o app main.o\n"
CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c)\n"
TIME = "[metrics.time]\npattern = 'time ([0-9]+)'\n"
MAKE, RUN = ("--build", "make CFLAGS={flags}"), ("--run", "./app {input}")
INPUTS = ("-L", "input", "a,b,c d")
QUICK = ("--seed", 0, "--runs", 1, "--json")


@pytest.fixture
def project(tmp_path, monkeypatch):
    def write(rest="", makefile=MAKEFILE):
        for name in ("cc", "make"):
            program(name)
        (tmp_path / "my app").mkdir()
        monkeypatch.chdir(tmp_path / "my app")
        files = {"main.c": MAIN.replace("REST", rest), "Makefile": makefile, "CMakeLists.txt": CMAKE}
        for name, text in (files | {"a": "3", "b": "2", "c d": "1"}).items():
            Path(name).write_text(text)

    return write


def write_recipe(build, tables="", run="./app {input}", more=""):
    Path("recipe.toml").write_text(
        f"name = 'demo'\nfiles = ['main.c', 'Makefile', 'CMakeLists.txt', 'a', 'b', 'c d']\n{more}\n"
        f"build = '{build}'\nrun = '{run}'\n[parameters]\nflags = '-O2 -DTWO'\ninput = ['a', 'b']\n{tables}"
    )
    return "recipe.toml"


@pytest.mark.parametrize("in_git", [False, True])
def test_one_command_tunes_a_makefile_and_leaves_the_folder_alone(perfx, project, runs, in_git):
    project("\n#ifndef __OPTIMIZE__\nreturn 1;\n#endif\n")
    if in_git:
        subprocess.run(["sh", "-c", "git init -q && git add ."], check=True)
    subprocess.run(["make", "-s"], check=True)  # Its unoptimised main.o and app must not be taken.
    before = sorted(Path().iterdir())
    found = perfx("tune", *MAKE, *RUN, *INPUTS, "--budget", 3, "--confirm", 2, *QUICK).json
    assert [(w["parameters"]["input"], w["searched"]) for w in found["workloads"]] == [
        ("a", True),
        ("b", True),
        ("c d", False),
    ]
    measured = runs("my app-flags")
    assert {run.status for run in measured} == {"ok"}
    assert len({(run.parameters["flags"], run.parameters["input"]) for run in measured}) >= 9
    assert sorted(Path().iterdir()) == before
    train = measured[0].details.commands["train"]
    assert "./app a" in train and "./app b" in train and "c d" not in train
    assert perfx("rerun", found["best"]["uid"], "-r", 1, "--json").json["points"][0]["status"] == "ok"
    assert "Started from" in perfx("tune", "my app-flags", "--budget", 1, "--confirm", 0).err


@pytest.mark.parametrize(
    ("build", "more", "tables"),
    [
        ("make CFLAGS={flags}", "", ""),
        ('make CFLAGS="{flags} -Wall"', "shell = true", ""),
        ("make -e", "", "[env]\nCFLAGS = '{flags}'"),
        ("cmake -DCMAKE_C_FLAGS={flags} . && make", "shell = true", ""),
    ],
)
def test_all_the_flags_of_a_recipe_reach_the_compiler(perfx, project, runs, build, more, tables):
    program(build.split()[0])
    project("\n#if !defined(__OPTIMIZE__) || !defined(TWO)\nreturn 1;\n#endif\n")
    perfx("tune", write_recipe(build, tables, more=more), "--budget", 2, "--confirm", 0, *QUICK)
    assert {run.status for run in runs()} == {"ok"}
    assert len({run.parameters["flags"] for run in runs()}) == 2


@pytest.mark.parametrize(
    ("build", "tables", "message"),
    [
        ("make CFLAGS={*flags}", "", "Write CFLAGS={flags}"),
        ("cc {flags} -o app main.c", "", "Write {*flags}"),
        ("make", "[env]\nCFLAGS = '{flags}'", "do not reach the compiler"),
    ],
)
def test_flags_that_would_not_arrive_are_refused(perfx, project, build, tables, message):
    project()
    assert message in perfx("tune", write_recipe(build, tables), status=2).err


def test_the_compiler_is_the_one_that_the_makefile_calls(perfx, project, runs):
    program("clang")
    project(makefile="CC = clang\n" + MAKEFILE)
    perfx("tune", write_recipe("make CFLAGS={flags}"), "--budget", 5, "--confirm", 0, *QUICK)
    assert {run.status for run in runs()} == {"ok"}
    assert any("-mllvm" in run.parameters["flags"] for run in runs())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (MAKE, "both --build and --run"),
        ((*MAKE, "--run", "./app a", *INPUTS), "No command uses {input}"),
        ((*MAKE, *RUN), "No parameter is called input"),
        ((*MAKE, *RUN, *INPUTS, "-L", "flags", "-O1"), "--base"),
        (("main.c", *INPUTS), "go with --build"),
    ],
)
def test_mistakes_in_the_command_write_nothing(perfx, project, store, words, message):
    project()
    assert message in perfx("tune", *words, status=2).err
    assert not store.names()


def test_python_tunes_a_project(project, tmp_path):
    project()
    with library.open_store(tmp_path / "own.sqlite") as store:
        found = store.tune(
            build="cc {flags} -o app main.c",
            run="./app {input}",
            workloads={"input": ["a", "b"]},
            budget=2,
            confirm=0,
        )
    assert (len(found["trace"]), len(found["workloads"]), found["best"]["status"]) == (2, 2, "ok")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_profile_from_the_training_guides_the_build(perfx, project, runs, compiler):
    program(compiler)
    if compiler == "clang":
        program("llvm-profdata")
    project()
    # Each compiler fails the second build if it finds no profile of main.c.
    strict = "-Werror=missing-profile" if compiler == "gcc" else "-Werror=profile-instr-unprofiled"
    path = write_recipe(f'make CC={compiler} CFLAGS="{{flags}} {strict}"', more="train = './app a'")
    found = perfx("tune", path, "--budget", 4, "--confirm", 0, *QUICK)
    assert "left out" not in found.err
    assert {run.status for run in runs() if "-fprofile-use" in run.parameters["flags"]} == {"ok"}


def test_a_training_that_makes_no_profile_is_named_and_left_out(perfx, project, runs):
    project()
    path = write_recipe("make CFLAGS={flags}", more="train = 'true'")
    assert "`train` wrote no profile" in perfx("tune", path, "--budget", 3, "--confirm", 0, *QUICK).err
    assert not any("profile" in run.parameters["flags"] for run in runs())
    path = write_recipe("make CFLAGS={flags}", more="train = './app {input}'")
    assert "Name the inputs" in perfx("tune", path, status=2).err


def test_a_makefile_that_links_without_the_flags_is_told_how_to_get_them(perfx, project):
    project(makefile="LDFLAGS =\n" + MAKEFILE)
    words = ("--budget", 1, *QUICK)
    path = write_recipe("make CFLAGS={flags}", more="train = './app a'")
    assert "make LDFLAGS={flags}" in perfx("tune", path, *words).err
    path = write_recipe("make CFLAGS={flags} LDFLAGS={flags}", more="train = './app a'")
    assert "left out" not in perfx("tune", path, *words).err


def test_an_input_that_the_training_reads_is_not_unseen(perfx, project):
    project()
    words = (*MAKE, *RUN, "-L", "input", "c d,a,b", "--train", "./app b", "--budget", 1, *QUICK)
    workloads = perfx("tune", *words).json["workloads"]
    assert [each["parameters"]["input"] for each in workloads if not each["searched"]] == ["a"]


@pytest.mark.parametrize("outside", [False, True])
def test_a_candidate_that_writes_another_file_never_ranks(perfx, project, runs, tmp_path, outside):
    project(
        'FILE *result = fopen(words[2], "w"), *log = fopen("log", "w");\n'
        'extern int getpid(void); fprintf(log, "%d", getpid());\n'
        "#if __FINITE_MATH_ONLY__ || __NO_TRAPPING_MATH__ || __NO_MATH_ERRNO__\n"
        'fputs("roughly", result);\n#endif\n'
    )
    result = str(tmp_path / "result") if outside else "result"
    path = write_recipe("make CFLAGS={flags}", run=f"./app {{input}} {result}")
    done = perfx("tune", path, "--set", "input=a", "--unsafe-flags", "--budget", 9, "--confirm", 0, *QUICK)
    assert "differently each time: log." in done.err
    for run in runs():
        assert run.status == ("wrong-output" if "math" in run.parameters["flags"] else "ok")
    assert f"Its file {result} differs from the baseline's." in {run.details.message for run in runs()}


def test_a_native_winner_comes_with_the_best_portable_flags(perfx, recipe):
    program("cc")
    # The native processor halves the time, and each other flag takes off 1.
    run = "t=100; for f in $(cat flags); do case $f in *=native) t=$((t - 50));; *) t=$((t - 1));; esac; done"
    build = "cc {*flags} -E - < /dev/null && echo {*flags} > flags"
    path = recipe(f"[parameters]\nflags = '-O3'\n{TIME}", build=build, run=f"{run}; echo time $t", shell=True)
    words = ("tune", path, "--any-output", "--budget", 9, "--confirm", 8, "--seed", 0)
    found = perfx(*words, "--json").json
    portable = found["portable"]
    assert "=native" in found["best"]["flags"] and "=native" not in portable["best"]["flags"]
    assert portable["gain"]["ratio"] == pytest.approx((100 - len(portable["best"]["flags"].split())) / 99)
    assert found["gain"]["ratio"] < 0.5 < portable["gain"]["ratio"] < 1
    assert "Portable: " in perfx(*words).out
