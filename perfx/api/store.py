"""A store of experiments."""

import warnings
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import pandas as pd

from perfx.api.comparing import Comparing
from perfx.api.experiment import Experiment
from perfx.api.hosts import Hosts
from perfx.api.measuring import Measuring
from perfx.api.profiles import Profiles
from perfx.api.tuning import Tuning
from perfx.api.undoing import Undoing
from perfx.core.dimension import Direction
from perfx.core.errors import PerfxError
from perfx.core.experiment import Statistic, check_name
from perfx.operations.experiments import add_missing_samples, merge_experiments
from perfx.operations.import_frame import import_frame
from perfx.operations.import_results import ColumnRole, ImportOptions, import_results
from perfx.operations.listing import list_experiments
from perfx.operations.show import show_point
from perfx.storage import store as storage


class Importing(TypedDict, total=False):
    """The options of `perfx import` that say how to read the data, and how to add it."""

    roles: Mapping[str, ColumnRole] | None
    units: Mapping[str, str] | None
    better: Mapping[str, Direction] | None
    time: str
    rev: str
    format: str
    pattern: str
    merge: bool
    replace: bool


def open_store(path: str | PathLike[str] | None = None) -> "Store":
    """The store in this file, or else the one that the `perfx` command uses. It is created if need be."""
    return Store(storage.Store(Path(path).expanduser() if path else None))


class Store(Measuring, Comparing, Tuning, Profiles, Hosts, Undoing):
    """Use it in the thread that opened it. Bad input raises `PerfxError` and leaves the store as it was."""

    def __init__(self, store: storage.Store) -> None:
        self._store = store
        self.path = store.path

    def __repr__(self) -> str:
        return f"<perfx store {str(self.path)!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def names(self) -> list[str]:
        return self._store.names()

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __contains__(self, name: str) -> bool:
        return name in self._store

    def __getitem__(self, name: str) -> Experiment:
        return Experiment(self._store, name)

    def listing(self) -> list[dict[str, Any]]:
        """Each experiment's `name` and number of `points`."""
        return list(list_experiments(self._store).data)

    def show(self, uid: str, *, stat: Statistic = "median") -> dict[str, Any]:
        """A point of any experiment with all its runs, as `perfx show --json` prints it."""
        return dict(show_point(self._store, uid, stat=stat).data)

    def add(
        self, name: str, data: pd.DataFrame | str | PathLike[str], **importing: Unpack[Importing]
    ) -> Experiment:
        """Import a frame or a file, as `perfx import` does. What it would tell the user becomes a warning."""
        check_name(name)
        options = _import_options(name, importing, dry_run=False)
        if isinstance(data, pd.DataFrame):
            [summary] = import_frame(self._store, data, options).data
        elif isinstance(data, str | PathLike):
            [summary] = import_results(self._store, [fspath(data)], options).data
        else:
            raise PerfxError(f"Give a DataFrame or a path, not a {type(data).__name__}.")
        for message in summary["messages"]:
            warnings.warn(message, stacklevel=2)
        return self[name]

    def import_files(
        self,
        *paths: str | PathLike[str],
        name: str = "",
        dry_run: bool = False,
        **importing: Unpack[Importing],
    ) -> list[dict[str, Any]]:
        """Do what `perfx import --json` does. Each path gives an experiment, unless a name joins them."""
        options = _import_options(name, importing, dry_run=dry_run)
        return list(import_results(self._store, [fspath(path) for path in paths], options).data)

    def add_samples(self) -> list[str]:
        """Add the sample experiments that the store lacks, and return their names."""
        return list(add_missing_samples(self._store).data["added"])

    def merge(self, *sources: str, into: str) -> Experiment:
        """Copy the runs of some experiments into another, which is created if need be."""
        return self[merge_experiments(self._store, sources, into).data["experiment"]]


def _import_options(name: str, importing: Mapping[str, Any], *, dry_run: bool) -> ImportOptions:
    given = {keyword: value for keyword, value in importing.items() if value is not None}
    return ImportOptions(name=name, dry_run=dry_run, **given)
