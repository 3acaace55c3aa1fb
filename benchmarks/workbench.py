"""A copy of a shape's store with a trivial program in it, on which commands and calls are timed."""

import json
import multiprocessing
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import perfx
from benchmarks.shapes import Shape

PERFX = (sys.executable, "-m", "perfx")
_RECIPE = """
name = "program"
files = ["program.c"]
build = "cc {*flags} -o program program.c"
binary = "program"
run = "./program"
[parameters]
flags = ["-O1 -fno-inline", "-O2 -fno-inline"]
"""
_TIMED_OUT = 124
"""The exit status of `timeout` when it had to stop its command."""


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


class Failure(Exception):
    """A command or call has no cost to report, since it failed or passed the limit."""


class Workbench:
    """Whatever changes the store, `restore` takes back."""

    def __init__(self, shape: Shape, folder: Path, limit: float) -> None:
        self.shape, self.folder, self._limit = shape, folder, limit
        self._store, self.pristine = folder / "store.sqlite", folder / "pristine.sqlite"
        self._variables = {"PERFX_STORE": str(self._store), "XDG_CACHE_HOME": str(folder / "cache")}
        folder.mkdir()
        shutil.copy(shape.store, self._store)
        (folder / "first.csv").symlink_to(shape.folder / "first.csv")
        (folder / "small.csv").write_text("a,time (ms)\n" + "".join(f"{n},{n + 1}\n" for n in range(200)))
        (folder / "stacks").write_text("main;work 30\nmain 10\n")
        (folder / "true.toml").write_text('name = "true"\nrun = "true"\n')
        times = "".join(f"case_{n},{n + 1}\n" for n in range(1000))
        (folder / "commit.csv").write_text(f"benchmark,time (ms)\n{times}")
        self._names = {"uid": shape.uid}
        self._add_program()
        self.name_first_point("own", of="program")
        self.name_first_point("other", of="second")
        self.keep()

    def name_first_point(self, name: str, *, of: str) -> None:
        """Let `{name}` stand for the UID in the first row of an experiment."""
        self.command(f"table {of} --limit 1 --json")
        self._names[name] = json.loads((self.folder / "output").read_text())[0]["uid"]

    def keep(self) -> None:
        """Make the store as it is now the one that `restore` goes back to."""
        shutil.copy2(self._store, self.pristine)

    def _add_program(self) -> None:
        """Measure two commits of the program."""
        project = self.folder / "program"
        project.mkdir()
        (project / "recipe.toml").write_text(_RECIPE)
        git = ["git", "-C", str(project), "-c", "user.name=b", "-c", "user.email=b@example.invalid"]
        subprocess.run([*git, "init", "--quiet"], check=True)
        for turns in (5_000_000, 5_000_001):
            loop = f"for (volatile int turn = 0; turn < {turns}; turn++);"
            (project / "program.c").write_text(f"int main(void) {{ {loop} }}\n")
            subprocess.run([*git, "add", "."], check=True)
            subprocess.run([*git, "commit", "--quiet", "--message", f"Count to {turns}"], check=True)
            self.command("run program/recipe.toml --runs 3")

    def restore(self) -> None:
        if self._store.stat().st_mtime_ns != self.pristine.stat().st_mtime_ns or self._store_is_open():
            for part in self.folder.glob("store.sqlite-*"):
                part.unlink()
            shutil.copy2(self.pristine, self._store)
        for written in self.folder.glob("written.*"):
            written.unlink()

    def _store_is_open(self) -> bool:
        """A process that was stopped leaves its log behind."""
        return (self.folder / "store.sqlite-wal").exists()

    def command(self, words: str) -> Cost:
        return self.process([*PERFX, *shlex.split(words.format(**self._names))])

    def process(self, command: list[str]) -> Cost:
        """Time a whole process, with its output going to the file `output`."""
        # A child of this large process would report at least this one's memory, so GNU time starts it.
        usage = self.folder / "usage"
        watched = [
            "timeout",
            "-k",
            "5",
            str(self._limit),
            "time",
            "-f",
            "%U %S %M",
            "-o",
            str(usage),
            *command,
        ]
        with (self.folder / "output").open("wb") as output:
            start = time.perf_counter()
            done = subprocess.run(
                watched,
                cwd=self.folder,
                env=os.environ | self._variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
            )
            seconds = time.perf_counter() - start
        if done.returncode:
            raise Failure(f"over {self._limit:g} s" if done.returncode == _TIMED_OUT else done.stderr.strip())
        user, system, kibibytes = map(float, usage.read_text().split())
        return Cost(seconds, user + system, kibibytes * 1024 / 1e6)

    def call(self, code: str) -> Cost:
        """Time Python code in a process of its own, which has imported the API and opened the store."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["perfx.api", __name__])
        with ProcessPoolExecutor(1, context) as process:
            arguments = (code.format(**self._names), self.folder, self._variables, self._limit)
            return process.submit(_timed_call, *arguments).result()


def _timed_call(code: str, folder: Path, variables: dict[str, str], limit: float) -> Cost:
    def give_up(*_: object) -> None:
        raise Failure(f"over {limit:g} s")

    os.chdir(folder)
    os.environ.update(variables)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    with perfx.open_store() as store:
        names = {"perfx": perfx, "store": store, "frame": pd.read_csv("small.csv")}
        names |= {name: store[name] for name in ("first", "program") if name in store}
        signal.setitimer(signal.ITIMER_REAL, limit)
        used, start = _processor_seconds(), time.perf_counter()
        try:
            exec(code, names)
        except perfx.PerfxError as error:
            raise Failure(str(error)) from None
        seconds, used = time.perf_counter() - start, _processor_seconds() - used
        signal.setitimer(signal.ITIMER_REAL, 0)
    return Cost(seconds, used, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)


def _processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
