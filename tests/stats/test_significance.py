import subprocess
import sys

import numpy as np
from scipy.special import chdtrc, fdtrc

from perfx.stats.significance import chi_squared_test, f_test


def test_both_tests_decide_as_the_distributions_do():
    random = np.random.default_rng(1)
    for _ in range(50_000):
        freedom, other = (int(10 ** random.uniform(0, most)) for most in (3, 6))
        statistic = 1 + 10 ** random.uniform(-2, 4) / freedom**0.5
        # A level near the probability itself is where a wrong bound would show.
        scatter = 10 ** random.uniform(-2, 2)
        chance = fdtrc(freedom, other, statistic)
        level = min(0.25, max(1e-12, chance * scatter))
        assert f_test(statistic, freedom, other, level) == (chance < level)
        chance = chdtrc(freedom, statistic * freedom)
        level = min(0.25, max(1e-12, chance * scatter))
        assert chi_squared_test(statistic * freedom, freedom, level) == (chance < level)


def test_clear_cases_import_no_scipy():
    code = (
        "import sys, perfx.operations.explain; from perfx.stats.significance import f_test;"
        "print(f_test(50, 3, 40, 0.01), f_test(1.3, 3, 40, 0.01), 'scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False False\n"
