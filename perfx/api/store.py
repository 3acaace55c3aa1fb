"""A store of experiments."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Self

import msgspec
import pandas as pd

from perfx.api.comparing import Comparing
from perfx.api.experiment import Experiment
from perfx.api.frames import read_frame
from perfx.api.measuring import Measuring
from perfx.api.tuning import Tuning
from perfx.core.dimension import Direction
from perfx.core.errors import PerfxError
from perfx.operations import importing, manage
from perfx.operations.samples import add_samples
from perfx.readers.source import ColumnRole, Options
from perfx.storage import store as storage
from perfx.storage.adding import add_dataset


def open_store(path: str | PathLike[str] | None = None) -> "Store":
    """The store in this file, or else the one that the `perfx` command uses. It is created if need be."""
    return Store(storage.Store(Path(path).expanduser() if path else None))


class Store(Measuring, Comparing, Tuning):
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

    def add(
        self,
        name: str,
        data: pd.DataFrame | str | PathLike[str],
        *,
        roles: Mapping[str, ColumnRole] | None = None,
        units: Mapping[str, str] | None = None,
        better: Mapping[str, Direction] | None = None,
        time: str = "",
        merge: bool = False,
    ) -> Experiment:
        """Import a frame or a file, as `perfx import` does. What it would tell the user becomes a warning."""
        given = {"roles": roles or {}, "units": units or {}, "better": better or {}, "time": time}
        try:
            options = msgspec.convert(given, Options)
        except msgspec.ValidationError as error:
            raise PerfxError(f"{error}.") from None
        if isinstance(data, pd.DataFrame):
            imported = read_frame(data, name, options)
            experiment = msgspec.structs.replace(imported.dataset.experiment, name=name, first_name=name)
            add_dataset(self._store, replace(imported.dataset, experiment=experiment), merge=merge)
        elif not isinstance(data, str | PathLike):
            raise PerfxError(f"Give a DataFrame or a path, not a {type(data).__name__}.")
        else:
            previewed = importing.preview([fspath(data)], name=name, options=options)
            importing.keep(self._store, previewed, merge=merge)
            [imported] = previewed.imports
        for message in imported.messages:
            warnings.warn(message, stacklevel=2)
        return self[name]

    def add_samples(self) -> list[str]:
        """Add the sample experiments that the store lacks, and return their names."""
        return add_samples(self._store)

    def merge(self, *sources: str, into: str) -> Experiment:
        manage.merge(self._store, sources, into)
        return self[into]

    def delete(self, name: str) -> None:
        """With all its runs, and without asking."""
        self._store.delete(name)
