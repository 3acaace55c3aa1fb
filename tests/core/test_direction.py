import pytest

from perfx.core.direction import implied_direction
from perfx.core.unit_algebra import can_compare, product_unit


@pytest.mark.parametrize(
    ("name", "unit", "better"),
    [
        ("GFLOPS", "", "higher"),
        ("req/s", "", "higher"),
        ("GFLOPS/W", "", "higher"),
        ("rate", "B/s", "higher"),
        ("p99_ns", "s", "lower"),
        ("decode_latency", "", "lower"),
        ("hits/op", "", None),
        ("syscalls/op", "", "lower"),
        ("heap", "B", "lower"),
        ("cache_misses", "", "lower"),
        ("instructions_per_cycle", "", None),
        ("errors/s", "", None),
        ("free_memory", "B", None),
        ("cpu_freq", "Hz", None),
        ("gf", "", None),
    ],
)
def test_a_name_and_unit_imply_a_direction_only_where_there_is_no_doubt(name, unit, better):
    assert implied_direction(name, unit) == better


@pytest.mark.parametrize(
    ("factors", "unit"),
    [
        ([("J", 1), ("s", -1)], "W"),
        ([("W", 1), ("s", 1)], "J"),
        ([("B", 1), ("B/s", -1)], "s"),
        ([("J", 1), ("s", 2)], "J·s^2"),
        ([("J·s^2", 1), ("s", -2)], "J"),
        ([("Hz", 1), ("s", 1)], ""),
        ([("", 1), ("s", -1)], "/s"),
    ],
)
def test_units_multiply(factors, unit):
    assert product_unit(*factors) == unit


def test_a_bare_rate_compares_with_any_rate_but_with_no_time():
    assert can_compare("/s", "B/s") and can_compare("Hz", "/s")
    assert not can_compare("/s", "s") and not can_compare("B", "B/s")
