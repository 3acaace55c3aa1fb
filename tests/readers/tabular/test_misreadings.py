"""Text that could pass for another table than it is. Each is read rightly, or refused with its cause."""

import json

import pytest

from perfx.core.errors import PerfxError
from tests.readers.tabular.reading import read
from tests.readers.tabular.test_files import workbook


def test_commas_of_thousands_separate_no_cells():
    table = read("name  time\nngram  49,480.28 ns/iter\nbleu  13,967,756.30 ns/iter\n")
    assert table.column("time") == pytest.approx([49480.28e-9, 13967756.3e-9])


def test_a_later_wider_table_is_not_the_header():
    later = [[None, None, "n", "a", "b", "c"], [None, None, 1, 7, 8, 9], [None, None, 2, 7, 8, 9]]
    table = read(workbook([["n", "time_ms"], [1, 5], [2, 6], [], *later]))
    assert (list(table.dimensions), table.column("time")) == (["n", "time"], [0.005, 0.006])
    assert "Left out the other table, from row 5 on" in table.messages


def test_a_banner_is_not_the_header():
    banner = "# Date  :  Tue  Sep  15\n# MPI  thread  level  :  single\n\n"
    table = read(banner + "bytes  t[usec]\n1  1.5\n2  2.5\n\n# All  processes  entering  MPI_Finalize  now\n")
    assert table.column("time") == pytest.approx([1.5e-6, 2.5e-6])


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_second_header_ends_the_table(gap):
    table = read(f"n,time_s\n1,1\n2,2\n{gap}n,mem_mb\n1,120\n2,130\n")
    assert table.column("time") == [1, 2]
    assert "Left out the other table" in table.messages


@pytest.mark.parametrize("separator", [",", "\t", " ", "   "])
@pytest.mark.parametrize("mark", ["#", "# ", "// "])
def test_rows_that_are_commented_out_are_named_and_left_out(mark, separator):
    table = read(f"n,time_s\n1,1.5\n{mark}1,99.5\n2,2.5\n{mark}4,0.5\n".replace(",", separator))
    assert (table.column("n"), table.column("time")) == ([1, 2], [1.5, 2.5])
    assert "Left out as comments or remarks: lines 3, 5" in table.messages


def test_labels_may_all_begin_with_a_hash():
    assert read("case,time_s\n#1,1.5\n#2,2.5\n").column("case") == ["#1", "#2"]


@pytest.mark.parametrize("separator", [",", " ", "   "])
def test_prose_makes_no_points(separator):
    rows = "k,n,time_s\na,1,1.5\nwarning: low memory\nb,2,2.5\nAll done\n".replace(",", separator)
    table = read(rows)
    assert table.column("k") == ["a", "b"]
    assert "lines 3, 5" in table.messages


def test_blocks_under_comments_are_not_pooled():
    table = read("n time_s\n# gcc\n1 1.5\n2 2.5\n\n# clang\n1 3.5\n2 4.5\n")
    assert (table.column("section"), table.column("time")) == (
        ["gcc", "gcc", "clang", "clang"],
        [1.5, 2.5, 3.5, 4.5],
    )


def test_numbers_above_the_header_are_not_dropped_silently():
    assert "from line 1 on, are kept only as notes" in read("a,1.5\nb,2.5\n\nk,n,time_s\na,1,2\n").messages


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\tx\t1.5\nb\tx\t2.5\nc\ty\t1.5 2.5\nd\ty\t3.5\n", "line 1: the table has no column names"),
        ("Running the suite\nTook 5 seconds\nTook 6 seconds\n", "line 1: this is not clearly a table"),
        ("k  n  time_s\na  1  1.5\nb  2.5\nc  3  3.5\n", "line 3: this line has not one cell for each"),
        ("test a ... bench:  49,480.28 ns/iter\ntest b ... bench:  1,480.28 ns/iter\n", "no column names"),
    ],
)
def test_what_is_not_clearly_a_table_is_refused(content, cause):
    with pytest.raises(PerfxError, match=f"{cause}.*--pattern"):
        read(content)


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_median_is_the_time_and_not_the_total(repeats):
    table = read("name,iters,total,median,mean,min\n" + "a,1000,4.7s,7us,8us,5us\n" * repeats)
    assert (table.best["time"], table.best["total"]) == (7e-6, 4.7)


