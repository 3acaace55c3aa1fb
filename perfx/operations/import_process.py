"""An import in a process of its own, for a front end that must go on answering.

A thread would not do: the parsers hold the interpreter for seconds, and cannot be stopped halfway.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from perfx.core.errors import PerfxError
from perfx.operations.import_results import ColumnRole, ImportOptions, Progress


class ImportEndedError(PerfxError):
    """The process is gone, through no fault of the file or the options."""


class OutlinedColumn(NamedTuple):
    name: str
    role: ColumnRole
    unit: str
    better: str
    first_values: list[str]


class Outline(NamedTuple):
    """What an import would store in its first experiment."""

    name: str
    format: str
    runs: int
    versions: int
    other_experiments: int
    columns: list[OutlinedColumn]
    readings: tuple[str, ...]
    messages: tuple[str, ...]


class ImportProcess:
    """One thread at a time makes a request, and waits for its answer. Any other may call `stop`.

    The process starts at once, so that it is ready by the time that the user has chosen a file.
    """

    def __init__(self, store_path: Path) -> None:
        # -P keeps it from importing modules in the working folder. It gets this process's path instead.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "perfx.operations.import_worker", store_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def read(self, path: str, options: ImportOptions, progress: Progress) -> Outline:
        outline: Outline = self._request(progress, "read", path, options)
        return outline

    def stage(self, path: str, options: ImportOptions, progress: Progress) -> list[dict[str, Any]]:
        """Write it in a transaction that stays open, and return an entry for each experiment."""
        added: list[dict[str, Any]] = self._request(progress, "stage", path, options)
        return added

    def commit(self) -> None:
        """Keep what was staged. Until this is called, `stop` leaves the store as it was."""
        self._request(lambda *_: None, "commit")

    def stop(self) -> None:
        """End the process, wherever it is. The request in progress fails."""
        self._process.kill()

    def close(self) -> None:
        """End the process, and wait until it has let go of the store."""
        self.stop()
        with suppress(BrokenPipeError), self._process:  # Leaving it closes the pipes.
            self._process.wait()

    def _request(self, progress: Progress, name: str, *arguments: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump((name, arguments), requests)
            requests.flush()
            kind, content = pickle.load(replies)
            while kind == "progress":
                progress(*content)
                kind, content = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self._process.wait()
            raise ImportEndedError(
                f"The import ended with status {status}, perhaps for lack of memory."
            ) from None
        if kind == "error":
            raise PerfxError(content)
        if kind == "bug":
            raise RuntimeError(f"The import failed:\n{content}")
        return content
