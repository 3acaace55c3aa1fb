"""Tables as people and programs lay them out for the eye."""

import json

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tabular.reading import read


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("time (ms)", "5.4 ± 0.27"),
        ("time (ms)", "5,4±0,27"),
        ("time_ms", "5.4 +/- 0.27"),
        ("Mean [ms]", "5.4 (± 0.27)"),
        ("time", "5.4 ± 0.27 ms"),
        ("time", "5.4 ms ± 270 µs"),
        ("time", "5.4 ms ± 5%"),
        ("time (ms)", "5.4 ± 5%"),
    ],
)
def test_a_value_with_its_deviation_is_a_summary(heading, cell):
    table = read(f"flags;{heading}\n-O2;{cell}\n-O3;timeout\n")
    run = table.runs.run(0)
    assert run.samples == []
    assert (run.summaries["time"].mean, run.summaries["time"].stdev) == pytest.approx((0.0054, 0.00027))
    assert "± is taken as the standard deviation" in table.messages
    assert table.column("status") == ["ok", "timeout"]


def test_several_values_with_deviations_are_the_samples_of_their_point():
    table = read("k,time_s\na,1 ± 0.1\na,3 ± 0.1\n")
    assert (table.runs.run(0).values("time"), table.runs.summaries) == ([1, 3], {})
    assert "± is left out" in table.messages


def test_markdown_as_hyperfine_writes_it():
    table = read(
        "| Command | Mean [ms] | Min [ms] | Max [ms] |\n|:---|---:|---:|---:|\n"
        '| `ls \\| wc` | 2.5 ± 0.5 | 2.0 | 3.0 |\n| `"a b" c` | **1.5 ± 0.3** | 1.2 | 1.8 |\n'
    )
    assert list(table.dimensions) == ["Command", "time"]
    assert table.column("Command") == ["ls | wc", '"a b" c']
    assert table.column("time") == pytest.approx([0.0025, 0.0015])


@pytest.mark.parametrize(
    "content",
    [
        "# A latency test, v5\n# Size      Latency (us)\n8       0.5\n1024    1500\n",
        "Size  Best rate MB/s  Avg time (us)\n----  ---\n   8  16.1  0.5\n1024  0.7  1,500.0\n",
        "Size   Kind     time\n   8   a b   0.5 us\n1024   c     1.5 ms\n",
        "Size   time (us)\n   8   0.5 ±  0.1\n1024  1500 ± 10.0\n",
    ],
)
def test_aligned_columns_may_hold_spaces(content):
    table = read(content)
    assert (table.column("Size"), table.column("time")) == ([8, 1024], pytest.approx([5e-7, 0.0015]))


def test_names_that_cannot_be_told_apart_are_refused():
    with pytest.raises(PerfxError, match="line 2: this line has not one cell for each column name"):
        read("size avg time\n1 2.5\n2 3.5\n")


def test_a_label_holds_for_its_block():
    table = read("cc,opt,n,time_s\ngcc,O2,1,1\n,,2,2\n,O3,1,3\n,,2,4\nicc,O3,1,5\n,,2,6\n")
    assert table.column("cc") == ["gcc"] * 4 + ["icc"] * 2
    assert table.column("opt") == ["O2", "O2", "O3", "O3", "O3", "O3"]
    assert "cc: an empty cell repeats the label above it" in table.messages


@pytest.mark.parametrize(
    "flags", [["-O2", None, "-O2", None], [None, "-O2", None, "-O3"], ["a", "b", "c", None]]
)
def test_an_empty_value_is_no_ditto(flags):
    rows = "".join(f"{value or ''},{n},1.5\n" for n, value in enumerate(flags))
    assert read("flags,size,time_s\n" + rows).column("flags") == flags


def test_groups_tell_repeated_headings_apart():
    table = read(",gcc,,clang,\nn,time (s),energy (J),time (s),energy (J)\n1,1.5,10,2.5,20\n")
    assert (table.best["clang time"], table.best["gcc energy"]) == (2.5, 10)
    assert "gcc time, clang time. Choose one, as with --time 'gcc time'" in table.messages


@pytest.mark.parametrize(
    ("header", "name"),
    [("1,2,4", "column"), ("1 thread,2 threads,4 threads", "threads"), ("p=1,p=2,p=4", "p")],
)
def test_headings_that_are_values_become_a_parameter(header, name):
    content = f"Scaling\nsize,{header}\n10,8.5,4.5,2.5\n20,16.5,,5.5\n"
    table = read(content, time="value", units={"value": "ms"})
    assert (table.column("size"), table.column(name)) == ([10, 10, 10, 20, 20], [1, 2, 4, 1, 4])
    assert table.column("time") == pytest.approx([0.0085, 0.0045, 0.0025, 0.0165, 0.0055])


def test_a_row_of_rising_numbers_is_no_header():
    with pytest.raises(PerfxError, match="no column names"):
        read("a,1,2,4\nb,7,8,9\n")
    assert read("k,x,y,time_s\na,1,2,4\nb,1.5,2.5,4.5\n").column("time") == [4, 4.5]


