"""Aggregates that users add with ComputeStatistics, in the formats that give only their names."""

import pytest

OWN = [("mean", 4), ("median", 4), ("stddev", 1), ("max", 5), ("p90", 5), ("trimmed_mean", 4)]
ROWS = [
    *[("sum", 700, time) for time in (3, 5)],
    *[(f"sum_{name}", 2, time) for name, time in OWN],
    *[("sum_slowly", 2, time) for time in (30, 50)],
    *[(f"sum_slowly_{name}", 2, time * 10) for name, time in OWN],
    ("sum_slowly_once", 9, 70),
]
CSV = ("name,iterations,real_time,cpu_time,time_unit", '"{0}",{1},{2},{2},ns')
CONSOLE = (f"{'-' * 50}\nBenchmark    Time    CPU   Iterations\n{'-' * 50}", "{0}   {2} ns   {2} ns   {1}")


@pytest.mark.parametrize(("header", "layout"), [CSV, CONSOLE])
def test_they_are_no_points(perfx, tmp_path, header, layout):
    path = tmp_path / "sums.txt"
    path.write_text("\n".join([header, *(layout.format(*row) for row in ROWS), ""]))
    perfx("import", path)
    rows = perfx("table", "sums", "--json").json
    assert sorted(row["time"] for row in rows) == pytest.approx([4e-9, 40e-9, 70e-9])
