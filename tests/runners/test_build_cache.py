"""A cached build is used only while everything that it read is unchanged."""

import os
import subprocess
from pathlib import Path

import pytest

from perfx.core.recipe_file import load_recipe
from perfx.runners.host import LOCAL, Host
from perfx.runners.machine import Machine, job_number
from perfx.runners.point import Options, Point
from tests.servers import program

MAIN = '#include <stdio.h>\n#include "{header}"\nint main(void) {{ printf("%d", V); }}\n'


class Job:
    """Builds a recipe in a job of its own, and runs the program once."""

    def __init__(self, path, batches=1):
        point, options, job = Point("demo", "uid", {}, load_recipe(path)), Options(), job_number()
        machine, events = Machine(Host(LOCAL)), []
        machine.connect()
        try:
            for _ in range(batches):
                specs = {"p": point.spec(options)}
                machine.ship({"p": point}, specs, options, job)
                machine.ask("build", events.extend, points=specs, jobs=1)
                machine.ask("start", events.extend, points=["p"])
                machine.ask("measure", events.extend, rounds=[(0, ["p"])])
            last = {event["event"]: event for event in events}
            assert "ended" not in last, last["ended"]["message"]
            self.read, self.output = last["built"]["read"], last["sample"]["output"]
            self.states = machine.file_states(self.read)
        finally:
            machine.close()
        self.builds = sum(event["event"] == "building" for event in events)


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """A folder that the recipe does not list, with a source and its header."""
    program("cc")
    for name in [name for name in os.environ if name.endswith(("CPATH", "INCLUDE_PATH", "LIBRARY_PATH"))]:
        monkeypatch.delenv(name)
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "v.h").write_text("#define V 1\n")
    (folder / "m.c").write_text(MAIN.format(header="v.h"))
    monkeypatch.setenv("PROJ", str(folder))
    return folder


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("build", "makefile"),
    [
        ("CC -o m OUT/m.c", ""),
        ("CC -MD -o m OUT/m.c", ""),
        ("CC -c $PROJ/m.c && CC -o m m.o", ""),
        ("mkdir sub; cd sub; CC -o ../m ../own.c", ""),
        ("CC -o m *.c", ""),
        ("make", "m:\n\t@CC -o m OUT/m.c\n"),
        (
            "make clean && make 2>&1 >/dev/null",
            "PREFIX = /usr/local\nm: $(wildcard *.c)\n\tCC -o $@ \\\n\t  $^\nclean:\n\trm -f m\n",
        ),
        ("make -j2", "m: m.o\n\tCC -o $@ $^\nm.o:\n\tCC -MMD -MP -c $(PROJ)/m.c\n-include m.d\n"),
    ],
)
def test_a_simple_build_is_kept_until_a_header_outside_changes(recipe, outside, compiler, build, makefile):
    program(compiler), program("make")
    Path("own.c").write_text(MAIN.format(header=outside / "v.h"))
    build, makefile = (
        text.replace("CC", compiler).replace("OUT", str(outside)) for text in (build, makefile)
    )
    Path("Makefile").write_text(makefile)
    path = recipe(files=["Makefile", "own.c"], build=build, run="./m", shell=True, output="pipe")
    first, again = Job(path), Job(path)
    assert (first.output, first.builds, again.builds) == ("1", 1, 0)
    assert {str(outside / "v.h")} <= first.read.keys() <= {str(outside / "v.h"), str(outside / "m.c")}
    assert first.read == again.read == {name: state.digest for name, state in again.states.items()}
    dates = (outside / "v.h").stat()
    (outside / "v.h").write_text("#define V 2\n")
    os.utime(outside / "v.h", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    edited = Job(path)
    assert edited.output == "2" and edited.read != first.read


@pytest.mark.parametrize(
    ("build", "name", "text"),
    [
        ("sh build.sh", "build.sh", "cat $PROJ/v.h > v.h; cc -o m own.c"),
        ("cc -o m own.c -DV=$(cut -c11 $PROJ/v.h)", "v.h", ""),
        ("cp $PROJ/*.h . && cc -o m own.c", "unused", ""),
        ("cp -r $PROJ copy && cc -o m copy/m.c", "unused", ""),
        ("gcc -MD -MF /dev/null -o m $PROJ/m.c", "unused", ""),
        ("make", "Makefile", "m:\n\techo '$(shell cat $$PROJ/v.h)' > v.h; cc -o m own.c\n"),
        ("make", "Makefile", "m:\n\tsed '' $(PROJ)/v.h > v.h\n\tcc -o m own.c\n"),
        (
            "cmake . && make",
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.5)\nproject(m C)\nadd_executable(m $ENV{PROJ}/m.c)\n",
        ),
    ],
)
def test_a_build_whose_reads_cannot_all_be_known_is_made_once_a_job(recipe, outside, build, name, text):
    program(build.split()[0]), program("make")
    Path("own.c").write_text(MAIN.format(header="v.h"))
    Path(name).write_text(text)
    path = recipe(files=[name, "own.c"], build=build, run="./m", shell=True, output="pipe")
    first = Job(path, batches=2)
    assert (first.output, first.builds) == ("1", 1)
    (outside / "v.h").write_text("#define V 2\n")
    edited = Job(path)
    assert edited.output == "2"
    if build.startswith("cmake"):
        assert edited.read.keys() == {str(outside / "v.h"), str(outside / "m.c")}


