"""The real perf and py-spy, here and over SSH."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import perfx as api
from perfx.core.profile import ATTACHMENT
from perfx.storage.profiles import profile_of
from tests.profiles.conftest import C_SOURCE, PYTHON_SOURCE
from tests.repositories import Repository
from tests.servers import program


def by_name(answer):
    return {each["name"]: each for each in answer["functions"]}


def test_a_c_program_without_frame_pointers_has_its_functions_and_callers(
    perfx, perf, c_recipe, measured, store, runs
):
    [uid] = measured(c_recipe("-fomit-frame-pointer"))
    [before] = runs()
    answer = perfx("profile", uid, "-r", 2, "--json").json
    functions = by_name(answer)
    assert answer["functions"][0]["name"] == "heavy" and (answer["unit"], answer["per"]) == ("s", "execution")
    assert sum(each["self"] for each in functions.values()) == pytest.approx(answer["total"])
    assert 0.3 < answer["total"] / before.values("user_time")[0] < 3
    assert functions["outer"]["total"] >= functions["helper"]["self"] + functions["light"]["self"] - 1e-9
    assert functions["main"]["total"] > 0.7 * answer["total"]
    assert not any("Py" in name for name in functions)
    [after] = runs()
    assert after.samples == before.samples and profile_of(store, after).whole == answer["total"]
    assert perfx("profile", uid, "--stored", "--json").json["functions"] == answer["functions"]
    assert "heavy" in perfx("profile", uid, "--stored").out


def test_the_measured_version_is_profiled_and_two_are_compared(perfx, perf, c_recipe, measured):
    [uid] = measured(c_recipe())
    Path("prog.c").write_text(f"#define EXTRA 90000000\n{C_SOURCE}")
    assert perfx("profile", uid, "-r", 1, "--json").json["functions"][0]["name"] == "heavy"
    perfx("rerun", uid, "-r", 1)
    answer = perfx("profile", uid, uid, "-r", 8, "--json").json
    first = answer["functions"][0]
    assert (first["name"], first["verdict"]) == ("light", "slower") and first["low"] > 0
    assert sum(each["change"] for each in answer["functions"]) == pytest.approx(answer["change"])
    old, new = (side["label"] for side in answer["sides"])
    backwards = perfx("profile", new, old, "--stored", "--json").json["functions"][0]
    assert (backwards["verdict"], backwards["change"]) == ("faster", pytest.approx(-first["change"]))


def test_a_function_that_the_compiler_inlined_is_no_gain(perfx, perf, c_recipe, measured):
    uids = measured(c_recipe("-DINLINING={how}", "[parameters]\nhow = ['noinline', 'always_inline']"))
    functions = by_name(perfx("profile", *uids, "-r", 4, "--json").json)
    assert functions["helper"]["verdict"] == "inlined" and functions["outer"]["includes"] == ["helper"]
    assert abs(functions["helper"]["change"]) < functions["helper"]["baseline"] / 10


@pytest.mark.parametrize("keys", [{}, {"cleanup": "true"}], ids=["interleaved", "in turns"])
@pytest.mark.parametrize("stripping", ["-s -o prog", "-o prog && strip prog"])
def test_a_stripped_build_gets_its_symbols_back(perfx, perf, c_recipe, measured, stripping, keys):
    [uid] = measured(c_recipe(build=f"cc -O2 prog.c {stripping}", shell=True, **keys))
    answer = perfx("profile", uid, "-r", 2, "--json").json
    assert answer["functions"][0]["name"] == "heavy" and "prog is stripped" in answer["notes"][0]


def test_symbols_are_not_taken_from_other_code(perfx, perf, c_recipe, measured, tmp_path):
    build = f"echo >> {tmp_path}/builds; cc -O2 -s -DEXTRA=$(wc -l < {tmp_path}/builds) prog.c -o prog"
    [uid] = measured(c_recipe(build=build, shell=True))
    answer = perfx("profile", uid, "-r", 1, "--json").json
    assert answer["functions"][0]["name"] == "[prog]" and "which has no symbols" in answer["notes"][-1]


def test_a_change_in_waiting_is_pointed_out(perfx, perf, recipe, measured):
    uids = measured(recipe("[parameters]\nnap = [0.01, 0.4]", run="sleep {nap}"))
    for targets, words in ((uids, "runs differ by"), (uids[1:], "run took")):
        notes = perfx("profile", *targets, "-r", 2, "--json").json["notes"]
        assert any(words in note and "mostly in waiting" in note for note in notes)


def test_names_are_demangled(perfx, perf, recipe, measured):
    Path("prog.cc").write_text(
        "volatile unsigned sink; namespace geo { template <class T> __attribute__((noinline)) void spin(T n) "
        "{ for (T i = 0; i < n; i++) sink = sink + 1; } } int main() { geo::spin(40000000L); }"
    )
    [uid] = measured(recipe(files=["prog.cc"], build=f"{program('g++')} -O2 prog.cc -o prog", run="./prog"))
    assert perfx("profile", uid, "-r", 1, "--json").json["functions"][0]["name"] == "geo::spin<long>"


def test_untimed_steps_are_left_out_and_the_input_is_read(perfx, perf, c_recipe, measured):
    Path("words").write_text("found\n")
    [uid] = measured(c_recipe(files=["prog.c", "words"], prepare="./prog", run="grep found", input="words"))
    assert "heavy" not in by_name(perfx("profile", uid, "-r", 2, "--json").json)


def test_python_is_sampled_by_py_spy_without_its_command_line(
    perfx, py_spy, python_recipe, measured, store, runs, monkeypatch
):
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    named = "import os\nexec(compile('heavy()', os.environ['API_TOKEN'], 'exec'))\nprint('done')"
    path = python_recipe(
        named, run=f"sleep 0.3; {sys.executable} prog.py --word=swordfish", shell=True, expect=r"\Adone\n\Z"
    )
    [uid] = measured(path)
    answer = perfx("profile", uid, "-r", 1, "--json").json
    assert answer["functions"][0]["name"] == "heavy (prog.py)" and answer["sides"][0]["profiler"] == "py-spy"
    assert "<module> (%secret:API_TOKEN%)" in by_name(answer)
    content = store.contents.get(runs()[0].details.attachments[ATTACHMENT])
    assert b"hunter2" not in content and b"swordfish" not in content


@pytest.mark.parametrize("profiler", ["perf", "py-spy"])
def test_a_command_that_fails_or_hangs_gives_no_profile(
    perfx, perf, py_spy, python_recipe, measured, runs, tmp_path, profiler
):
    told = tmp_path / "told"
    told.write_text("")
    [uid] = measured(python_recipe(f"exec(open('{told}').read())"))
    told.write_text("raise SystemExit('out of luck')")
    error = perfx("profile", uid, "--profiler", profiler, status=2).err
    assert "exited with status 1" in error and "out of luck" in error
    told.write_text("import time; time.sleep(100)")
    assert "stopped after 1 s" in perfx("profile", uid, "--profiler", profiler, "--timeout", 1, status=2).err
    assert not runs()[0].details.attachments


def test_ctrl_c_ends_the_program_and_keeps_nothing(perf, recipe, measured, client, sleepers, runs, tmp_path):
    [uid] = measured(recipe(run=f"if test -e {tmp_path}/hang; then {sleepers.command}; fi", shell=True))
    Path("hang").touch()
    process = client("profile", uid)
    sleepers.started()
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130 and sleepers.all_end()
    assert not runs()[0].details.attachments and not list(tmp_path.glob("cache/**/perf.data"))


def test_both_profilers_work_over_ssh(perfx, perf, py_spy, fleet, c_recipe, python_recipe, measured):
    host = fleet.add("far")
    [uid] = measured(c_recipe(), "--on", host)
    answer = perfx("profile", f"{uid}@{host}", "-r", 1, "--json").json
    assert (answer["functions"][0]["name"], answer["sides"][0]["host"]) == ("heavy", host)
    [uid] = measured(python_recipe(name="py"), "--on", host)
    assert "pip install py-spy" in perfx("profile", uid, "--on", host, status=2).err
    (fleet.folder / host / "bin/py-spy").symlink_to(py_spy)
    answer = perfx("profile", uid, "--on", host, "-r", 1, "--json").json
    assert answer["functions"][0]["name"] == "heavy (prog.py)"
    assert not list(fleet.work_folder(host).glob("runs/*"))


def test_a_missing_or_refusing_perf_says_what_to_do(perfx, recipe, measured, tmp_path, monkeypatch):
    [uid] = measured(recipe(run=shutil.which("true")))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install linux-perf" in perfx("profile", uid, status=2).err
    Path("perf").write_text("#!/bin/sh\necho 'Consider adjusting perf_event_paranoid' >&2; exit 255")
    os.chmod("perf", 0o755)
    assert "sysctl kernel.perf_event_paranoid=1" in perfx("profile", uid, status=2).err


def test_a_profile_travels_and_an_imported_recipe_needs_consent(perfx, perf, c_recipe, measured, tmp_path):
    [uid] = measured(c_recipe(prepare=f"touch {tmp_path}/ran"))
    other = ["--store", tmp_path / "other.sqlite"]
    perfx("export", "demo", "-o", "before.json")
    perfx("import", "before.json", *other)
    functions = perfx("profile", uid, "-r", 1, "--json").json["functions"]
    Path("ran").unlink()
    assert "no stored profile" in perfx("profile", uid, "--stored", *other, status=2).err
    assert "--trust" in perfx("profile", uid, *other, status=2).err
    assert "--trust" in perfx("exec", uid, *other, "--", "true", status=2).err
    perfx("export", "demo", "-o", "after.json")
    perfx("import", "after.json", *other)
    assert perfx("profile", uid, "--stored", "--json", *other).json["functions"] == functions
    assert not Path("ran").exists()
    with api.open_store(other[1]) as store:
        assert store.profile(uid, runs=1, trust=True, export="out.folded")["functions"][0]["name"] == "heavy"
    assert "\nmain;heavy " in "\n" + Path("out.folded").read_text()


def test_a_program_that_changed_outside_the_store_is_refused(perfx, perf):
    Path("prog.py").write_text(PYTHON_SOURCE)
    [row] = perfx("bench", "cat prog.py", "-r", 1, "--json").json["points"]
    Path("prog.py").write_text("edited")
    assert "prog.py has changed" in perfx("profile", row["uid"], status=2).err


def test_a_bisection_ends_with_the_culprits_functions(perfx, perf, tmp_path):
    repository = Repository(tmp_path / "repo")
    commits = [
        repository.commit(f"c{n}", {"prog.c": f"#define EXTRA {extra + n}\n{C_SOURCE}"})
        for n, extra in enumerate([0, 0, 90_000_000, 90_000_000])
    ]
    keys = 'name = "demo"\nfiles = ["prog.c"]\nbuild = "cc -O2 prog.c -o prog"\nrun = "./prog"\n'
    repository.write({"recipe.toml": keys})
    found = perfx("bisect", repository.folder / "recipe.toml", commits[0], "main", "--json").json
    assert found["commit"] == commits[2] and len(found["functions"]) == 3
    assert (found["functions"][0]["name"], found["functions"][0]["verdict"]) == ("light", "slower")
    perfx("report", "demo-bisect", "-o", "page.html")
    assert ">▲light<" in Path("page.html").read_text(encoding="utf-8")


def test_the_kernels_time_is_counted_without_privileges_too(perf, recipe, measured):
    [uid] = measured(recipe(run="dd if=/dev/urandom of=/dev/null bs=30M count=1"))
    level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    dropping = [program("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 and level <= 2 else []
    words = [*dropping, sys.executable, "-m", "perfx", "profile", uid, "-r", "1", "--json"]
    answer = json.loads(subprocess.check_output(words))
    assert by_name(answer)["[kernel]"]["self"] > 0.7 * answer["total"]
    assert any("only user code" in note for note in answer["notes"]) == (level == 2)


def test_a_function_is_named_even_if_its_stack_cannot_be_read(perfx, perf, c_recipe, measured):
    path = c_recipe("-fno-stack-clash-protection")
    untouched = 'char room[1 << 20]; SPIN(90000000); __asm__ volatile("" :: "r"(room));'
    Path("prog.c").write_text(C_SOURCE.replace("SPIN(5000000 + EXTRA);", untouched))
    [uid] = measured(path)
    assert perfx("profile", uid, "-r", 1, "--json").json["functions"][0]["name"] == "light"


def test_stacks_lead_through_the_c_library_in_every_execution(perfx, perf, recipe, measured):
    Path("prog.c").write_text(
        "#include <stdlib.h>\nint a[200000];\n"
        "int order(const void *p, const void *q) { return *(int *)p - *(int *)q; }\n"
        "int main(void) { for (int i = 0; i < 200000; i++) a[i] = rand(); qsort(a, 200000, 4, order); }"
    )
    build = f"{program('cc')} -O2 prog.c -o prog"
    [uid] = measured(recipe(files=["prog.c"], build=build, run="env ./prog"))
    perfx("profile", uid, "-r", 20, "--export", "out.folded")
    stacks = [line for line in Path("out.folded").read_text().splitlines() if "order " in line]
    assert stacks and all(stack.startswith("main;") and "missing" not in stack for stack in stacks)


@pytest.mark.parametrize("pointers", [True, False], ids=["frame pointers", "neither"])
def test_a_program_without_unwind_tables(perfx, perf, c_recipe, measured, pointers):
    framing = "-O0 -fno-omit-frame-pointer" if pointers else "-fomit-frame-pointer"
    [uid] = measured(c_recipe(f"-fno-asynchronous-unwind-tables {framing}"))
    answer = perfx("profile", uid, "-r", 1, "--json").json
    assert answer["functions"][0]["name"] == "heavy"
    callers_time = by_name(answer).get("outer", {}).get("total", 0)
    assert (callers_time > 0.1 * answer["total"]) == pointers
    assert any("no callers" in note and "frame" in note for note in answer["notes"]) != pointers


def test_a_recursion_deeper_than_perf_copies_stays_below_main(perfx, perf, recipe, measured):
    Path("prog.c").write_text(
        "int deep(int n) { volatile char pad[999]; for (int i = 0; i < 999000; i++) pad[i % 999] = n;\n"
        "return n ? deep(n - 1) + pad[0] : 0; }\nint main(void) { deep(60); }"
    )
    [uid] = measured(recipe(files=["prog.c"], build=f"{program('cc')} prog.c -o prog", run="./prog"))
    answer = perfx("profile", uid, "-r", 1, "--json").json
    assert by_name(answer)["main"]["total"] >= by_name(answer)["deep"]["total"] - 1e-9
    assert any("[callers missing]" in note for note in answer["notes"])
