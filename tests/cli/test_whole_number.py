import pytest


def test_the_help_names_no_limits(perfx):
    assert "--height N" in (text := perfx("plot", "--help").out) and "<=" not in text


@pytest.mark.parametrize(
    ("given", "reason"), [(5, "the least is 6"), (501, "the most is 500"), ("1.5", "not a valid integer")]
)
def test_a_broken_limit_is_named(perfx, given, reason):
    assert reason in perfx("plot", "demo", "--height", given, status=2).err


@pytest.mark.parametrize("height", [6, 500])
def test_the_limits_themselves_are_allowed(perfx, height):
    perfx("samples")
    assert perfx("plot", "compress", "scatter", "--height", height).out
