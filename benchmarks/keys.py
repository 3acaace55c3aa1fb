"""Every key of the explorer, on one store: python -m benchmarks.keys STORE EXPERIMENT

The explorer runs on a copy of the store, in a fresh process, and draws for a terminal of 200x50. Each key is
pressed once, from the experiment's first screen, so its time includes whatever it has to import.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from textual import events
from textual.drivers.headless_driver import HeadlessDriver

from benchmarks.key_table import CASES, Case
from benchmarks.terminal import COLUMNS, LINES, PERFX, Terminal, peak_megabytes
from perfx.explorer.actions import Action
from perfx.explorer.app import Explorer
from perfx.explorer.housekeeping import share_one_heap, start_collecting
from perfx.explorer.launch import make_app
from perfx.explorer.memory import PaneChoices
from perfx.storage.store import Store

_MOST_SECONDS = 40
_LOOK_SECONDS = 0.004
_QUIET_SECONDS = 0.025  # Longer than a frame.


class Timing(NamedTuple):
    name: str
    seconds: float
    """From the key to the screen that answers it."""
    settled: float
    """Until the plots and the inspector have caught up too."""
    stall: float
    """The longest time in which no key would have been taken."""
    cpu: float = 0
    """The processor time of all that, which other work on the machine hardly changes."""
    megabytes: float = 0
    """The peak memory so far."""
    note: str = ""
    """The error that the explorer showed, if any."""


class _Recorder(HeadlessDriver):
    """A terminal that only says when it is written to."""

    on_frame: Callable[[], None] | None = None

    @property
    def is_headless(self) -> bool:
        return False

    def write(self, data: str) -> None:
        if self.on_frame:
            self.on_frame()


class _Typist:
    def __init__(self, app: Explorer) -> None:
        self.app, self.errors, self.handlers = app, list[str](), 0
        self.first_view, self.first_id = app.opened.view, app.opened.experiment_id
        self.frames: list[tuple[float, bool]] = []
        """When each was drawn, and whether the handlers had answered by then."""
        assert isinstance(app._driver, _Recorder)
        app._driver.on_frame = lambda: self.frames.append((time.perf_counter(), self._has_answered()))
        guarded, tell = app.guarded, app.tell

        async def counted(work: Callable[[], object]) -> None:
            self.handlers += 1
            await guarded(work)
            self.handlers -= 1

        def noted(message: str, *, error: bool = False) -> None:
            if error:
                self.errors.append(message)
            tell(message, error=error)

        vars(app).update(guarded=counted, tell=noted)

    def _has_answered(self) -> bool:
        """Whether no handler is at work: each has ended, or waits for the user."""
        app = self.app
        if app.key_bar.is_busy:
            return False
        if not app.dialogs:
            return not self.handlers
        dialog = app.dialogs[-1]
        return bool(dialog.box.size) and not dialog.answer.done() and type(dialog).__name__ != "Waiting"

    async def _do(self, step: str | Action) -> None:
        if isinstance(step, Action):
            await self.app.perform(step)
            return
        for key in step[1:] if step.startswith("'") else [step]:
            character = " " if key == "space" else key if len(key) == 1 else None
            done = asyncio.Event()
            self.app.post_message(events.Key(key, character))
            self.app.call_later(done.set)
            await done.wait()

    async def _press(self, step: str | Action, name: str = "") -> Timing:
        """Do one step, and wait until nothing more happens. Without a name, the plots are not waited for."""
        self.frames.clear()
        self.errors.clear()
        start = looked = last_at_work = unanswered = time.perf_counter()
        doing, stall, cpu = asyncio.ensure_future(self._do(step)), 0.0, time.process_time()
        while looked - last_at_work < _QUIET_SECONDS or not doing.done():
            await asyncio.sleep(_LOOK_SECONDS)
            before, looked = looked, time.perf_counter()
            stall = max(stall, looked - before - _LOOK_SECONDS)
            if not doing.done() or not self._has_answered():
                unanswered = last_at_work = looked
            elif (name and not self.app.is_current) or (self.frames and self.frames[-1][0] > before):
                last_at_work = looked
        shown = next((at for at, answered in self.frames if answered and at > unanswered), unanswered)
        settled = max([shown, *(at for at, _ in self.frames)])
        cpu, note = time.process_time() - cpu, " ".join(self.errors[:1])
        return Timing(name, shown - start, settled - start, stall, cpu, peak_megabytes(os.getpid()), note)

    async def _start_afresh(self, case: Case) -> None:
        app = self.app
        while app.dialogs or app.table_pane.filter_bar:
            await self._press("escape")
        if app.opened.experiment_id != self.first_id:
            await app.watcher.open(app.store.name_of(self.first_id) or "")
        workspace = app.opened
        if workspace.view != self.first_view:
            workspace.show(self.first_view)
        if len(workspace.selected):
            workspace.clear_selection()
        table, columns = workspace.table, workspace.sheet.columns
        parameters = [name for name in columns[1:] if table.dimension(name).role == "parameter"]
        workspace.column = columns.index(table.main_metric if case.column == "metric" else parameters[-1])
        workspace.cursor, workspace.open_range, workspace.trail = 0, None, []
        app.memory.panes = PaneChoices()
        app.screen.remove_class("zoomed")
        app.screen.set_focus(app.table_pane.grid)
        app.clear_notifications()
        app.sync()

    async def timed(self, case: Case) -> Timing:
        await self._start_afresh(case)
        for step in case.steps[:-1]:
            await self._press(step)
        await self._press("'", "the plots")  # It types nothing, and waits for them.
        return await self._press(case.steps[-1], case.name)


def _press_all(path: Path, experiment: str, only: str) -> None:
    """Print a line of JSON for each case."""
    Path("few.csv").write_text("size,time (ms)\n1,5\n2,9\n")
    share_one_heap()
    with Store(path) as store, os.fdopen(os.dup(1), "w") as output:
        app = make_app(store, experiment)
        app.driver_class = _Recorder

        async def pilot(_: Any) -> None:
            typist = _Typist(app)
            await asyncio.sleep(1)  # The user reads the first screen.
            for case in CASES:
                if re.search(only, case.name):
                    signal.alarm(_MOST_SECONDS)  # A key that hangs ends the process.
                    print(json.dumps(await typist.timed(case)), file=output, flush=True)
            app.exit()

        start_collecting()
        app.run(size=(COLUMNS, LINES), auto_pilot=pilot)
    sys.exit(app.return_code)


def time_keys(store: Path, experiment: str, only: str = "") -> Iterator[Timing]:
    """Time the launch, and each case whose name matches `only`. The store is left as it is."""
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(store, Path(folder, "store.sqlite"))
        with Terminal([*PERFX, "explore", experiment, "--store", copy]) as terminal:
            launch = terminal.until(r"(?s) points.*row 1 of.*rerun")
            megabytes = peak_megabytes(terminal.pid)
        yield Timing("launch", launch, launch, 0, megabytes=megabytes)
        command = [sys.executable, "-m", "benchmarks.keys", str(copy), experiment, "--only", only, "--inside"]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "COLORTERM": "truecolor"}
        with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE) as process:
            assert process.stdout
            for line in process.stdout:
                yield Timing(*json.loads(line))
        if process.returncode:
            sys.exit(f"The explorer failed, or a key took over {_MOST_SECONDS} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("experiment")
    parser.add_argument("--only", default="", metavar="REGEX", help="the names of the cases to time")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        _press_all(options.store, options.experiment, options.only)
    print(f"{'ms':50}{'answer':>8}{'settled':>8}{'stall':>8}{'cpu':>8}")
    for name, *times, _, note in time_keys(options.store, options.experiment, options.only):
        print(f"{name:50}{''.join(f'{seconds * 1000:8.0f}' for seconds in times)}  {note[:60]}", flush=True)


if __name__ == "__main__":
    main()