def test_of_several_times_none_is_taken_unasked():
    content = "n,gpu_ms,serial_ms\n1,2,30\n"
    table = read(content)
    assert table.named("metric") == ["gpu", "serial"]
    assert "Several columns could be the time: gpu, serial. Choose one, as with --time gpu" in table.messages
    chosen = read(content, time="serial")
    assert (chosen.best["time"], chosen.messages) == (0.03, "")


@pytest.mark.parametrize(
    "order", ["name value unit", "name unit value", "unit value name", "value name unit"]
)
def test_a_unit_belongs_to_its_value_in_any_order(order):
    rows = [{"name": "a", "value": 990, "unit": "ns"}, {"name": "b", "value": 1.98, "unit": "us"}]
    table = read(json.dumps([{key: row[key] for key in order.split()} for row in rows]))
    assert (table.named("parameter"), table.column("time")) == (["name"], pytest.approx([9.9e-7, 1.98e-6]))


def test_a_unit_is_not_that_of_other_times():
    table = read("name,setup_time,value,unit\na,7.5,2,ms\n")
    assert (table.best["time"], table.best["setup_time"]) == (0.002, 7.5)


def test_values_of_several_kinds_are_several_metrics():
    table = read("name,unit,value\nlatency,ms,2\nstart,s,3\nheap,MB,4\nload,tx/s,5\n")
    assert table.column("time") == [0.002, 3, None, None]
    assert (table.column("bytes"), table.column("tx_per_s")) == ([None, None, 4e6, None], [None] * 3 + [5])


def test_a_unit_holds_for_each_sample_of_a_list():
    table = read('[{"name": "a", "unit": "ms", "values": [1, 2, 6]}]')
    assert table.runs.run(0).values("time") == [0.001, 0.002, 0.006]


def test_a_figure_of_a_whole_record_is_one_sample():
    run = read('[{"n": 1, "energy_j": 9, "runs": [{"time_s": 1}, {"time_s": 2}]}]').runs.run(0)
    assert (run.values("time"), run.values("energy")) == ([1, 2], [9])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"min": 1.5, "runs": [[1, 2.5], [2, 3.5]]}, "runs holds rows without column names"),
        ({"scale": {"n": [1, 2], "fast": [1.5, 2.5]}, "rows": 6}, "numbers that fit no row"),
        ({"mean": {"estimate": 1.5}, "median": {"estimate": 2.5}}, "holds statistics"),
    ],
)
def test_json_that_is_no_table_is_refused(content, cause):
    with pytest.raises(PerfxError, match=cause):
        read(json.dumps(content))


def test_a_large_integer_late_in_a_long_table_stays_exact():
    seeds = [*range(1500), 2**53 + 1]
    assert read("seed,time_s\n" + "".join(f"{seed},1.5\n" for seed in seeds)).column("seed") == seeds


def test_lists_of_like_records_are_all_read_and_others_are_named():
    lists = {"10": [{"k": "a", "time_s": 1}], "20": [{"k": "a", "time_s": 2}], "peaks": [{"rss": 5}]}
    table = read(json.dumps(lists))
    assert (table.column("group"), table.column("time")) == ([10, 20], [1, 2])
    assert "Kept only as notes: peaks" in table.messages


def test_the_summary_of_one_time_does_not_outrank_another_time():
    table = read("n,avg_draw_ms,min_draw_ms,max_draw_ms,total_load_ms\n1,2,1,3,40\n")
    assert "Several columns could be the time: draw, total_load" in table.messages


def test_a_measured_column_may_stop_early():
    rows = "1000,0.00548,0.052\n2000,0.01953,0.115\n" + "".join(f"{n}000,,{n}.238\n" for n in (4, 8, 16))
    assert read("n,Bubble,Quick\n" + rows).named("metric") == ["Bubble", "Quick"]


def test_a_result_that_is_not_verified_never_ranks():
    assert read("k,time_s,verified\na,2,PASS\nb,1,FAIL\n").best["k"] == "a"


def test_a_nested_list_of_samples_is_never_a_parameter():
    records = [{"k": k, "stats": {"values": [1, 2, 4]}, "runs": [{"time_s": 1}, {"time_s": 2}]} for k in "ab"]
    table = read(json.dumps(records))
    assert (table.named("parameter"), table.runs.run(0).values("stats.values")) == (["k"], [1, 2, 4])


def test_a_list_of_one_number_is_that_number():
    """Found by fuzzing."""
    table = read(
        '[{"k": "a", "runs": [2], "time_s": 1}, {"k": "b", "runs": [3], "time_s": 2}]',
        roles={"runs": "parameter"},
    )
    assert table.column("runs") == [2, 3]
