"""Finding what an interrupted sweep has already measured.

Each run of a sweep notes the sweep's id, and how many runs it has when it is whole.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from perfx.core.records import Run
from perfx.core.run_table import details_of, environment_key
from perfx.core.uid import new_id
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
        self._unfinished = [run for run in runs if run.status in UNFINISHED]

    def __len__(self) -> int:
        return len(self._runs)

    def like(self, blank: Run) -> Run | None:
        return self._runs.get(_key(blank))

    def carried_on(self, blanks: Sequence[Run]) -> list[Run]:
        """For each blank run of a new batch, the earlier run that goes on in its place, or else itself.

        Runs of one batch are compared round by round. Those that go on without the rest of their batch
        are no longer interleaved with it, so they become a batch of their own.
        """
        runs = [self.like(blank) or blank for blank in blanks]
        ids = {run.id for run in runs}
        new_batches = {run.details.batch: new_id() for run in self._unfinished if run.id not in ids}
        for place, run in enumerate(runs):
            if batch := new_batches.get(run.details.batch):
                runs[place] = replace(run, details=replace(run.details, batch=batch))
        return runs


def _key(run: Run) -> tuple[str, str, str]:
    return run.uid, run.version, environment_key(run.environment)
