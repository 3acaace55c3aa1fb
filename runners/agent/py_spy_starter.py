"""Starting a program together with py-spy.

py-spy could start the program itself, but would hide its exit status and print on its output. And by default,
Linux lets it read only its own descendants. So a child runs the program, and its parent becomes py-spy.

This runs in an interpreter of its own, which has no file to import it from, and is given only `FUNCTIONS`.
"""

from __future__ import annotations

import os
import signal
import time


def start(scratch: str, path: str, words: list[str], variables: dict[bytes, bytes], spy: list[str]) -> None:
    reader, writer = os.pipe()
    if not os.fork():
        run_program(scratch, path, words, variables, writer)
        os._exit(0)
    os.close(writer)
    root, spy_pid = int(os.read(reader, 32)), os.getpid()
    python = wait_for_interpreter(root)
    log = os.open(f"{scratch}/log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    if python and not os.fork():
        try:
            hold_back(scratch, python, spy_pid)
        finally:
            os._exit(0)
    os.execv(spy[0], [*spy, "--pid", str(root)])


def run_program(
    scratch: str, path: str, words: list[str], variables: dict[bytes, bytes], writer: int
) -> None:
    pid = os.posix_spawn(path, words, variables, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    os.write(writer, b"%d" % pid)
    _, status, usage = os.wait4(pid, 0)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    with open(f"{scratch}/ending", "w") as file:
        print(code, usage.ru_utime, usage.ru_stime, file=file)


def read(name: str) -> bytes:
    try:
        with open(name, "rb") as file:
            return file.read()
    except OSError:
        return b""


def python_below(pid: int) -> int:
    try:
        if "python" in os.path.basename(os.readlink(f"/proc/{pid}/exe")):
            return pid
    except OSError:
        return 0
    children = read(f"/proc/{pid}/task/{pid}/children").split()
    return max((python_below(int(child)) for child in children), default=0)


def wait_for_interpreter(root: int) -> int:
    """py-spy gives up on a wrapper that is slow to start Python. An interpreter is up after 8 ms."""
    python, first, deadline = 0, None, float("inf")
    while os.path.exists(f"/proc/{root}/exe") and time.monotonic() < deadline:
        if python := python_below(root):
            ran = int(read(f"/proc/{python}/schedstat").partition(b" ")[0] or 0)
            if first is None:  # One that only waits for its workers never uses that much.
                first, deadline = ran, time.monotonic() + 0.2
            if not ran or abs(ran - first) > 8e6:
                break
        time.sleep(0.001)
    return python


def hold_back(scratch: str, python: int, spy_pid: int) -> None:
    """py-spy takes a while to attach. Meanwhile the program only creeps on, so that little is missed."""
    while os.getppid() == spy_pid and b"Sampling" not in read(f"{scratch}/log"):
        os.kill(python, signal.SIGSTOP)
        time.sleep(0.02)
        os.kill(python, signal.SIGCONT)
        time.sleep(0.0005)


FUNCTIONS = (start, run_program, read, python_below, wait_for_interpreter, hold_back)
SCRIPT = """
import marshal, os, signal, sys, time, types
with open(sys.argv[1] + "/start", "rb") as file:
    codes, arguments = marshal.load(file)
globals().update({code.co_name: types.FunctionType(code, globals()) for code in codes})
start(sys.argv[1], *arguments)
"""
