"""Whether `perfx profile A B` names a planted slowdown, and accuses nobody where there is none.

    apt-get source --download-only lua5.4
    python -m benchmarks.profile FOLDER [--trials 10] [--seed 0] [--only c python] [--size 0.05]

FOLDER holds that download. The C program is the Lua interpreter, built without inlining so that each function
has frames of its own. The Python program is a copy of the standard library's TOML parser. In a trial, a
function that is chosen at random among those in a profile gains a loop that makes the whole program slower by
`size`. Twice as many trials compare two versions that differ only in a comment.
"""

import argparse
import inspect
import itertools
import random
import re
import resource
import shlex
import shutil
import subprocess
import sys
import time
import tomllib._parser
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import perfx

_FLAGS = "-O2 -fno-inline -DLUA_USE_LINUX"
_LUA_SCRIPT = """
local function tree(depth) if depth == 0 then return {} end return {tree(depth - 1), tree(depth - 1)} end
for round = 1, 24 do
  local words, seen = {}, {}
  for i = 1, 4000 do words[i] = string.format("%x-%d", i * 2654435761 % 1000003, round) end
  table.sort(words)
  local text = table.concat(words, " ")
  for word in text:gmatch("%x+") do seen[word] = (seen[word] or 0) + 1 end
  text = text:gsub("%d+", function(digits) return tostring(digits + 1) end):upper()
  tree(12)
  for i = 1, 300 do load("local a = " .. i .. " return function(b) return a > b and a or {b} end")() end
end
"""
_PARSING = """
TABLE = '[[run]] # one\\nname = "a\\\\tb"\\npath = \\'x\\'\\nsizes = [1, 2.5, 3]\\nsub.key = {on = true}\\n'
loads(TABLE * 8000)
"""


class Program(NamedTuple):
    """Each version is `folder` with one of `sources` written to the file `edited`."""

    folder: Path
    sources: list[str]
    edited: str
    build: str
    run: str
    definition: str
    """A pattern for the start of a function up to its first statement, with the name as its group."""
    loop: str
    """Statements that spin for `%d` turns the first time that they are reached."""
    tried_turns: int
    comment: str

    def functions(self) -> dict[str, str]:
        """The source that defines each. With two definitions, a loop might go in the one that never runs."""
        defined = [(name, source) for source in self.sources for name in re.findall(self.definition, source)]
        counts = Counter(name for name, _ in defined)
        return {name: source for name, source in defined if counts[name] == 1}

    def planted(self, source: str, function: str, turns: int) -> str:
        [start] = [found.end() for found in re.finditer(self.definition, source) if found[1] == function]
        return source[:start] + self.loop % turns + source[start:]


def lua(downloads: Path, folder: Path) -> Program:
    """The edited file is linked ahead of a library of all the files, so that a build takes a moment."""
    if not (archive := next(downloads.glob("lua5.4_*.orig.tar.gz"), None)):
        raise SystemExit(f"{downloads} lacks lua5.4. Run there: apt-get source --download-only lua5.4")
    shutil.unpack_archive(archive, folder / "source")
    [source] = folder.glob("source/*/src")
    paths = [path for path in sorted(source.glob("*.c")) if path.name != "luac.c"]
    subprocess.run(["cc", *_FLAGS.split(), "-c", *paths], cwd=source, check=True)
    program = folder / "program"
    program.mkdir()
    subprocess.run(["ar", "rc", program / "all.a", *sorted(source.glob("*.o"))], check=True)
    for header in source.glob("*.h"):
        shutil.copy(header, program)
    (program / "work.lua").write_text(_LUA_SCRIPT)
    spin = 'for (unsigned long i = 0, x = 3; i < %d; i++) { x *= x; __asm__ volatile("" : "+r"(x)); }'
    return Program(
        program,
        [path.read_text() for path in paths],
        "edited.c",
        f"cc {_FLAGS} -o lua edited.c all.a -lm -ldl",
        "./lua work.lua",
        r"(?m)^\w[\w *]*?\b(\w+) \([^(){};]*\) \{$",
        f" static int planted; if (!planted) {{ planted = 1; {spin} }}",
        200_000_000,
        "//",
    )


