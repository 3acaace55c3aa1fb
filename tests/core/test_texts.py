from functools import partial

import numpy as np
import pytest

from perfx.core.columns import Coded, values_of
from perfx.core.texts import Spliced, Texts
from perfx.core.units import FRACTION, format_quantity
from perfx.render.comparison_text import change_text


def quantity(unit, amount):
    return "unknown" if amount is None else format_quantity(amount, unit)


@pytest.mark.parametrize(
    "show", [change_text, *(partial(quantity, u) for u in ("s", "B", "", "/s", FRACTION))]
)
def test_rounded_numbers_read_as_they_do_one_by_one(show):
    random = np.random.default_rng(0)
    edges = [edge * random.normal(1, 2e-4, 300) for edge in (1e-4, 1e-3, 0.05, 1, 10, 1024, 1e5, 1e10)]
    numbers = np.concatenate([*edges, random.normal(0, 1e-3, 500), [0, np.nan, np.inf]])
    random.shuffle(numbers)
    assert list(Texts.rounded(numbers, show)) == list(map(show, values_of(numbers)))


@pytest.mark.parametrize("length", [0, 1, 50, 5000])
def test_spliced_rows_are_each_rows_texts(length):
    random = np.random.default_rng(length)
    columns = [
        Texts.shown(Coded.of(random.integers(kinds, size=length).tolist()), str)
        for kinds in (1, 2, 200, 3, 5000, 7, 7, 7, 7, 7)
    ]
    expected = [" | ".join(column[row] for column in columns) for row in range(length)]
    assert list(Spliced.beside(columns, " | ")) == expected
    assert list(Texts.combined(lambda *texts: " | ".join(texts), *columns)) == expected
    assert list(columns[2].then(["last"])) == [*columns[2], "last"]
