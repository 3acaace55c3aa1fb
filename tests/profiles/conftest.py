import subprocess
from pathlib import Path

import pytest

from tests.runners.conftest import _in_own_folder, client, recipe, runs, sleepers  # noqa: F401
from tests.servers import _cluster, fleet, need, program, slurm  # noqa: F401

C_SOURCE = """
#ifndef EXTRA
#define EXTRA 0
#endif
#ifndef INLINING
#define INLINING noinline
#endif
volatile unsigned long sink;
#define SPIN(count) for (long i = 0; i < count; i++) sink = sink * 3 + i
static inline __attribute__((INLINING)) void helper(void) { SPIN(10000000); }
__attribute__((noinline)) void heavy(void) { SPIN(30000000); }
__attribute__((noinline)) void light(void) { SPIN(5000000 + EXTRA); }
__attribute__((noinline)) void outer(void) { helper(); light(); sink++; }
int main(void) { heavy(); outer(); return 0; }
"""
PYTHON_SOURCE = """
def heavy():
    for _ in range(9_000_000): pass
def light():
    for _ in range(1_000_000): pass
def main():
    heavy()
    light()
main()
"""


@pytest.fixture
def perf(tmp_path):
    words = [program("perf"), "record", "-e", "cpu-clock", "-NB", "-o", tmp_path / "probe.data", "true"]
    need(subprocess.run(words, capture_output=True, check=False).returncode == 0, "perf to be allowed")


@pytest.fixture
def py_spy():
    return program("py-spy")


@pytest.fixture
def measured(perfx):
    """Runs a recipe once, and returns its points' UIDs."""
    return lambda path, *more: [
        row["uid"] for row in perfx("run", path, "-r", 1, *more, "--json").json["points"]
    ]


@pytest.fixture
def c_recipe(recipe):  # noqa: F811
    def write(flags="", tables="", **keys):
        Path("prog.c").write_text(C_SOURCE)
        build = f"{program('cc')} -O2 {flags} prog.c -o prog"
        return recipe(
            tables, **{"files": ["prog.c"], "build": build, "binary": "prog", "run": "./prog", **keys}
        )

    return write


@pytest.fixture
def python_recipe(recipe):  # noqa: F811
    def write(more="", **keys):
        Path("prog.py").write_text(PYTHON_SOURCE + more)
        return recipe(**{"files": ["prog.py"], "run": "python3 prog.py", **keys})

    return write
