import re

from perfx.storage.adding import add_dataset
from tests.builders import dataset, run


def sections(perfx, name, tmp_path):
    perfx("report", name, "-o", tmp_path / "page.html")
    return dict(
        re.findall(r'<section id="(.*?)">(.*?)</section>', (tmp_path / "page.html").read_text(), re.S)
    )


def test_the_findings_come_first_with_their_doubts(perfx, store, tmp_path):
    times = [1.0, 1.01, 0.99, 1.0, 1.02, 0.98]
    runs = [
        run(times, cc="<gcc>"),
        run([2 * t for t in times], cc="icx"),
        run([1], status="failed", cc="tcc"),
    ]
    add_dataset(store, dataset(runs))
    page = sections(perfx, "demo", tmp_path)
    assert next(iter(page)) == "findings"
    assert "&lt;gcc&gt; <strong>has the lowest time, 1.000 s</strong>, clearly ahead" in page["findings"]
    assert "Of 3 rows: 1 did not succeed." in page["findings"]
    assert "Trade-off" not in page.get("plots", "")
    perfx("report", "demo", "-o", tmp_path / "page.md")
    markdown = (tmp_path / "page.md").read_text()
    assert markdown.startswith("**demo**\n\n**Findings**\n\n\\<gcc\\> **has the lowest")


def test_each_sample_opens_with_what_its_analyses_conclude(perfx, tmp_path):
    perfx("samples")
    suite = sections(perfx, "spec-k20m", tmp_path)
    assert "base 1.70" in suite["findings"]
    assert "<summary>Hardware</summary>" in suite["system"]
    assert "matters most" in sections(perfx, "compress", tmp_path)["findings"]
    assert "History:" in sections(perfx, "wordcount", tmp_path)["findings"]
