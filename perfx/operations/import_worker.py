"""The process that reads and stores for an `ImportProcess`. Its argument is the store's path."""

import gc
import os
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from perfx.core.errors import PerfxError
from perfx.core.trouble import explaining_trouble
from perfx.operations.import_process import Outline, OutlinedColumn
from perfx.operations.import_results import ImportOptions, Preview, import_preview, read_results, shown_role
from perfx.readers.source import Imported, Progress
from perfx.storage.store import Store
from perfx.tables.cells import cells
from perfx.tables.rows import Rows
from perfx.tables.table import Table

_EXAMPLES = 3


class _Import:
    """Each public method answers the request of its name."""

    def __init__(self, store_path: Path, progress: Progress, transaction: ExitStack) -> None:
        self._store_path, self._progress, self._transaction = store_path, progress, transaction
        self._last: tuple[str, ImportOptions, Preview] | None = None

    def read(self, path: str, options: ImportOptions) -> Outline:
        first, *others = self._preview(path, options).imports
        experiment = first.dataset.experiment
        return Outline(
            name=experiment.name,
            format=first.format,
            runs=len(first.dataset.runs),
            versions=len(experiment.versions),
            other_experiments=len(others),
            columns=list(_columns(first)),
            readings=first.readings,
            messages=first.messages,
        )

    def stage(self, path: str, options: ImportOptions) -> Any:
        previewed = self._preview(path, replace(options, merge=False))
        self._progress(f"Storing {', '.join(list(previewed.experiments)[:3])}", 0, 0)
        with ExitStack() as opened:
            store = opened.enter_context(Store(self._store_path))
            opened.enter_context(store.transaction())
            added = import_preview(store, previewed, options).data
            self._transaction.push(opened.pop_all())
        return added

    def commit(self) -> None:
        self._transaction.close()

    def _preview(self, path: str, options: ImportOptions) -> Preview:
        """The file is read once, and corrected from memory, so that what is stored is what was shown."""
        if self._last and (self._last[0], self._last[1].pattern) == (path, options.pattern):
            _, last_options, previewed = self._last
            if options != last_options:
                previewed = previewed.corrected(options.corrections(), options.name, self._progress)
        else:
            previewed = read_results([path], options, self._progress)
        self._last = (path, options, previewed)
        return previewed


def _columns(imported: Imported) -> Iterator[OutlinedColumn]:
    experiment, runs = imported.dataset.experiment, imported.dataset.runs
    examples = runs.take(np.arange(min(_EXAMPLES, len(runs)))).identified(experiment.first_name)
    table = Table(experiment, Rows(examples))
    own = {dimension.name for dimension in experiment.dimensions}
    own.update(name for environment in table.rows.environments for name in environment)
    for name, dimension in table.dimensions.items():
        if name in own:
            values = [str(cell) for cell in cells(table, name, np.arange(len(table)))]
            yield OutlinedColumn(name, shown_role(dimension), dimension.unit, dimension.better or "", values)


def _serve(store_path: Path, requests: IO[bytes], replies: IO[bytes]) -> None:
    """It ends with an error once the caller has gone, which takes back whatever is not committed."""

    def reply(kind: str, content: object) -> None:
        pickle.dump((kind, content), replies)
        replies.flush()

    with ExitStack() as transaction:
        work = _Import(store_path, lambda *state: reply("progress", state), transaction)
        while True:
            request, arguments = pickle.load(requests)
            try:
                with explaining_trouble():
                    result = getattr(work, request)(*arguments)
            except PerfxError as error:
                reply("error", str(error))
            except Exception:  # noqa: BLE001  The caller raises it again, with this traceback.
                reply("bug", traceback.format_exc())
            else:
                reply("result", result)


def main() -> None:
    # The pipes move aside, so that a plugin that prints, or a path such as /dev/stdin, cannot reach them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    gc.disable()  # Reading makes many objects and no cycles, so collecting would only cost time.
    with suppress(EOFError, BrokenPipeError):
        _serve(Path(sys.argv[1]), requests, replies)


if __name__ == "__main__":
    main()
