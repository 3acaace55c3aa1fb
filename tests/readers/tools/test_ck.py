import json

import pytest

from perfx.core.records import Summary
from tests.readers.tools.importing import Read


def sub_point(folder, uid, number, flags, *runs):
    repetitions = [{"run": run} for run in runs]
    repetitions[0]["compile"] = {"binary_size": 100, "joined_compiler_flags": " ".join(flags.values())}
    point = {
        "choices": {"data_uoa": "susan", "compiler_flags": flags},
        "features": {
            "platform": {"cpu": {"name": "Acme", "current_freq": {"0": 600}, "max_freq": {"0": 1200}}}
        },
        "characteristics_list": repetitions,
    }
    (folder / f"ckp-{uid * 16}.{number:04}.json").write_text(json.dumps(point))


def test_an_entry(tmp_path):
    (tmp_path / ".cm").mkdir()
    (tmp_path / ".cm" / "meta.json").write_text('{"points": "7"}')
    timed = {"execution_time_kernel_0": 400, "repeat": 100}
    sub_point(tmp_path, "a", 1, {"base_opt": "-O3", "bool-lto": "-flto"}, {"execution_time": 4, **timed})
    sub_point(tmp_path, "a", 2, {"base_opt": "-O3", "bool-lto": "-flto"}, {"execution_time": 6, **timed})
    sub_point(tmp_path, "b", 1, {"base_opt": "-O2"}, {"execution_time": 0.1, "output_check_failed": "yes"})
    assert Read(tmp_path / f"ckp-{'a' * 16}.0002.json")["time"] == [6]
    read = Read(tmp_path)
    assert read["uid"] == ["a" * 16, "b" * 16]
    assert (read["time"], read["time_n"], read["status"]) == ([5, None], [2, 0], ["ok", "wrong-output"])
    assert read.run(1).samples[0].metrics["time"] == 0.1
    assert (read["flags"], read["bool_lto"]) == (["-O3 -flto", "-O2"], ["-flto", None])
    assert (read["cpu_freq"][0], read["host"][0]) == (6e8, "Acme")
    assert read.experiment.views["basic"].columns == ("flags", "time", "binary_size", "cpu_freq")
    assert read.run(0).details.features["choices"]["compiler_flags"]["bool-lto"] == "-flto"


def test_a_point_whose_pipeline_failed_is_not_ranked(tmp_path):
    state = {"fail": "yes", "fail_reason": "frequency changed"}
    point = {"characteristics_list": [{"run": {"execution_time": 1}}], "pipeline_state": state}
    (tmp_path / f"ckp-{'a' * 16}.0001.json").write_text(json.dumps(point))
    read = Read(tmp_path)
    assert (read["status"], read["time"], read.run(0).details.message) == (
        ["failed"],
        [None],
        "frequency changed",
    )


def test_a_page_gives_summaries_per_loop():
    read = Read("ck_page.txt")
    assert not read.run(0).samples
    assert read.run(0).summaries["time"] == Summary(n=3, min=0.04, max=pytest.approx(0.042))
    assert (read["flags"], read["compiler_vars"]) == (["-O3 --param max-unroll-times=4", None], ["N=8", None])
    assert (read["cpu"][0], read["cores"][0]) == ("AMD Ryzen 7 PRO 4750U", 16)
    assert (read["compiler"][0], read["gpu_freq"]) == ("clang version 15.0.7", [None, None])


def test_a_page_with_tabs_may_have_any_columns(read_text):
    read = read_text(
        "#\tBatch size\tExecution time (sec.)\tFPS\tPoint UID\n"
        "1\t8\t2.0 ± 1.0% (2)\t30 ± 1.0% (2)\t0123456789abcdef\n"
    )
    assert (read["Batch size"], read["time"], read["FPS"]) == ([8], [2], [30])


def test_without_choices_the_features_are_the_parameters(tmp_path):
    for uid, size in (("a", 64), ("b", 128)):
        point = {"features": {"image cols": size}, "characteristics": {"gpu": size / 2, "l2": {"0": 7}}}
        (tmp_path / f"ckp-{uid * 16}.0001.json").write_text(json.dumps(point))
    read = Read(tmp_path)
    assert (read["image_cols"], read["gpu"]) == ([64, 128], [32, 64])
    assert [d.role for d in read.experiment.dimensions] == ["parameter", "metric", "counter"]


def test_a_sub_point_under_another_name(read_text):
    assert read_text('{"characteristics_list": [{"run": {"execution_time": 3}}]}')["time"] == [3]
