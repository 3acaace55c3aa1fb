"""Costs on the scale that the search's models work on."""

import numpy as np
from scipy.special import ndtri

from perfx.core.columns import Floats


def transformed_costs(costs: Floats) -> Floats:
    """Mix the costs' ranks and logarithms equally, with the logarithms of the worst quarter made equal.

    Ranks keep very slow points from drowning the rest, and the logarithm keeps near ties from looking large.
    """
    shares, sizes = doubled_ranks(costs) / (2 * len(costs)), log_sizes(costs)
    return standardised(ndtri(shares) + standardised(np.minimum(sizes, np.quantile(sizes, 0.75))))


def doubled_ranks(values: Floats) -> Floats:
    """For each value, twice the count of those below it, plus the count of those that equal it."""
    ordered = np.sort(values)
    return np.asarray(np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right"), float)


def log_sizes(costs: Floats) -> Floats:
    """The costs on a logarithmic scale, if they all have one sign."""
    if costs.min() > 0 or costs.max() < 0:
        return np.asarray(np.sign(costs) * np.log(np.abs(costs)))
    return costs


def standardised(values: Floats) -> Floats:
    standard: Floats = (values - values.mean()) / (values.std() + 1e-12 * np.abs(values).max() or 1)
    return standard
