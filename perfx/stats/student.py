"""Student's t distribution."""

import numpy as np

from perfx.core.columns import Floats

ALPHA = 0.035
"""Short of 5% by a margin for the stopping rule's looks, so that an interval has at least 95% confidence."""

# scipy's quantiles at ALPHA, as a polynomial in 1 / freedom that is right to six decimals from 2 degrees of
# freedom up. A table's `~` needs this one level, and importing scipy takes longer than opening the table.
_AT_ALPHA = (0.324499, 0.1941454, 0.8743073, 1.4546488, 2.7020609, 3.8422825, 3.7976107, 2.8700971, 2.1083584)


def student_quantile(freedom: Floats | float, alpha: float) -> Floats:
    """How many standard errors an interval reaches to each side, if it may miss with probability alpha."""
    degrees = np.asarray(freedom, float)
    if alpha == ALPHA and (degrees >= 2).all():
        return np.asarray(np.polyval(_AT_ALPHA, 1 / degrees))
    from scipy.special import stdtrit

    return np.asarray(stdtrit(degrees, 1 - alpha / 2))
