"""Roles, units and repeats."""

import lzma
from itertools import product

import pytest

from perfx.core.errors import PerfxError
from perfx.core.records import Summary
from tests.readers.tabular.reading import read


@pytest.mark.parametrize(
    ("heading", "name", "unit", "value"),
    [
        *(
            (text, "time", "s", 0.0025)
            for text in ("time (ms)", "time_ms", "time/ms", "Time [in ms]", "timeMs")
        ),
        *((text, "time", "s", 0.0025) for text in ("Latency, ms", "ms", "Run 1 (ms)", "time （ms）")),
        ("ns/op", "time", "s", 2.5e-9),
        ("wall_s", "time", "s", 2.5),
        ("Time (min)", "time", "s", 150),
        ("power/W", "power", "W", 2.5),
        ("Power A15 (mW)", "Power A15", "W", 0.0025),
        ("rss_kib", "rss", "B", 2560),
        ("Bandwidth (GB/s)", "Bandwidth", "B/s", 2.5e9),
        ("Best Rate MB/s", "Best Rate", "B/s", 2.5e6),
        ("link (Mb/s)", "link", "Mb/s", 2.5),
        ("miss rate (%)", "miss rate", "fraction", 0.025),
        ("time (cycles)", "time", "cycles", 2.5),
        *((text, text, "", 2.5) for text in ("requests/s", "ops_per_sec", "requests_sec", "cycles/byte")),
        ("cells/cpu_second", "cells/cpu_second", "", 2.5),
        ("compile_time", "compile_time", "", 2.5),
    ],
)
def test_a_heading_gives_a_name_and_a_unit(heading, name, unit, value):
    table = read(f"case\t{heading}\na\t2.5\n")
    assert (table.dimensions[name].unit, table.best[name]) == (unit, pytest.approx(value))
    assert not table.messages


def test_a_letter_after_a_parameter_is_no_unit():
    table = read("tile_w,block_h,mat_b,dim_s,n,time_s\n1,2,4,8,16,1.5\n2,2,4,8,16,2.5\n")
    assert table.named("parameter") == ["tile_w", "block_h", "mat_b", "dim_s", "n"]
    assert table.best["block_h"] == 2


def test_a_time_with_no_unit_is_not_guessed_silently():
    table = read("n,elapsed\n1,5\n")
    assert (table.dimensions["time"].unit, table.best["time"]) == ("", 5)
    assert "no unit for elapsed. Give it, as with --unit time=ms" in table.messages
    for name in ("time", "elapsed", "ELAPSED"):
        corrected = read("n,elapsed\n1,5\n", units={name: "ms"})
        assert (corrected.best["time"], corrected.messages) == (0.005, "")


def test_cells_hold_units_durations_and_failures():
    table = read("flags,wall\n-O2,5.4 s\n-O3,900ms\n-O0,timeout\n-Os,1m3.5s\n-Og,0:01:02\n-O1,7\n-Oz,3 kB\n")
    assert table.column("time") == [5.4, 0.9, None, 63.5, 62, None, None]
    assert table.column("status")[2] == "timeout"
    assert "lines 7 ('7'), 8 ('3 kB')" in table.messages


@pytest.mark.parametrize("header", ["x,time_s", "time_s,x"])
def test_a_column_with_a_bad_cell_stays_numeric(header):
    table = read(f"{header}\n10,1\n9,2\nNone,3\n#DIV/0!,4\n")
    assert table.column(header.partition(",")[0].removesuffix("_s")) == [10, 9, None, None]
    assert "line 5 ('#DIV/0!')" in table.messages


@pytest.mark.parametrize(
    "values",
    [
        ["66687e45", "2548e2", "0135013438"],
        ["66687e45", "2548e2"],
        ["007", "12"],
        ["3.9", "3.10"],
        ["4", "4,5", "4,5,6"],
        ["none", "gzip", "NA"],
        ["2d", "3d"],
        [1, 2, "auto"],
        [2**63 - 1, 2**63 - 2],
        [True, False],
    ],
    ids=str,
)
def test_a_parameter_keeps_its_values(values):
    assert read("x\ttime_s\n" + "".join(f"{value}\t1.5\n" for value in values)).column("x") == values


def test_uids_are_kept_and_each_is_a_point():
    table = read("uid,n,time_s\n1234567890123456,1,1\n66687E4512345678,1,2\n")
    assert table.column("uid") == ["1234567890123456", "66687e4512345678"]


def test_names_that_clash_get_a_suffix():
    table = read("time,tags,x,x,wall (ms)\nnight,a,1,2,3\n")
    assert list(table.dimensions) == ["time_2", "tags_2", "x", "x_2", "time"]


