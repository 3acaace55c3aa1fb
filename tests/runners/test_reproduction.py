"""A rerun of an unchanged program says whether it reproduced."""


def test_a_rerun_says_whether_it_reproduced(perfx, recipe, runs, monkeypatch):
    """The program prints its time, which follows a variable that perfx does not track."""
    path = recipe("[metrics.time]\npattern = '(.+)'", run="echo $LEVEL.0$HYPERFINE_ITERATION", shell=True)
    monkeypatch.setenv("LEVEL", "100")
    uid = perfx("run", path, "-r", 5, "--json").json["points"][0]["uid"]
    assert "Against its last run: reproduced, +0.0%" in perfx("rerun", uid, "-r", 5).out
    monkeypatch.setenv("LEVEL", "150")
    [comparison] = perfx("rerun", uid, "-r", 5, "--json").json["comparisons"]
    assert (comparison["reproduced"], comparison["verdict"]) == (False, "slower")
    [stored] = perfx("compare", uid, "--json").json["comparisons"]
    assert (stored["low"], stored["high"]) == (comparison["low"], comparison["high"])
    assert [run.details.run_spread for run in runs()] == [None, None, 0.013]
    assert perfx("rerun", uid, "-r", 1, "--json").json["comparisons"][0]["reproduced"] is None
