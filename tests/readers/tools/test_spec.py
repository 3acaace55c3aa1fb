import pytest

from perfx.core.errors import PerfxError
from tests.readers.tools.importing import FILES, Read


def test_a_text_report_with_failures(read_text):
    read = read_text("\ufeff" + (FILES / "spec.txt").read_text())
    assert list(
        zip(read["benchmark"], read["tuning"], read["status"], read["time"], read["flags"], strict=True)
    ) == [
        ("502.gcc_r", "base", "ok", 101, "-O2 -flto"),
        ("502.gcc_r", "peak", "ok", 101, "-O2 -flto"),
        ("505.mcf_r", "base", "failed", None, "-O2 -flto"),
        ("505.mcf_r", "peak", "ok", 50, "-Ofast"),
        ("520.omnetpp_r", "base", "build-failed", None, "-O3"),
    ]
    assert read["time_n"][:2] == [2, 2]
    assert read.run(2).samples[0].metrics == {"time": 0.5}
    assert (read["host"][0], read["compiler"][0]) == ("Acme Box 1", "C: Version 1; Fortran: Version 2")
    spec = read.run(1).details.features["spec"]
    assert (spec["copies"], spec["basepeak"], spec["valid"], len(spec["benchmarks"])) == (4, True, False, 10)
    assert read.run(0).started == 1615446776
    assert "int_peak = 4.50, but its ratios give 3.96" in read.experiment.notes


def test_a_csv_report():
    read = Read("spec.csv")
    assert (read["status"], read["time_n"], read["ratio"]) == (
        ["ok", "ok", "failed"],
        [1, 1, 0],
        [20, 20, None],
    )
    features = read.run(1).details.features
    assert (features["spec"]["reference_time"], features["spec"]["basepeak"]) == (9120, True)
    assert features["system"]["Hardware"]["Memory"] == "8 GB, running at 1600 MHz"
    assert read["flags"] == ["-O2 -flto", "-O2 -flto", None]


def test_a_csv_report_that_a_spreadsheet_saved_again(read_text):
    read = read_text((FILES / "spec.csv").read_text().replace(",", ";").replace("456.0", "456,0"))
    assert (read["benchmark"][0], read["time"]) == ("429.mcf", [456.000001, 456.000001, None])


def test_cpu2000_has_no_status_for_success(read_text):
    read = read_text(
        "                   Base      Base      Base      Peak      Peak      Peak\n"
        "   Benchmarks    Ref Time  Run Time   Ratio    Ref Time  Run Time   Ratio\n"
        "   ------------  --------  --------  --------  --------  --------  --------\n"
        "   164.gzip          1400   500       280          1400   400       350    *\n"
        "   186.crafty        1000        --          X\n"
    )
    assert (read["time"], read["status"]) == ([500, 400, None], ["ok", "ok", "failed"])


def test_a_raw_result():
    read = Read("spec.rsf")
    assert (read["time"], read["flags"]) == ([2619, None], ["-O2 -g", None])
    assert (read["status"], read["os"][0]) == (["ok", "build-failed"], "Acme Linux")
    spec = read.run(0).details.features["spec"]
    assert (spec["threads"], spec["scores"], spec["portability_flags"]) == (8, {"base": 2}, "-DLP64")


def test_a_page_of_another_suite_with_tabs():
    read = Read("spec_page.txt")
    assert (read["tuning"], read["time"]) == (["base", "peak", "base"], [100.5, 90.5, 199.5])
    assert read["flags"] == ["-O3 -qopenmp", None, "-O3 -qopenmp"]
    spec = read.run(1).details.features["spec"]
    assert (spec["threads"], spec["scores"], read["host"][0]) == (16, {"base": 3}, "Acme Box 1")


def table(header, row, after=""):
    return f"Base Peak\nBenchmarks {header} {header}\n{'--------- ' * 15}\n{row}\n{after}"


