"""Whether `perfx profile A B` names a planted slowdown, and accuses nobody where there is none.

    python -m benchmarks.profile [--trials 10] [--seed 0] [--only c python] [--size 0.05]

The C program is the `compress` sample, without inlining. The Python program is a copy of the standard
library's TOML parser. In a trial, one function that is chosen at random gains a loop that makes the whole
program slower by `size`. Twice as many trials compare two versions that differ only in a comment.
"""

import argparse
import inspect
import itertools
import random
import re
import resource
import shlex
import subprocess
import sys
import time
import tomllib._parser
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import perfx

_LZ = Path(__file__).parents[1] / "sample_data/recipes/compress/lz.c"
_PARSING = """
TABLE = '[[run]] # one\\nname = "a\\\\tb"\\npath = \\'x\\'\\nsizes = [1, 2.5, 3]\\nsub.key = {on = true}\\n'
if __name__ == "__main__":
    loads(TABLE * 8000)
"""
_TRIED_TURNS = {"c": 400_000_000, "python": 20_000_000}


class Program(NamedTuple):
    file: str
    source: str
    build: str
    run: str
    comment: str
    functions: list[str]
    """Those that it calls."""
    plant: Callable[[str, str, int], str]
    """Gives a function of the source a loop of so many turns, in its first call."""


def _plant_in_c(source: str, function: str, turns: int) -> str:
    loop = f"static volatile long left = {turns}; while (left) left = left - 1;"
    return re.sub(rf"(?m)^static [^(\n]*\b{function}\(.*\{{$", rf"\g<0> {loop}", source)


def _plant_in_python(source: str, function: str, turns: int) -> str:
    loop = "    if PLANTED:\n        for _ in range(PLANTED.pop()): pass\n"
    planted = re.sub(rf"(?ms)^def {function}\(.*?\) -> [^\n]*:[^\n]*\n", rf"\g<0>{loop}", source, count=1)
    return planted.replace("\nTABLE =", f"\nPLANTED = [{turns}]\nTABLE =")


def _programs() -> dict[str, Program]:
    in_c = "start code_bit code_byte code_match remember longest_match encode draw generate work"
    in_python = (
        "loads skip_chars skip_until skip_comment skip_comments_and_array_ws create_list_rule key_value_rule "
        "parse_key_value_pair parse_key parse_key_part parse_one_line_basic_str parse_array "
        "parse_inline_table parse_basic_str_escape parse_literal_str parse_basic_str parse_value"
    )
    parser = inspect.getsource(tomllib._parser).replace("from ._", "from tomllib._") + _PARSING
    build, run = "cc -O2 -fno-inline -pthread -o lz lz.c", f"{shlex.quote(sys.executable)} toml.py"
    return {
        "c": Program("lz.c", _LZ.read_text(), build, "./lz", "//", in_c.split(), _plant_in_c),
        "python": Program("toml.py", parser, "true", run, "#", in_python.split(), _plant_in_python),
    }


def _cpu_seconds(program: Program, source: str) -> float:
    """The least of several executions."""
    with TemporaryDirectory() as folder:
        Path(folder, program.file).write_text(source)
        subprocess.run(program.build, shell=True, cwd=folder, check=True)
        totals = []
        for _ in range(6):
            totals.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
            subprocess.run(program.run, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return min(after - before for before, after in itertools.pairwise(totals))


def _compared(program: Program, candidate: str) -> tuple[dict[str, Any], float]:
    """The comparison of the program with an edit of it, and the seconds that it took."""
    with TemporaryDirectory() as folder, perfx.open_store(Path(folder, "store.sqlite")) as store:
        keys = f"name = 'trial'\nfiles = ['{program.file}']\nbuild = '{program.build}'\n"
        Path(folder, "recipe.toml").write_text(f'{keys}run = "{program.run}"\n')
        for source in (program.source, candidate):
            Path(folder, program.file).write_text(source)
            [point] = store.run(Path(folder, "recipe.toml"), runs=1)["points"]
        began = time.monotonic()
        return store.profile(point["uid"], point["uid"]), time.monotonic() - began


def _trials(name: str, program: Program, arguments: argparse.Namespace) -> None:
    whole = _cpu_seconds(program, program.source)
    tried = _cpu_seconds(program, program.plant(program.source, program.functions[0], _TRIED_TURNS[name]))
    turns = round(_TRIED_TURNS[name] * arguments.size * whole / (tried - whole))
    chooser, first, certain, accused, slowest = random.Random(arguments.seed), 0, 0, 0, 0.0
    for _ in range(arguments.trials):
        function = chooser.choice(program.functions)
        answer, seconds = _compared(program, program.plant(program.source, function, turns))
        top = answer["functions"][0]
        if top["name"].split()[0] == function:
            first += 1
            certain += top["verdict"] == "slower"
        slowest = max(slowest, seconds)
        print(f"{name}: planted in {function}: {_described(answer)}, {seconds:.1f} s", flush=True)
    unchanged = 2 * arguments.trials if arguments.unchanged is None else arguments.unchanged
    for number in range(unchanged):
        answer, seconds = _compared(program, f"{program.source}\n{program.comment} {number}\n")
        accused += answer["functions"][0]["verdict"] in ("slower", "faster")
        print(f"{name}: unchanged: {_described(answer)}, {seconds:.1f} s", flush=True)
    print(
        f"{name} ({whole:.2f} s): first in {first} of {arguments.trials}, beyond noise in {certain}, within "
        f"{slowest:.1f} s. Unchanged: a function accused in {accused} of {unchanged}."
    )


def _described(answer: dict[str, Any]) -> str:
    top, side = answer["functions"][0], answer["sides"][0]
    share = top["change"] / side["total"]
    return f"{top['name']} {share:+.1%} of the whole, {top['verdict']}, {side['executions']} rounds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--unchanged", type=int, help="Trials without a slowdown. Default: twice as many.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=float, default=0.05)
    parser.add_argument("--only", nargs="+", choices=_TRIED_TURNS, default=list(_TRIED_TURNS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.only:
        _trials(name, _programs()[name], arguments)


if __name__ == "__main__":
    main()
