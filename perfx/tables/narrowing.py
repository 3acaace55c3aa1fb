"""What `@HOST` and `@VERSION` choose of a table, and with `@RUN`, of a point's runs."""

from collections.abc import Sequence

import numpy as np

from perfx.core.columns import Mask
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import Experiment
from perfx.core.run_table import RunTable, environment_of
from perfx.core.uid import id_text, starts_with
from perfx.core.version import find_version, versions_called
from perfx.tables.table import Table


def narrowed(table: Table, at: Sequence[str]) -> tuple[Table, Mask | None]:
    """The table as it was in the named version, and which of its rows were chosen. None stands for all.

    A text that could name both a host and a version names the host.
    """
    if not at:
        return table, None
    name, versions = table.experiment.name, table.experiment.versions
    places = _places(table)
    hosts = [text for text in at if text in places]
    others = [text for text in at if text not in places]
    for text in others:
        if not versions_called(versions, text):
            known = [*places, *filter(None, reversed(table.rows.versions.names))]
            raise PerfxError(
                f"{name} has no results from a host or version called {text}. {did_you_mean(text, known)}"
            )
    if len(hosts) > 1 or len(others) > 1:
        raise PerfxError(f"Give at most one host and one version, as in {name}@HOST@VERSION.")
    chosen = np.ones(len(table), bool)
    if others:
        version = table.rows.versions.ids.index(find_version(versions, others[0]).id)
        table = table.as_of(version)
        chosen = table.rows.program == table.rows.versions.programs[version]
    if hosts:
        chosen &= table.rows.environment.where(places[hosts[0]].__contains__)
    if not chosen.any():
        raise PerfxError(f"{name} has no results for @{'@'.join(at)}.")
    return table, chosen


def _places(table: Table) -> dict[str, set[object]]:
    """The keys of the environments that each name stands for: a host's, or one's full description."""
    places: dict[str, set[object]] = {}
    codes, rows = np.unique(table.rows.environment.codes, return_index=True)
    for code, row in zip(codes.tolist(), rows.tolist(), strict=True):
        host = table.rows.environments[code].get("host")
        for name in filter(None, (host, table.where_measured(row))):
            places.setdefault(str(name), set()).add(table.runs.environment.levels[code])
    return places


def runs_called(experiment: Experiment, runs: RunTable, text: str) -> Mask:
    """The runs on the host or of the version that has this name, or else the run whose id starts so."""
    if not text:
        return np.zeros(len(runs), bool)
    on_host = runs.environment.where(lambda key: str(environment_of(key).get("host") or "") == text)
    if on_host.any():
        return on_host
    if versions_called(experiment.versions, text):
        version = find_version(experiment.versions, text).id
        return runs.version.where(lambda other: other == version)
    named = starts_with(runs.id, text)
    if named.sum() > 1:
        listed = ", ".join(map(id_text, runs.id[named][:10].tolist()))
        raise PerfxError(f"@{text} matches several runs. Give one of them: {listed}.")
    return named
