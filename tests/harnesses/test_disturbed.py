"""A harness's benchmark is marked as disturbed as any other point is."""

import pytest

from perfx.core.records import BusyCores, Details, Run, Sample
from perfx.stats.diagnosis import with_findings

pytestmark = pytest.mark.usefixtures("sees_disturbance")


def is_disturbed(metrics, others, cores=2, benchmark="sum"):
    details = Details(benchmark=benchmark, busy_cores=BusyCores(others=others))
    run = Run(samples=[Sample(metrics=metrics)] * 5, environment={"cores": cores}, details=details)
    return with_findings(run).disturbed


def test_waits_of_a_microsecond_an_iteration_add_up():
    held_up = {"time": 1.6e-6, "cpu_wait": 1.1e-6, "iterations": 26_000}
    assert is_disturbed(held_up, others=1.6)
    assert not is_disturbed(held_up | {"cpu_wait": 0}, others=1.6)


def test_a_programs_own_count_of_iterations_does_not_multiply_its_waits():
    solver = {"time": 2e-3, "cpu_wait": 4e-4, "iterations": 26_000, "user_time": 1.6e-3, "system_time": 0}
    assert not is_disturbed(solver, others=1.6, benchmark="")


@pytest.mark.parametrize(
    ("others", "cores", "expected"),
    [(1.6, 2, True), (1.0, 2, False), (7.5, 8, True), (6.0, 8, False), (0.5, 1, True), (0.2, 1, False)],
)
def test_with_unknown_waits_it_is_disturbed_if_no_whole_core_was_left(others, cores, expected):
    assert is_disturbed({"time": 2.7e-5}, others, cores) == expected
