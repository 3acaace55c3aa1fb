"""The energy of a curve's points: measured, or power × time."""

import re
from typing import NamedTuple

import numpy as np

from perfx.core.columns import Floats, Ints
from perfx.tables.table import Table

_PER_NODE = re.compile(r"per.?node", re.IGNORECASE)
_NODES = re.compile(r"(n|num)?_?nodes", re.IGNORECASE)


class Energy(NamedTuple):
    joules: Floats
    per_node: bool
    """Whether the joules are of one node, since the number of nodes is unknown."""
    relative: Floats
    """The whole job's energy, as a multiple of that at the first point."""
    note: str


def energy_of(table: Table, rows: Ints, base: Ints, factor: Floats) -> Energy | None:
    """`base` is each point's baseline, and `factor` the point's processors over the baseline's."""
    timed = "time" in table.dimensions and table.unit("time") == "s"
    sources = [
        dimension
        for dimension in table.experiment.dimensions
        if dimension.measured
        and (dimension.unit == "J" or (dimension.unit == "W" and timed))
        and (table.numbers(dimension.name)[rows] > 0).all()
    ]
    if not sources:
        return None
    # The largest reading is the nearest to that of the whole system.
    time = table.numbers("time")[rows] if timed else 1
    readings = {d: table.numbers(d.name)[rows] * (time if d.unit == "W" else 1) for d in sources}
    source = max(sources, key=lambda d: (d.name == "energy", np.nansum(readings[d])))
    joules = readings[source]
    note = f"Energy is {source.name} × time" if source.unit == "W" else f"Energy is {source.name}"
    if not _PER_NODE.search(f"{source.name} {source.label}"):
        return Energy(joules, False, joules / joules[base], f"{note}.")
    if nodes := next(filter(_NODES.fullmatch, table.experiment.parameter_names), None):
        joules = joules * table.numbers(nodes)[rows]
        return Energy(joules, False, joules / joules[base], f"{note} × {nodes}.")
    assumption = "The job's energy assumes that the nodes grow as the processors do."
    return Energy(joules, True, joules / joules[base] * factor, f"{note}, of one node. {assumption}")
