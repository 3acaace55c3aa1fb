"""Experiments whose program was edited."""

import numpy as np
from msgspec.structs import replace

from perfx.core.records import Details
from perfx.core.version import Version
from tests.builders import run

NOISE = np.array([1, 1.002, 0.998, 1.001, 0.999, 1.003])


def versions(*labels, programs=None):
    """Each version's id, program and name is its label, unless `programs` says otherwise."""
    return tuple(
        Version(id=label, program=(programs or {}).get(label, label), label=label) for label in labels
    )


def measured(version, time, started, *, batch="", excluded=False, fingerprint="", **rest):
    made = run(NOISE * time if np.isscalar(time) else time, started=started, **rest)
    return replace(made, version=version, details=Details(batch), excluded=excluded, fingerprint=fingerprint)