def toml_parser(folder: Path) -> Program:
    source = inspect.getsource(tomllib._parser).replace("from ._", "from tomllib._")
    return Program(
        folder,
        [f"{source}\nplanted = []{_PARSING}"],
        "toml.py",
        "true",
        f"{shlex.quote(sys.executable)} toml.py",
        r"(?ms)^def (\w+)\(.*?\) -> [^\n]*:[^\n]*\n",
        "    if not planted:\n        planted.append(1)\n        for _ in range(%d): pass\n",
        20_000_000,
        "#",
    )


def _cpu_seconds(program: Program, source: str) -> float:
    """The least of several executions."""
    with _copy_of(program) as folder:
        (folder / program.edited).write_text(source)
        subprocess.run(program.build, shell=True, cwd=folder, check=True)
        totals = []
        for _ in range(6):
            totals.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
            subprocess.run(program.run, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return min(after - before for before, after in itertools.pairwise(totals))


@contextmanager
def _copy_of(program: Program) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(shutil.copytree(program.folder, Path(folder, "program")))


def _profiled(program: Program, *versions: str, **options: Any) -> tuple[dict[str, Any], float]:
    """The profile of one version or the comparison of two, and the seconds it took."""
    with _copy_of(program) as folder, perfx.open_store(folder.parent / "store.sqlite") as store:
        files = [program.edited, *(path.name for path in program.folder.iterdir())]
        keys = f"name = 'trial'\nfiles = {files}\nbuild = '{program.build}'\nrun = \"{program.run}\"\n"
        (folder / "recipe.toml").write_text(keys)
        for source in versions:
            (folder / program.edited).write_text(source)
            [point] = store.run(folder / "recipe.toml", runs=1, warmup=0)["points"]
        began = time.monotonic()
        return store.profile(*[point["uid"]] * len(versions), **options), time.monotonic() - began


def _trials(name: str, program: Program, given: argparse.Namespace) -> None:
    sources, chooser = program.functions(), random.Random(given.seed)
    seen = [each["name"].split()[0] for each in _profiled(program, program.sources[0])[0]["functions"]]
    functions = [function for function in seen if function in sources]
    source = sources[functions[0]]
    whole = _cpu_seconds(program, source)
    tried = _cpu_seconds(program, program.planted(source, functions[0], program.tried_turns))
    turns = round(program.tried_turns * given.size * whole / (tried - whole))
    functions = sorted(functions[: given.among])
    print(f"{name}: {whole:.2f} s, {len(functions)} functions to choose from", flush=True)

    options = {"max_seconds": given.max_time}
    first = certain = accused = 0
    slowest = 0.0
    for _ in range(given.trials):
        function = chooser.choice(functions)
        source = sources[function]
        answer, seconds = _profiled(program, source, program.planted(source, function, turns), **options)
        top = answer["functions"][0]
        if top["name"].split()[0] == function:
            first += 1
            certain += top["verdict"] == "slower"
        slowest = max(slowest, seconds)
        print(f"{name}: planted in {function}: {_described(answer)}, {seconds:.1f} s", flush=True)
    unchanged = 2 * given.trials if given.unchanged is None else given.unchanged
    for _ in range(unchanged):
        source = sources[chooser.choice(functions)]
        answer, seconds = _profiled(program, source, f"{source}\n{program.comment} A comment.\n", **options)
        accused += answer["functions"][0]["verdict"] in ("slower", "faster")
        slowest = max(slowest, seconds)
        print(f"{name}: unchanged: {_described(answer)}, {seconds:.1f} s", flush=True)
    print(
        f"{name}: first in {first} of {given.trials}, beyond noise in {certain}. Unchanged: a function "
        f"accused in {accused} of {unchanged}. The longest took {slowest:.1f} s."
    )


def _described(answer: dict[str, Any]) -> str:
    top, side = answer["functions"][0], answer["sides"][0]
    share = top["change"] / side["total"]
    return f"{top['name']} {share:+.1%} of the whole, {top['verdict']}, {side['executions']} rounds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", type=Path, metavar="FOLDER")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--unchanged", type=int, help="Trials without a slowdown. Default: twice as many.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=float, default=0.05)
    parser.add_argument("--among", type=int, help="Choose among this many of the costliest functions.")
    parser.add_argument("--max-time", type=float, help="Seconds for each comparison. Default: perfx's own.")
    parser.add_argument("--only", nargs="+", choices=["c", "python"], default=["c", "python"])
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.only:
        with TemporaryDirectory() as folder:
            program = lua(given.downloads, Path(folder)) if name == "c" else toml_parser(Path(folder))
            _trials(name, program, given)


if __name__ == "__main__":
    main()
