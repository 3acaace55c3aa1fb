"""Keeping a plot that ranks or pools points within the cursor's workload.

`free` names the workloads that are on the plot's axes, and so are not mixed.
"""

from collections.abc import Collection

import numpy as np

from perfx.core.columns import Ints, as_text, coded
from perfx.render.plots.request import Request


def in_cursor_workload(request: Request, free: Collection[str] = ()) -> Ints:
    rows = request.comparable
    for name in request.table.workloads:
        if name not in free:
            codes = coded(request.table.column(name)).codes
            rows = rows[codes[rows] == codes[request.row]]
    return rows


def workload_text(request: Request, free: Collection[str] = ()) -> str:
    """Name the cursor's workload for a caption, if the experiment has others."""
    table, row = request.table, np.array([request.row])
    fixed = [name for name in table.workloads if name not in free]
    values = [f"{name}={as_text(coded(table.take(name, row)).at(0))}" for name in fixed]
    return f"for {', '.join(values)}" if values else ""
