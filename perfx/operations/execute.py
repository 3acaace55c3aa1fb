"""`exec`: run any tool in a point's built folder, with its variables and the user's terminal."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence

from perfx.core.text import counted
from perfx.measuring.built_points import BuiltPoints
from perfx.operations.job import Finished, Job, Options, Session
from perfx.operations.profile import plan_as_measured
from perfx.operations.profile_subjects import subjects_of
from perfx.render.document import Answer
from perfx.runners.agent.visits import Kept, Script
from perfx.runners.transport import script_command
from perfx.storage.store import Store

_MOST_FILES_NAMED = 5
_SIGNALLED = 128


def in_this_terminal(words: list[str]) -> int:
    """Run a command, and return its exit status as a shell would. Ctrl-C is for the command alone."""
    if threading.current_thread() is not threading.main_thread():
        status = subprocess.call(words, env=os.environ)
    else:
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            status = subprocess.call(words, env=os.environ)
        finally:
            signal.signal(signal.SIGINT, before)
    return _SIGNALLED - status if status < 0 else status


def exec_job(
    store: Store,
    target: str,
    words: Sequence[str],
    *,
    on: str = "",
    run: Callable[[list[str]], int] = in_this_terminal,
) -> Job:
    """With no words, the command is a shell. The word `{run}` stands for the point's timed command.

    `run` is given a command line of this machine, once the point is built, and returns its exit status.
    """
    [subject] = subjects_of(store, [target])
    plan = plan_as_measured(store, [subject], on, Options(warmup=0))

    def work(store: Store, session: Session) -> Finished:
        built = BuiltPoints(session, plan, "exec")
        machine = built.machine
        with built.set_up(built.keys):
            script: Script = machine.ask("visit", point=built.keys[0], words=words)
            terminal = os.isatty(0) and os.isatty(1)
            status = run(script_command(machine.host, script["path"], terminal=terminal))
            kept: Kept = machine.ask("end_visit")
        messages = list(plan.notes)
        if paths := kept["paths"]:
            place = f"{machine.name}:{kept['folder']}" if machine.host.destination else kept["folder"]
            named = ", ".join(paths) if len(paths) <= _MOST_FILES_NAMED else counted(len(paths), "file")
            messages.append(f"What it wrote is kept in {place}: {named}")
        data = {"status": status, "folder": kept["folder"] or None, "files": paths}
        answer = Answer(data=data, messages=messages, outcome="failed" if status else "ok")
        return Finished(answer, f"exit status {status}", notes=messages)

    return Job(store, plan, work, f"exec {subject.run.uid[:8]}")