@pytest.mark.parametrize(
    "header",
    [
        ",Time (ms),,\nn,Run 1,Run 2,speedup",
        "n,Time (ms),,speedup\n,Run 1,Run 2,",
        "n,Run.1..ms.,Run.2..ms.,speedup",
    ],
)
def test_a_header_of_two_rows(header):
    table = read(f"{header}\n1,10,12,1.5\n2,5,7,2.5\n")
    assert (table.column("n"), table.column("time")) == ([1, 2], pytest.approx([0.011, 0.006]))
    assert (table.column("speedup"), table.messages) == ([1.5, 2.5], "")


def test_tables_under_titles_are_not_pooled():
    table = read("Results\n\nGCC\nn,time_s\n1,1\n2,2\n\nClang\nn,time_s\n1,3\n2,4\n")
    assert (table.column("section"), table.column("time")) == (["GCC"] * 2 + ["Clang"] * 2, [1, 2, 3, 4])


@pytest.mark.parametrize("title", ["", "Memory used\n"])
def test_another_table_below_is_left_out(title):
    table = read(f"n,time_s\n1,1\n2,2\n\n{title}size,mem_mb\n100,12\n")
    assert table.column("time") == [1, 2]
    assert "Left out the other table" in table.messages


@pytest.mark.parametrize(
    ("heading", "fine", "fault", "status", "message"),
    [
        ("failed", 0, 1, "failed", ""),
        ("timed_out", False, True, "timeout", ""),
        ("error", "", "out of memory", "failed", "out of memory"),
    ],
)
def test_a_column_of_faults(heading, fine, fault, status, message):
    table = read(f"n,time_s,{heading}\n1,5,{fine}\n2,0.1,{fault}\n")
    assert (table.column("status"), table.best["n"]) == (["ok", status], 1)
    assert table.runs.run(1).details.message == message


def test_an_error_that_is_measured_is_no_fault():
    assert read("n,timeout,time_s,error\n1,1,5,0\n2,0,1,1\n").column("status") == ["ok", "ok"]


def test_a_frame_as_pandas_summarises_and_prints_it():
    table = read("   k  time_ms_mean  time_ms_std  time_ms_min\n0  a  10.0  1.0  8.0\n1  b  20.0  1.0  9.0\n")
    assert (list(table.dimensions), table.column("time")) == (["k", "time"], [0.01, 0.02])


def test_the_order_of_columns_changes_no_role():
    rows = [
        "algorithm,size,threads,time_ms",
        "a,1000,1,12.5",
        "a,1000,1,12.7",
        "b,2000,2,9.5",
        "b,2000,4,7.5",
    ]
    for order in ((3, 2, 1, 0), (0, 1, 3, 2)):
        table = read("\n".join(",".join(row.split(",")[i] for i in order) for row in rows))
        assert sorted(table.named("parameter")) == ["algorithm", "size", "threads"]


def test_a_table_that_begins_with_a_measured_amount():
    table = read(
        "memory (MB),time_ms,size,algorithm\n100.2,12.5,1000,a\n100.4,12.7,1000,a\n200.5,9.5,2000,b\n"
    )
    assert (table.named("parameter"), table.runs.counts.tolist()) == (["size", "algorithm"], [2, 1])


def test_moments_are_no_times():
    table = read("n,start_time,end_time,duration\n1,1700000000,1700000100,100\n")
    assert (table.named("metric"), table.best["time"]) == (["time"], 100)


def test_minus_one_is_a_failure_and_not_the_best_time():
    table = read("n,time_ms\n1,5\n2,-1\n3,TO\n4,1-00:00:01\n")
    assert (table.column("status"), table.best["n"]) == (["ok", "failed", "timeout", "ok"], 1)
    assert table.column("time")[3] == 86401


def test_an_excluded_row_is_no_failure():
    table = read("n,time_ms,status\n1,5,ok\n2,,excluded\n")
    assert table.column("status") == ["ok", "cancelled"]


def test_a_column_of_units_per_operation():
    table = read("case,score,unit\na,2,ns/op\nb,1,us/op\n")
    assert (table.column("time"), table.best["case"]) == (pytest.approx([2e-9, 1e-6]), "a")


def test_the_import_says_what_it_read():
    table = read("k,Run1 (ms),Run2 (ms),rss_kb,power (mW)\na,1,2,300,4\n")
    assert table.imported.readings == (
        "time from 2 samples, Run1 (ms) to Run2 (ms), in ms",
        "rss from rss_kb, in kb",
    )


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([{"k": "NaN", "time_s": time} for time in (1.5, 2.5, float("nan"), float("inf"))]),
        "\n".join(json.dumps({"k": "NaN", "time_s": time}) for time in (1.5, float("nan"), 2.5)),
        json.dumps({"columns": ["k", "time_s"], "index": [0, 1], "data": [["NaN", 1.5], ["NaN", 2.5]]}),
        json.dumps([["k", "time_s"], ["NaN", 1.5], ["NaN", 2.5]]),
        json.dumps([{"k": "NaN", "runs": [{"time_s": 1.5}, {"time_s": 2.5}]}]),
    ],
)
def test_json_as_python_writes_it(content):
    [row] = read(content).rows
    assert (row["k"], row["time"], row["time_n"]) == ("NaN", 2, 2)
