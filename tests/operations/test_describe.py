import base64
import json
import lzma
import re
import zlib
from statistics import mean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st

import perfx as api
from perfx.analyses.columns import column_profile
from perfx.storage.adding import add_dataset
from tests.builders import dataset, run, table
from tests.readers.tools.importing import FILES


def columns_of(described):
    return {column["name"]: column for column in described["columns"]}


def test_each_column_is_profiled_and_a_failed_run_has_no_time(perfx, store):
    runs = [
        run([t, t, 9 * t], threads=n, cc=cc) for t, n, cc in ((1, 8, "gcc"), (2, 1, "icx"), (6, 8, "icx"))
    ]
    add_dataset(store, dataset([*runs, run([50], status="failed", threads=2)]))
    described = perfx("describe", "demo", "--json").json
    time, threads, cc = map(columns_of(described).get, ("time", "threads", "cc"))
    figures = ("role", "distinct", "missing", "min", "max", "mean")
    assert [time[name] for name in figures] == ["metric", 3, 1, 1, 6, 3]
    assert time["sd"] == pytest.approx(stdev([1, 2, 6]))
    assert time["histogram"]["counts"] == [1, 0, 0, 1, *[0] * 11, 1]
    assert (threads["histogram"]["values"], threads["histogram"]["counts"]) == ([1, 2, 8], [1, 1, 2])
    assert [cc[name] for name in figures] == ["parameter", 2, 1, None, None, None]
    assert "icx (2), gcc (1)" in perfx("describe", "demo").out
    assert api.open_store()["demo"].describe_columns() == described
    assert perfx("describe", "demo", "--where", "threads == 8", "--json").json["rows"] == 2


def test_pooled_environments_are_named(perfx, store):
    add_dataset(store, dataset([run([1], host="a", x=1), run([3], host="b", x=1)]))
    assert "2 environments" in perfx("describe", "demo").out
    assert columns_of(perfx("describe", "demo@b", "--json").json)["time"]["mean"] == 3


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=30))
def test_a_histogram_counts_every_value_once(values):
    made = table([run([value], x=place) for place, value in enumerate(values)])
    profile = column_profile(made, "time", made.default_order)
    assert sum(profile.histogram.counts) == len(values)
    assert min(profile.histogram.counts) >= 0
    assert (profile.min, profile.max, profile.distinct) == (min(values), max(values), len(set(values)))
    assert profile.mean == pytest.approx(mean(values), abs=1e-9 * max(map(abs, values)) + 1e-300)


def test_sgemm_has_the_profile_that_openml_shows(perfx, corpus, tmp_path):
    path = tmp_path / "sgemm.csv"
    path.write_bytes(lzma.decompress((corpus / "sgemm" / "sgemm_product.csv.xz").read_bytes()))
    perfx("import", path)
    ours = columns_of(perfx("describe", "sgemm", "--json").json)
    page = json.loads((corpus / "pages" / "openml_sgemm_43871.json").read_text())
    parameters = [feature for feature in page["features"] if not feature["name"].startswith("Run")]
    assert len(parameters) == 14
    for feature in parameters:
        for name in (
            "distinct",
            "missing",
            "min",
            "max",
            "mean",
            "stdev",
        ):  # The page rounds to whole numbers.
            assert ours[feature["name"]][name.replace("stdev", "sd")] == pytest.approx(
                int(feature[name]), abs=0.5
            )


def test_about_shows_a_disclosure_with_its_layout(perfx, tmp_path):
    more = (
        "\n   Platform Notes\n   ------\n    BIOS:\n      SMT = off\n"
        "\n   Base Compiler Invocation\n   ------\n  C benchmarks:\n     clang\n"
        "\n   Platform Notes\n   ------\n    A second node.\n"
    )
    path = tmp_path / "result.txt"
    path.write_text((FILES / "spec.txt").read_text() + more)
    perfx("import", path)
    [environment] = perfx("about", "result", "--json").json["environments"]
    disclosure = environment["disclosure"]
    assert disclosure["Notes"]["Platform Notes"].endswith("BIOS:\n  SMT = off\n\nA second node.")
    assert disclosure["Build and run"]["Base Compiler Invocation"].endswith("C benchmarks:\n   clang")
    assert "  BIOS:\n    SMT = off" in perfx("about", "result").out


@pytest.mark.parametrize(
    "name", ["cpu2017_intrate.txt", "cpu2017_fpspeed.txt", "cpu2017_fprate_baseonly.txt"]
)
def test_about_has_every_word_of_a_real_disclosure(perfx, corpus, name):
    path = corpus / "spec" / name
    perfx("import", path)
    shown = set(perfx("about", path.stem).out.replace(":", " ").split())
    disclosed = path.read_text().partition("HARDWARE")[2].partition("\nTested with SPEC")[0]
    words = {word for word in disclosed.replace(":", " ").split() if word.strip("-")}
    assert len(words) > 300
    assert words - shown == {"SOFTWARE"}


def test_the_packed_notes_of_a_raw_result_are_read(perfx, tmp_path):
    def packed(text):
        return "@" + base64.b64encode(zlib.compress(text.encode())).decode()

    prefix = re.search(r"^spec\.\w+", raw := (FILES / "spec.rsf").read_text(), re.MULTILINE)[0]
    lines = [f"{prefix}.compnotes_sysinfo000: {packed('2 chips')}"]
    lines += [f"{prefix}.compvers000.{name}.base: {packed('gcc 8.3')}" for name in ("429_mcf", "403_gcc")]
    (tmp_path / "raw.rsf").write_text("\n".join([raw, *lines]))
    perfx("import", tmp_path / "raw.rsf")
    notes = perfx("about", "raw", "--json").json["environments"][0]["disclosure"]["Notes"]
    assert notes["Platform Notes"] == "2 chips"
    assert notes["Compiler Version Notes"] == "429.mcf(base) 403.gcc(base)\ngcc 8.3"
