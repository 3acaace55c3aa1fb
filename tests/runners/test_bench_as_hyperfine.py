"""Options whose meaning is hyperfine's."""

import json
from pathlib import Path


def test_an_export_to_a_dash_is_all_that_standard_output_holds(client):
    printed, _ = client("bench", "true", "-r", 2, "--export-json", "-").communicate()
    assert len(json.loads(printed)["results"][0]["times"]) == 2 and not Path("-").exists()


def test_each_command_may_have_its_own_output(perfx):
    outputs = ("--output", "first", "--output", "null", "--output", "{last}")
    perfx("bench", "--reference", "echo a", "echo b", "echo c", "-r", 1, *outputs)
    assert (Path("first").read_text(), Path("{last}").read_text()) == ("a\n", "c\n")
    assert not Path("null").exists()
    assert "once for each" in perfx("bench", "echo a", "echo b", *outputs, status=2).err


def test_a_scan_keeps_its_decimals(perfx):
    rows = perfx("bench", "-P", "v", "1.0", "2.0", "-D", "0.50", "echo {v}", "-r", 1, "--json").json["points"]
    found = sorted((row["v"], row["command"]) for row in rows)
    assert found == [(1, "echo 1.0"), (1.5, "echo 1.50"), (2, "echo 2.00")]
