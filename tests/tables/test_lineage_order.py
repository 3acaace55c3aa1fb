"""The order in which a point's runs follow one another."""

import random

import numpy as np
import pytest

from perfx.core.records import Run
from perfx.core.run_table import RunTable
from perfx.tables.lineage import Lineage, VersionOrder


@pytest.mark.parametrize("seed", range(20))
def test_runs_are_ordered_by_point_environment_version_time_and_id(seed):
    chance = random.Random(seed)
    runs = RunTable.of(
        [
            Run(
                id=f"{chance.getrandbits(64):016x}",
                uid=f"{chance.choice([1, 2, 2**63, 2**64 - 1]):016x}",
                environment={"host": chance.choice("ab")},
                version=chance.choice(["", "old", "new"]),
                started=chance.choice([None, 1.0, 2.0, chance.random()]),
            )
            for _ in range(chance.randint(1, 60))
        ]
    )
    versions, count = VersionOrder(runs, []), len(runs.environment.levels)
    ranks = np.arange(count)[::-1]
    order = Lineage(runs, np.argsort(runs.uid), versions, ranks, np.zeros(count, bool)).order

    def key(row):
        started = -1 if np.isnan(runs.started[row]) else runs.started[row]
        return runs.uid[row], ranks[runs.environment.codes[row]], versions.of_run[row], started, runs.id[row]

    assert order.tolist() == sorted(range(len(runs)), key=key)
