"""Student's t distribution, without scipy, whose import takes longer than most comparisons."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from perfx.core.columns import Floats

ALPHA = 0.035
"""Short of 5% by a margin for the stopping rule's looks, so that an interval has at least 95% confidence."""

_ANGLES = 400
_NEWTON_STEPS = 6
_DEGREE = 24


def student_quantile(freedom: Floats | float, alpha: float) -> Floats:
    """How many standard errors an interval reaches to each side, if it may miss with probability alpha.

    It is right to five digits or more, and unknown below one degree of freedom.
    """
    degrees = np.asarray(freedom, float)
    return np.asarray(np.exp(_curve(alpha)(1 / np.where(degrees >= 1, degrees, np.nan))))


@lru_cache
def _curve(alpha: float) -> Callable[[Floats], Floats]:
    """Log t is so smooth in 1 / freedom that a polynomial through a few values holds it."""
    return np.polynomial.Chebyshev.interpolate(_log_quantiles, _DEGREE, [0, 1], (alpha,))


def _log_quantiles(inverse_freedom: Floats, alpha: float) -> Floats:
    """Solve for log t by Newton's method.

    The chance of |T| > t is the mean of (1 + t² / (freedom · sin² a)) ^ (-freedom / 2) over the angles `a` of
    a quarter circle: Craig's form of the normal tail, averaged over the chi-squared variance.
    """
    freedom = 1 / inverse_freedom
    squared_sines = np.sin((np.arange(_ANGLES)[:, None] + 0.5) / _ANGLES * np.pi / 2) ** 2
    log_t = np.full(len(freedom), np.log(-2 * np.log(alpha)) / 2)
    for _ in range(_NEWTON_STEPS):
        ratios = np.exp(2 * log_t) / (freedom * squared_sines)
        terms = np.exp(-freedom / 2 * np.log1p(ratios))
        slope = -freedom * (terms * ratios / (1 + ratios)).sum(axis=0) / terms.sum(axis=0)
        log_t -= np.log(terms.mean(axis=0) / alpha) / slope
    return log_t
