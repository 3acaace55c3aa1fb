"""Giving the fact `machine` to the runs that a store measured before there was such a fact.

The migration notes which runs the store measured itself. When their host next connects, and describes itself
as it did then, they get its `machine` and so share rows with its new runs. No other run ever does.
"""

from collections import defaultdict

import numpy as np

from perfx.core.columns import Ids
from perfx.core.format_1 import measured_by_perfx
from perfx.core.records import Environment
from perfx.core.run_table import environment_key, environment_of
from perfx.core.uid import id_text, ids_from_text
from perfx.storage.store import Store

_HOST_FACTS = ("host", "cpu", "cores", "os")


def note_own_runs(store: Store, imported: Ids) -> None:
    """Note every run that perfx measured and that has no machine, except those with these ids."""
    own: dict[str, set[str]] = defaultdict(set)
    for name in store.names():
        runs = store.runs(name, details=True)
        settings = runs.environment.map(lambda key: _setting(environment_of(key)))
        unplaced = runs.environment.where(lambda key: "machine" not in environment_of(key))
        for row in np.flatnonzero(measured_by_perfx(runs) & unplaced & ~np.isin(runs.id, imported)).tolist():
            own[str(settings.at(row))].add(id_text(runs.id[row]))
    for setting, ids in own.items():
        store.put_setting(setting, sorted(ids))


def claim_own_runs(store: Store, facts: Environment) -> None:
    """Call this when a host has connected, with its `host`, its `machine` and what else it says of itself."""
    setting, machine = _setting(facts), {"machine": facts.get("machine")}
    if not machine["machine"] or not store.setting(setting, list[str]):
        return
    with store.transaction(), store.following({}):
        own = ids_from_text(store.setting(setting, list[str]) or [])
        for name in store.names(with_deleted=True):
            if np.isin(store.runs(name).id, own).any():
                store.change_runs(name, lambda runs: runs.with_facts(machine, np.isin(runs.id, own)))
        store.remove_setting(setting)


def _setting(facts: Environment) -> str:
    return "runs measured on " + environment_key({name: facts.get(name) for name in _HOST_FACTS})
