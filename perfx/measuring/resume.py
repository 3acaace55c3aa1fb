"""Finding what an interrupted sweep has already measured.

Each run of a sweep notes the sweep's id, and how many runs it has when it is whole. It also notes the
stamps of the files that it names, since those outside the recipe's `files` are no part of its environment.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from perfx.core.records import Run
from perfx.core.run_table import details_of, environment_key
from perfx.runners.trial import UNFINISHED, Trial
from perfx.storage.store import Store


def interrupted_sweep(store: Store, experiment: str) -> list[Run]:
    """The runs of the experiment's last sweep, unless that is whole or still going."""
    if experiment not in store:
        return []
    table = store.runs(experiment, details=True)
    sweeps = table.details.map(_sweep_id)
    rows = table.in_time_order(np.flatnonzero(sweeps.where(bool)))
    runs = [table.run(row) for row in rows[sweeps.codes[rows] == sweeps.codes[rows[-1:]]].tolist()]
    if not runs or any(run.status == "running" for run in runs):
        return []
    finished = sum(run.status not in UNFINISHED for run in runs)
    sweep = runs[-1].details.sweep
    return runs if sweep and finished < sweep.runs else []


def _sweep_id(details: str) -> str:
    sweep = details_of(details).sweep if '"sweep"' in details else None
    return sweep.id if sweep else ""


def changed_input(runs: Iterable[Run], stamps: Mapping[str, list[int]]) -> str | None:
    """One that is gone is left for the command to miss."""
    noted = (run.details.features.get("inputs") for run in runs)
    pairs = (pair for inputs in noted if isinstance(inputs, dict) for pair in inputs.items())
    return next((name for name, stamp in pairs if stamps.get(name, stamp) != stamp), None)


def note_inputs(trial: Trial, names: Iterable[str], stamps: Mapping[str, list[int]]) -> None:
    trial.note(features={"inputs": {name: stamps[name] for name in names if name in stamps}})


class Earlier:
    """An earlier run counts only for the same point in the same environment."""

    def __init__(self, runs: Sequence[Run], most_samples: int) -> None:
        usable = [run for run in runs if len(run.samples) <= most_samples]
        self._runs = {(run.uid, environment_key(run.environment)): run for run in usable}

    def like(self, blank: Run) -> Run | None:
        return self._runs.get((blank.uid, environment_key(blank.environment)))