@pytest.mark.parametrize("link", ["$PROJ/libv.a", "-L$PROJ -lv"])
def test_a_library_outside_is_read_too(recipe, outside, link):
    def library(value):
        (outside / "v.c").write_text(f"int V = {value};")
        subprocess.run("cc -c v.c && ar rcs libv.a v.o", shell=True, cwd=outside, check=True)

    Path("v.h").write_text("extern int V;")
    Path("own.c").write_text(MAIN.format(header="v.h"))
    path = recipe(files=["own.c", "v.h"], build=f"cc -o m own.c {link}", run="./m", shell=True, output="pipe")
    library(1)
    assert list(Job(path).read) == [str(outside / "libv.a")]
    library(2)
    assert Job(path).output == "2"


def test_a_variable_that_a_makefile_uses_is_part_of_the_build(recipe, monkeypatch):
    program("make")
    Path("Makefile").write_text("out:\n\techo $(LEVEL) > out\n")
    path = recipe(files=["Makefile"], build="make", run="cat out", output="pipe")
    monkeypatch.setenv("LEVEL", "1")
    assert Job(path).output == "1"
    monkeypatch.setenv("UNRELATED", "1")
    assert Job(path).builds == 0
    monkeypatch.setenv("LEVEL", "2")
    assert Job(path).output == "2"


def test_an_included_makefile_outside_is_not_missed(recipe, outside):
    program("make")
    Path("Makefile").write_text(f"-include {outside}/config.mk\nout:\n\techo $(LEVEL) > out\n")
    path = recipe(files=["Makefile"], build="make", run="cat out", output="pipe")
    for level in "12":
        (outside / "config.mk").write_text(f"LEVEL = {level}\n")
        assert Job(path).output == level


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_projects_own_dependency_files_are_left_as_they_are(recipe, outside, compiler):
    words = [program(compiler), "-MMD", "-c", str(outside / "m.c")]
    subprocess.run(words, check=True)
    assert (
        Job(recipe(build=" ".join(words), run="cat m.d", output="pipe")).output
        == Path("m.d").read_text().strip()
    )


def test_a_build_that_a_program_has_written_to_is_made_again(recipe):
    path = recipe(
        build="pwd > home", run="echo x >> $(cat home)/log; cat $(cat home)/log", shell=True, output="pipe"
    )
    assert [Job(path).output for _ in range(2)] == ["x", "x"]
