"""The F test and the chi-squared test.

Importing scipy takes longer than most analyses, so its distributions are asked only in close cases.
The others are settled by Chernoff's bound, which needs only the statistic's deviance.
"""

import math


def f_test(statistic: float, freedom: int, other_freedom: int, level: float) -> bool:
    """Tell whether chance alone reaches this F statistic with a probability below the level, at most 0.25."""
    if statistic <= 1:
        return False
    total = freedom + other_freedom
    deviance = total * math.log1p(freedom * (statistic - 1) / total) - freedom * math.log(statistic)
    if (settled := _settled(deviance, level)) is not None:
        return settled
    from scipy.special import fdtrc

    return bool(fdtrc(freedom, other_freedom, statistic) < level)


def chi_squared_test(statistic: float, freedom: int, level: float) -> bool:
    """Tell whether chance alone reaches this statistic with a probability below the level, at most 0.25."""
    if statistic <= freedom:
        return False
    deviance = statistic - freedom - freedom * math.log(statistic / freedom)
    if (settled := _settled(deviance, level)) is not None:
        return settled
    from scipy.special import chdtrc

    return bool(chdtrc(freedom, statistic) < level)


def _settled(deviance: float, level: float) -> bool | None:
    """The upper bound is Chernoff's. The lower one is not proved, so the tests check it against scipy."""
    at_most = math.exp(-deviance / 2)
    if at_most < level:
        return True
    return False if at_most / (6 * (1 + deviance)) >= level else None
