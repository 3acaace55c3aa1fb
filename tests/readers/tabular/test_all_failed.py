import pytest


@pytest.mark.parametrize(
    "text", ["n,time,status\n1,,failed\n2,,timeout\n", "n,time (ms)\n1,failed\n2,timeout\n"]
)
def test_a_sweep_in_which_nothing_succeeded_keeps_its_points(perfx, tmp_path, text):
    (tmp_path / "sweep.csv").write_text(text)
    perfx("import", tmp_path / "sweep.csv")
    rows = perfx("table", "sweep", "--json").json
    assert [(row["n"], row["status"], row["time"]) for row in rows] == [
        (1, "failed", None),
        (2, "timeout", None),
    ]
