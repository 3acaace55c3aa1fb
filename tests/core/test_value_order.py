"""Versions, sizes and large integers sort and filter as people mean them."""

import random

import numpy as np
import pytest

from perfx.core.columns import Coded
from perfx.core.errors import PerfxError
from perfx.core.expression.evaluate import PlainScope, matches
from perfx.core.recipe_file import number_range
from perfx.tables.ordering import sort_rows

VERSIONS = [3.8, 3.9, "3.10", 3.11, "3.11.2"]
SIZES = [512, "1K", "16K", "256k", "1M", "4MiB", "1g"]
LARGE = [-(2**53) - 1, -(2**53), 2**53, 2**53 + 1, 2**64 + 1]


@pytest.mark.parametrize(
    "values",
    [
        VERSIONS,
        SIZES,
        LARGE,
        ["1.9", "1.10rc1", "1.10", "v1.10.1", "main", None],
        ["900us", "5ms", "1s"],
        [0.05, "0.10", 0.5],
        [-1, 0.25, "0.50", 0.75, 1, "auto"],
        [2, 10, "auto", "t9", "t10"],
    ],
    ids=str,
)
def test_sorting(values):
    shuffled = Coded.of(random.Random(1).sample(values, len(values)))
    assert shuffled[sort_rows(np.arange(len(values)), shuffled)].tolist() == values


def chosen(values, condition):
    column = Coded.of(values)
    return column[matches(condition, PlainScope({"v": column}, len(values)))].tolist()


@pytest.mark.parametrize(
    ("values", "condition", "expected"),
    [
        (VERSIONS, "v == 3.10", ["3.10"]),
        (VERSIONS, 'v == "3.10"', ["3.10"]),
        (VERSIONS, "v == 3.1", []),
        (VERSIONS, "v in [3.9, 3.10]", [3.9, "3.10"]),
        (VERSIONS, "v > 3.9", ["3.10", 3.11, "3.11.2"]),
        (VERSIONS, "3.10 <= v < 3.11.2", ["3.10", 3.11]),
        (["3.9", "3.10"], 'v < "3.10"', ["3.9"]),
        ([0.1, 0.5], "v > 0.10", [0.5]),
        (SIZES, "v <= 16K", [512, "1K", "16K"]),
        (SIZES, "v > 1MiB", ["4MiB", "1g"]),
        (SIZES, "v == 1024", ["1K"]),
        (["900us", "5ms", "1s"], "v < 20ms", ["900us", "5ms"]),
        ([1, 2, "auto"], "v > 1", [2]),
        (["007", "7"], 'v == "7"', ["7"]),
        (LARGE, f"v == {2**53 + 1}", [2**53 + 1]),
        (LARGE, f"v > {2**53}", [2**53 + 1, 2**64 + 1]),
        (LARGE, f"v == {-(2**53) - 1}", [-(2**53) - 1]),
    ],
    ids=str,
)
def test_filtering(values, condition, expected):
    assert chosen(values, condition) == expected


def test_a_size_without_its_unit_is_not_set_against_plain_numbers():
    with pytest.raises(PerfxError, match="16KiB or 16kB"):
        chosen([1000, 1024], "v < 16K")


def test_a_scan_keeps_large_integers():
    assert number_range(2**53, 2**53 + 2) == [2**53, 2**53 + 1, 2**53 + 2]
