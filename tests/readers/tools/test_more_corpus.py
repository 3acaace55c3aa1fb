"""Real files of the harnesses' formats, against figures that were read without perfx."""

import json
from statistics import fmean

import pytest

from tests.readers.tools.importing import Read

FOLDERS = (
    "criterion libtest benchmarkdotnet asv github-action bmf catch2 vitest phoronix reframe osu imb nccl "
    "nvbench llama-bench optuna perf-stat-text"
)
POINTS = {"reframe/excalibur-sombrero.log": 8, "asv/asv-example-v1.tar.xz": 25}
"""Four of the log's twelve lines are later jobs of its points. One asv benchmark's code changed."""
COLUMNS = {"github-action/gab-smaller.json": "value_B"}
"""Its values have two units, and so two columns."""


@pytest.mark.parametrize("folder", FOLDERS.split())
def test_each_file_gives_its_facts(corpus, folder):
    expected = json.loads((corpus / "more" / "expected.json").read_text())
    files = {
        path: facts
        for path, facts in expected.items()
        if path.startswith(f"{folder}/") and facts["must_import"]
    }
    assert files
    for path, facts in files.items():
        read = Read(corpus / "more" / path)
        assert read.table.point_count == POINTS.get(path, facts["points"]), path
        for spot in facts["spot"]:
            runs = [
                run for run in map(read.run, range(len(read.table.runs))) if matches(read, run, spot["match"])
            ]
            found = [value for run in runs for value in figures(run, COLUMNS.get(path, spot["metric"]))]
            assert pytest.approx(spot["value"], rel=1e-5, abs=0) in found, (path, spot)


def matches(read, run, wanted):
    commits = {version.id: version.commit.hash for version in read.experiment.versions}
    counters = run.samples[0].metrics if run.samples else {}
    known = run.details.features | counters | run.parameters | {"commit": commits.get(run.version)}
    return all(known.get(name) == value for name, value in wanted.items())


def figures(run, metric):
    """A tool's own figure is the mean or the median of the samples, or in a history one of them."""
    if metric in run.summaries:
        return [run.summaries[metric].mean]
    values = sorted(run.values(metric))
    if not values:
        return []
    middle = (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2
    return values if run.version else [fmean(values), middle]
