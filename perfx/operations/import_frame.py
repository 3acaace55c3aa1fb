"""Importing a pandas frame, by the same way into the store as a file takes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perfx.core.columns import Coded, Column
from perfx.operations.import_results import ImportOptions, import_preview
from perfx.operations.importing import preview_of_table
from perfx.readers import tabular
from perfx.readers.source import Imported, Options, Source
from perfx.readers.versions import with_version_order
from perfx.render.document import Answer
from perfx.storage.store import Store


def import_frame(store: Store, frame: pd.DataFrame, options: ImportOptions) -> Answer:
    imported = _read_frame(frame, options.name, options.corrections())
    # A frame that perfx made remembers the order of its versions, which its rows need not follow.
    dataset = with_version_order(imported.dataset, frame.attrs.get("versions", ()))
    imported = replace(imported, dataset=dataset)
    return import_preview(store, preview_of_table(imported, options.name), options)


def _read_frame(frame: pd.DataFrame, name: str, options: Options) -> Imported:
    """A frame that perfx made remembers its roles and units. `options` have the last word."""
    if any(level is not None for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [
        " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key) for key in frame.columns
    ]
    remembered = {
        part: {key: value for key, value in frame.attrs.get(part, {}).items() if key in headings}
        for part in ("roles", "units", "better")
    }
    remembered["better"] = {k: v for k, v in remembered["better"].items() if k not in options.roles}
    series = [frame.iloc[:, position] for position in range(len(headings))]
    durations = {
        heading: "s" for heading, cells in zip(headings, series, strict=True) if cells.dtype.kind == "m"
    }
    options = Options(
        {**remembered["roles"], **options.roles},
        {**remembered["units"], **durations, **options.units},
        {**remembered["better"], **options.better},
        options.time,
    )
    columns = list(map(_cells, series))
    return tabular.read_columns(Source(name), options, "frame", headings, columns, range(len(frame)), "row")


def _cells(series: "pd.Series[Any]") -> Column:
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    if series.dtype.kind == "f":
        return series.to_numpy(float, na_value=np.nan, copy=True)
    try:
        codes, levels = pd.factorize(series)
    except TypeError:  # Lists and dictionaries have no hash.
        return _cells(series.astype(str))
    plain = (level.item() if isinstance(level, np.generic) else level for level in levels.tolist())
    return Coded.from_codes(
        codes, [*(v if isinstance(v, int | float | str) else str(v) for v in plain), None]
    )
