import json

from hypothesis import given
from hypothesis import strategies as st

from perfx.core.records import Details, Run, Sample, Summary
from perfx.core.run_table import RunTable
from perfx.readers.pooling import pooled
from tests.readers.tools.importing import Read


def pool(*runs):
    table = pooled(RunTable.of(runs))
    return [table.run(row) for row in range(len(table))]


keys = st.tuples(st.sampled_from([1, True, "1", None]), st.sampled_from("ab"), st.sampled_from(["", "v"]))


@given(st.lists(st.tuples(keys, st.lists(st.floats(0, 9), max_size=3)), min_size=1, max_size=8))
def test_each_point_keeps_its_own_samples_in_order(repeats):
    runs, expected = [], {}
    for (n, host, version), times in repeats:
        samples = [Sample({"time": time}, round=index) for index, time in enumerate(times)]
        runs.append(Run(parameters={"n": n}, environment={"host": host}, version=version, samples=samples))
        expected.setdefault((repr(n), host, version), []).extend(times)
    found = [
        ((repr(run.parameters.get("n")), run.environment["host"], run.version), run.values("time"))
        for run in pool(*runs)
    ]
    assert found == list(expected.items())


def test_a_failed_repeat_fails_the_run_and_every_message_is_kept():
    [run] = pool(
        Run(started=5),
        Run(started=3, status="failed", details=Details(message="a", features={"x": 1})),
        Run(details=Details(message="b")),
    )
    assert (run.status, run.started) == ("failed", 3)
    assert run.details == Details(message="a\nb", features={"x": 1})


def test_of_several_summaries_only_the_count_and_the_mean_carry_over():
    whole = Summary(n=3, median=2, min=1, max=4)
    several, lone, uncounted = pool(
        Run(parameters={"n": 1}, summaries={"time": whole}),
        Run(parameters={"n": 2}),
        Run(parameters={"n": 1}, summaries={"time": Summary(n=1, mean=6)}),
        Run(parameters={"n": 2}, summaries={"time": whole}),
        *(Run(parameters={"n": 3}, summaries={"time": Summary(mean=mean)}) for mean in (1, 2)),
    )
    assert several.summaries["time"] == Summary(n=4, mean=3)
    assert lone.summaries["time"] == whole
    assert uncounted.summaries["time"] == Summary(mean=1.5)


def test_the_forks_of_repeated_jmh_runs_stay_apart(tmp_path):
    metrics = [{"scoreUnit": "s/op", "rawData": forks} for forks in ([[1, 2], [], [3]], [[4, 5]])]
    report = [{"benchmark": "a", "mode": "avgt", "primaryMetric": metric} for metric in metrics]
    (path := tmp_path / "jmh.json").write_text(json.dumps(report))
    by_execution = {}
    for sample in Read(path).run(0).samples:
        by_execution.setdefault(sample.execution, []).append(sample.metrics["time"])
    assert 0 not in by_execution
    assert list(by_execution.values()) == [[1, 2], [3], [4, 5]]
