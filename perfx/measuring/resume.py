"""Finding what an interrupted sweep has already measured.

Each run of a sweep notes the sweep's id, and how many runs it has when it is whole.
"""

from collections.abc import Sequence

import numpy as np

from perfx.core.records import Run
from perfx.core.run_table import details_of, environment_key
from perfx.runners.trial import UNFINISHED
from perfx.storage.store import Store


def interrupted_sweep(store: Store, experiment: str) -> list[Run]:
    """The runs of the experiment's last sweep, unless that is whole or still going.

    Excluded runs are left out, so that their points are measured anew.
    """
    if experiment not in store:
        return []
    table = store.runs(experiment, details=True)
    sweeps = table.details.map(_sweep_id)
    rows = table.in_time_order(np.flatnonzero(sweeps.where(bool)))
    runs = [table.run(row) for row in rows[sweeps.codes[rows] == sweeps.codes[rows[-1:]]].tolist()]
    if not runs or any(run.status == "running" for run in runs):
        return []
    sweep = runs[-1].details.sweep
    counting = [run for run in runs if not run.excluded]
    # A whole sweep stays whole when one of its runs is excluded, and no point counts twice.
    not_replaced = {_key(run) for run in runs if run.status not in UNFINISHED} - set(map(_key, counting))
    finished = sum(run.status not in UNFINISHED for run in counting) + len(not_replaced)
    return counting if sweep and finished < sweep.runs else []


def _sweep_id(details: str) -> str:
    sweep = details_of(details).sweep if '"sweep"' in details else None
    return sweep.id if sweep else ""


class EarlierRuns:
    """An earlier run counts only for the same point and version, in the same environment."""

    def __init__(self, runs: Sequence[Run], most_samples: int) -> None:
        self._runs = {_key(run): run for run in runs if len(run.samples) <= most_samples}

    def __len__(self) -> int:
        return len(self._runs)

    def like(self, blank: Run) -> Run | None:
        return self._runs.get(_key(blank))


def _key(run: Run) -> tuple[str, str, str]:
    return run.uid, run.version, environment_key(run.environment)
