"""The roles version and workload, in tables and in tools' formats."""

import json

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tabular.reading import read
from tests.readers.tools.importing import Read


def labels(experiment):
    return [version.label for version in experiment.versions]


def versions_of(runs, experiment):
    by_id = {version.id: version.label for version in experiment.versions}
    return [by_id.get(version) for version in runs.version.tolist()]


def workloads(dimensions):
    return [name for name, dimension in dimensions.items() if dimension.is_workload]


@pytest.mark.parametrize(
    ("given", "ordered"),
    [
        ("1.10 1.9 1.1", "1.1 1.9 1.10"),
        ("v2.0 v2.0rc1 v1.12.3 v2.0-beta2", "v1.12.3 v2.0-beta2 v2.0rc1 v2.0"),
        ("gcc-10 gcc-9", "gcc-9 gcc-10"),
        ("2024-03-01 2023-12-24", "2023-12-24 2024-03-01"),
        ("old new", "old new"),
        ("99999a1 12345b2", "99999a1 12345b2"),
    ],
)
def test_versions_are_ordered_as_releases_or_else_as_they_appear(given, ordered):
    rows = "".join(f"{label},{n},{n}.5\n" for label in given.split() for n in (1, 1, 2))
    table = read(f"build,n,time_s\n{rows}", roles={"build": "version"})
    experiment = table.imported.dataset.experiment
    assert labels(experiment) == ordered.split()
    assert experiment.parameter_names == ["n"]
    assert versions_of(table.runs, experiment) == [label for label in given.split() for _ in range(2)]
    assert table.runs.counts.tolist() == [2, 1] * len(given.split())
    assert len(set(table.runs.uid)) == 2


def test_dates_order_the_versions_before_their_numbers_do():
    text = "rev,when,time_s\n1.0,2024-05-01 10:00,1\n2.0,2024-01-01 10:00,2\n,2023-01-01 10:00,3\n"
    table = read(text, roles={"rev": "version"})
    experiment = table.imported.dataset.experiment
    assert versions_of(table.runs, experiment) == ["1.0", "2.0", None]
    assert [(v.label, v.date) for v in experiment.versions] == [("2.0", 1704103200), ("1.0", 1714557600)]


def test_a_long_table_keeps_the_spelling_of_its_versions():
    given = [f"1.{minor}" for minor in range(1, 1200)]
    table = read("rev,time_s\n" + "".join(f"{label},1.5\n" for label in given), roles={"rev": "version"})
    assert labels(table.imported.dataset.experiment) == given


def test_a_column_called_version_is_a_parameter_unless_the_user_says_otherwise():
    table = read("version,time_s\n1.9,1\n1.10,2\n")
    assert (table.column("version"), table.imported.dataset.experiment.versions) == (["1.9", "1.10"], ())


def test_a_tool_s_parameter_or_fact_gives_versions_as_spelled(tmp_path):
    path = tmp_path / "go.txt"
    path.write_text(
        "".join(f"release: {r}\nBenchmarkA 10 {t} ns/op\n" for r, t in (("1.20", 5), ("1.10", 7)))
    )
    both = Read(path, roles={"release": "version"})
    assert labels(both.experiment) == ["1.10", "1.20"]
    assert versions_of(both.table.runs, both.experiment) == ["1.20", "1.10"]

    path.write_text("release: 1.10\nBenchmarkA 10 7 ns/op\n")
    one = Read(path, roles={"release": "version"})
    assert one.experiment.versions == both.experiment.versions[:1]
    assert "release" not in one.run(0).environment


def test_only_one_column_gives_versions():
    with pytest.raises(PerfxError, match=r"t\.csv: there are versions already, so b cannot"):
        read("a,b,time_s\nx,y,1\n", roles={"a": "version", "b": "version"})


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("google_benchmark.json", ["benchmark", "arg1"]),
        ("go.txt", ["benchmark", "size", "pkg"]),
        ("jmh.json", ["benchmark", "n", "mode_2"]),
        ("pytest_benchmark.json", ["benchmark", "id", "n"]),
        ("pyperf.json", ["benchmark"]),
        ("spec.txt", ["benchmark"]),
        ("extrap.txt", ["region"]),
        ("kernel_tuner.json", []),
    ],
)
def test_a_harness_s_benchmarks_and_arguments_are_workloads(file, expected):
    assert workloads(Read(file).dimensions) == expected


def test_thread_counts_and_choices_among_the_arguments_are_no_workloads(tmp_path):
    (path := tmp_path / "go.txt").write_text("BenchmarkSort/impl=quick/numWorkers=4/n=100-8 10 7 ns/op\n")
    assert workloads(Read(path).dimensions) == ["benchmark", "n"]


def test_input_files_are_workloads_and_the_user_has_the_last_word():
    text = "file,program,size,n,time_s\na.txt,a.py,1,1,1\nin/b.PNG,np.sum,2,2,2\n"
    assert workloads(read(text).dimensions) == ["file", "size"]
    roles = {"file": "parameter", "size": "parameter", "n": "workload"}
    assert workloads(read(text, roles=roles).dimensions) == ["n"]
    corrected = Read("go.txt", roles={"size": "parameter", "gomaxprocs": "workload"})
    assert workloads(corrected.dimensions) == ["benchmark", "pkg", "gomaxprocs"]


def test_a_type_that_arff_declares_is_not_the_user_s_word(tmp_path):
    (path := tmp_path / "t.arff").write_text("@attribute size {1,2}\n@attribute time real\n@data\n1,5\n2,7\n")
    assert workloads(Read(path).dimensions) == ["size"]


def test_lists_of_numbers_are_refused_as_a_parameter():
    text = json.dumps([{"n": 1, "samples": [1, 2], "time_s": 3}])
    with pytest.raises(PerfxError, match="samples holds lists of up to 2 numbers"):
        read(text, roles={"samples": "parameter"})