def sweep(header, row):
    cases = product(("qs", "merge"), (100, 1000), (1, 2, 3))
    return read(header + "\n" + "".join(row(*case) + "\n" for case in cases))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("a,b,run,time", lambda a, b, r: f"{a},{b},{r},{b + r / 7}"),
        (
            "id,a,b,time",
            lambda a, b, r: f"{r + 3 * (b > 100) + 6 * (a != 'qs')},{a},{b},{r}",
        ),
        ("a,b,swaps,time", lambda a, b, r: f"{a},{b},{b * 13 + r * 7 + len(a)},{r}"),
        ("a,b,time,zero,rare", lambda a, b, r: f"{a},{b},{r},0,{int(r == 2 and b == 100 and a == 'qs')}"),
        ("time,a,b", lambda a, b, r: f"{b + r / 7},{len(a)},{b}"),
        ("a,b,foo", lambda a, b, r: f"{a},{b},{b + r / 7}"),
        ("when,a,b,time,notes", lambda a, b, r: f"2024-01-02 10:00:0{r},{a},{b},{r},{'fan on' * (r == 2)}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_measured_columns_do_not_split_repeats(header, row):
    table = sweep(header, row)
    assert (table.named("parameter"), table.runs.counts.tolist()) == (["a", "b"], [3, 3, 3, 3])


def test_odd_values_that_tell_points_apart_are_a_parameter():
    assert read("a,b,time\nx,1237,1\nx,5531,2\nx,977,3\n").named("parameter") == ["a", "b"]
    assert read(",time\n1,1\n2,2\n4,3\n").column("time") == [1, 2, 3]


def test_numbered_columns_are_repeats():
    table = read("k,Trial 1 (ms),Trial 2 (ms),Trial 3 (ms),Average,Std Dev,power\na,1,,3,2,1.4,30\n")
    assert list(table.dimensions) == ["k", "time", "power"]
    assert (table.runs.run(0).values("time"), table.runs.run(0).values("power")) == ([0.001, 0.003], [30])
    assert read("k,time_1,time_2,time_4\na,4,2,1\n").named("metric") == ["time_1", "time_2", "time_4"]


def test_a_summary_stays_a_summary():
    [run] = [(table := read("k,Mean (ms),StdDev (ms),Min,Max,Runs\na,10,1,8,12,30\n")).runs.run(0)]
    assert (run.samples, list(table.dimensions)) == ([], ["k", "time"])
    assert run.summaries == {"time": Summary(n=30, mean=0.01, stdev=0.001, min=0.008, max=0.012)}


def test_hosts_are_never_pooled_and_failures_never_rank():
    table = read(
        "host,cpu,n,time_s,status\na,Xeon,1,2,OK\nb,Epyc,1,1,crashed\nb,Epyc,2,3,ok\nb,Epyc,3,1,odd\n"
    )
    assert table.named("environment") == ["host", "cpu"]
    assert table.column("time") == [2, None, 3, None]
    assert "taken as failed in line 5 ('odd')" in table.messages
    assert read("n,time_s,exit_code\n1,1,0\n1,1,139\n").runs.run(0).outcome == "1 ok, 1 failed"


def test_a_rate_ranks_highest_first():
    for heading in ("GFLOPS", "ops/s", "foo (higher is better)"):
        assert read(f"n,{heading}\n1,1.5\n2,2.5\n").best["n"] == 2


def test_options_correct_the_inference():
    content = "n,seed,a_ms,b_ms,ratio\n1,7,1,5,0.31\n1,8,2,6,0.52\n"
    table = read(content, roles={"seed": "ignore", "a_ms": "counter"}, time="b", better={"ratio": "higher"})
    assert (table.named("parameter"), table.named("counter")) == (["n"], ["a"])
    assert (table.best["time"], table.dimensions["ratio"].better) == (pytest.approx(0.0055), "higher")
    with pytest.raises(PerfxError, match=r"no column is called sed\. Did you mean seed"):
        read(content, roles={"sed": "ignore"})
    with pytest.raises(PerfxError, match="holds no numbers"):
        read("a,time\nx,1\n", time="a")


def from_corpus(path):
    return read(lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes())


def test_sgemm(corpus):
    table = from_corpus(corpus / "sgemm/sgemm_product.csv.xz")
    assert (len(table.runs), len(table.runs.metrics["time"])) == (241_600, 966_400)
    assert (len(table.named("parameter")), table.named("metric")) == (14, ["time"])
    assert (table.best["time"], table.best["KWI"]) == (pytest.approx(0.013325), 8)


def test_counters_and_power_are_measured(corpus):
    odroid = from_corpus(corpus / "counters-power/odroid_a15_powmon.csv.xz")
    chosen = ["Workload ID", "Workload Name", "Core Mask", "Frequency A7", "Frequency A15"]
    assert (len(odroid.runs), odroid.named("parameter")) == (2160, chosen)
    assert (odroid.best["time"], odroid.best["Core Mask"]) == (pytest.approx(30.04096), "4,5,6,7")
    assert "Power A15" in odroid.named("metric") and "Average A15 Event 0x1b" in odroid.named("counter")
    v100 = from_corpus(corpus / "counters-power/v100_dvfs.csv")
    assert v100.named("parameter") == ["appName", "coreF", "memF", "argNo", "kernel", "blocks"]
    assert (len(v100.runs), v100.best["time"]) == (145, pytest.approx(3.7022e-05))
    assert v100.dimensions["power"].unit == "W"


def test_tuning_spaces(corpus):
    paths = list(corpus.glob("spaces/*.csv.xz"))
    for path in paths:
        header, *rows = lzma.decompress(path.read_bytes()).decode().splitlines()
        table = from_corpus(path)
        assert (len(table.runs), table.named("parameter")) == (len(rows), header.split(",")[:-1])
    assert paths