def test_power_columns_do_not_shift_the_time(read_text):
    row = "505.mcf_r 4 262 6.0 100 400 * 2 200 7.9 90 380 *"
    read = read_text(table("Copies RunTime Rate Energy MaxPwr", row))
    assert (read["time"], read["ratio"]) == ([262, 200], [6, 7.9])
    with pytest.raises(PerfxError, match="line 2: the heading 'Nodes'"):
        read_text(table("Nodes Copies RunTime Rate Energy", row))


def test_a_cluster_is_described_by_its_first_node(read_text):
    nodes = "".join(
        f"Node Description: {name}\n=====\nHARDWARE\n  CPU Name: {name} CPU\n" for name in ("Blade", "NFS")
    )
    after = f" SPEChpc 2021_tny_base  22.5\nBENCHMARK DETAILS\n  Compiler: cc 1\n{nodes}"
    read = read_text(table("Model Ranks pr Rnk Run Time Ratio", "505.lbm_t OMP 8 16 100 22.5 *", after))
    assert (read["time"], read["cpu"], read["compiler"]) == ([100], ["Blade CPU"], ["cc 1"])
    features = read.run(0).details.features
    assert [features["spec"][key] for key in ("ranks", "threads", "scores")] == [8, 16, {"base": 22.5}]
    assert features["system"]["Hardware of NFS"] == {"CPU Name": "NFS CPU"}


def test_a_csv_report_with_ranks_and_threads(read_text):
    headings = ("Model", "Ranks", "Thrds/Rnk", "Run Time", "Ratio", "Status")
    header = ",".join(f"Base {heading}" for heading in headings)
    read = read_text(f"Benchmark,{header}\n505.lbm_t,OMP,8,16,100,22.5,S\nSPEChpc 2021_tny_base,22.5\n")
    spec = read.run(0).details.features["spec"]
    assert (read["time"], spec["ranks"], spec["threads"], spec["scores"]) == ([100], 8, 16, {"base": 22.5})


@pytest.mark.parametrize(
    ("benchmark", "suite", "size"), [("104_milc", "SPEC MPIM2007", 13), ("350_md", "SPEC", 26)]
)
def test_a_raw_result_of_one_benchmark_is_not_a_whole_suite(read_text, benchmark, suite, size):
    lines = [f"results.{benchmark}.base.000.{field}" for field in ("valid: S", "reported_time: 9")]
    lines += ["system_name: Cluster 1", "node_compute_hw_cpu_name: Acme"]
    read = read_text("".join(f"spec.suite.{line}\n" for line in lines))
    spec = read.run(0).details.features["spec"]
    assert (spec["suite"], len(spec["benchmarks"])) == (suite, size)
    assert (read["host"], read["cpu"]) == (["Cluster 1"], ["Acme"])


@pytest.mark.parametrize("name", ["spec.txt", "spec.csv", "spec.rsf"])
def test_reports_in_one_file_are_not_mixed(read_text, name):
    with pytest.raises(PerfxError, match="a second SPEC report"):
        read_text(f"{(FILES / name).read_text()}spec.cpu2017.metric: CFP2017\n" * 2)


def test_a_result_that_spec_withdrew_is_not_valid(read_text):
    banner = "# SPEC has determined that this result breaks a rule #\n"
    read = read_text(banner + table("Copies Run Time Rate", "505.mcf_r 4 262 6.0 *"))
    assert not read.run(0).details.features["spec"]["valid"]


def test_rows_after_a_remark_are_not_dropped(read_text):
    with pytest.raises(PerfxError, match="line 5: text interrupts"):
        read_text(
            table("Ref. Run Time Ratio", "429.mcf 9120 456 20 *", "with huge pages\n429.mcf 9120 304 30 *")
        )


def test_a_peak_run_in_a_table_copied_without_its_top_line(read_text):
    read = read_text(
        "Benchmarks  Ref.  Run Time  Ratio    Ref.  Run Time  Ratio\n"
        "----------  ----  --------  -----    ----  --------  -----\n"
        "429.mcf                              9120       456     20 *\n"
    )
    assert (read["tuning"], read["time"]) == (["peak"], [456])
