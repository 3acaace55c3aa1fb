"""Learning from the store how much runs differ, for the runs that are about to be measured."""

from collections.abc import Sequence

import numpy as np

from perfx.core.run_table import environment_key
from perfx.core.uid import ids_from_text
from perfx.runners.trial import Trial
from perfx.stats.run_spread import learnt_spread
from perfx.storage.store import Store

_MOST_RUNS = 400


def note_run_spreads(store: Store, trials: Sequence[Trial]) -> None:
    """Each run keeps what was known before it, so its verdicts stay the same wherever it is read."""
    alike: dict[tuple[str, str], dict[Trial, str]] = {}
    for trial in trials:
        run = trial.record(running=True)
        alike.setdefault((trial.experiment, environment_key(run.environment)), {})[trial] = run.uid
    for (experiment, environment), uids in alike.items():
        earlier = store.runs_of(experiment, ids_from_text(list(uids.values())))
        rows = np.flatnonzero(earlier.environment.where(environment.__eq__))[-_MOST_RUNS:]
        spread = learnt_spread(map(earlier.run, rows.tolist()))
        for trial in uids:
            trial.note(run_spread=spread)
