"""An experiment's life, in any order: no sample is lost, and no row mixes versions.

The program prints `100 * edit + n`, so that each sample says which source measured it.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from perfx.cli.main import cli
from perfx.storage.store import Store

RECIPE = """\
name = "life"
files = ["go.sh"]
run = "sh go.sh {n}"
runs = 2
parameters.n = [1, 2]
metrics.mark.pattern = "mark ([0-9]+)"
"""
NAMES = st.sampled_from(["a", "b", "c"])
CHOICES = st.integers(0, 11)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.store = Store(self.folder / "store.sqlite")
        self.expected = {}
        """For each experiment, the marks of each run's samples, by run id."""
        self.bundles = []
        (self.folder / "life.toml").write_text(RECIPE)

    def teardown(self):
        self.store.close()
        self.scratch.cleanup()

    def perfx(self, *words):
        words = [*map(str, words), "--store", str(self.store.path)]
        result = CliRunner().invoke(cli, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def runs(self, name):
        table = self.store.runs(name)
        return [table.run(row) for row in range(len(table))]

    def held(self, choice):
        return sorted(self.expected)[choice % len(self.expected)]

    def note_new_runs(self, name):
        known = self.expected.setdefault(name, {})
        new = {run.id: run.values("mark") for run in self.runs(name) if run.id not in known}
        known.update(new)
        return list(new.values())

    @initialize()
    def begin(self):
        self.edit(1)
        self.run("a", (1, 2))

    @rule(source=st.integers(1, 3))
    def edit(self, source):
        self.source = source
        (self.folder / "go.sh").write_text(f"echo mark $(({source}00 + $1))\n")

    @rule(name=NAMES, values=st.sampled_from([(1,), (1, 2), (2, 3)]))
    def run(self, name, values):
        self.perfx("run", self.folder / "life.toml", "-e", name, "--set", f"n={','.join(map(str, values))}")
        assert sorted(self.note_new_runs(name)) == [[100 * self.source + n] * 2 for n in values]

    @rule(source=st.integers(1, 3), name=NAMES)
    def edit_and_run(self, source, name):
        self.edit(source)
        self.run(name, (1,))

    @rule(choice=CHOICES, point=CHOICES)
    def rerun(self, choice, point):
        name = self.held(choice)
        runs = self.runs(name)
        chosen = runs[point % len(runs)]
        self.perfx("rerun", f"{name}:{chosen.uid}", "-r", 2, "--trust")
        new = self.note_new_runs(name)
        assert new and all(len(marks) == 2 and marks[0] % 100 == chosen.parameters["n"] for marks in new)

    @rule(choice=CHOICES, one_point=st.booleans())
    def export(self, choice, one_point):
        name, path = self.held(choice), self.folder / f"{len(self.bundles)}.json"
        runs = self.runs(name)
        uids = [runs[0].uid] if one_point else []
        self.perfx("export", name, *uids, "-o", path)
        ids = [run.id for run in runs if not uids or run.uid in uids]
        self.bundles.append((path, {run: self.expected[name][run] for run in ids}))

    @rule(choice=CHOICES, name=NAMES)
    def import_(self, choice, name):
        if not self.bundles:
            self.export(choice, one_point=False)
        path, runs = self.bundles[choice % len(self.bundles)]
        self.perfx("import", path, "-e", name)
        self.expected.setdefault(name, {}).update(runs)

    @rule(choice=CHOICES, into=NAMES)
    def merge(self, choice, into):
        source = self.held(choice)
        if source != into:
            self.perfx("merge", source, "-e", into)
            self.expected.setdefault(into, {}).update(self.expected[source])

    @rule(choice=CHOICES, new_name=NAMES)
    def rename(self, choice, new_name):
        name = self.held(choice)
        if new_name not in self.expected:
            self.perfx("rename", name, new_name)
            self.expected[new_name] = self.expected.pop(name)

    @rule(choice=CHOICES)
    def delete(self, choice):
        if len(self.expected) > 1:
            name = self.held(choice)
            self.store.delete(name)
            del self.expected[name]

    @invariant()
    def no_sample_is_lost(self):
        assert sorted(self.store.names()) == sorted(self.expected)
        for name, expected in self.expected.items():
            assert sorted((run.id, run.values("mark")) for run in self.runs(name)) == sorted(expected.items())

    @invariant()
    def equal_values_are_one_point(self):
        for name in self.expected:
            points = {(run.uid, run.parameters["n"]) for run in self.runs(name)}
            assert len(points) == len({uid for uid, _ in points}) == len({n for _, n in points})

    @invariant()
    def each_run_keeps_the_source_that_it_measured(self):
        for name in self.expected:
            sources = self.sources(name)
            for run in self.runs(name):
                assert set(run.values("mark")) == {100 * sources[run.version] + run.parameters["n"]}

    @invariant()
    def each_row_shows_its_newest_version_alone(self):
        for name in self.expected:
            sources, runs = self.sources(name), self.runs(name)
            order = list(sources)
            newest = {}
            for run in sorted(runs, key=lambda run: order.index(run.version)):
                newest[run.uid, run.environment.get("source")] = run.values("mark")[0]
            rows = json.loads(self.perfx("table", name, "--stat", "mean", "--json"))
            assert Counter(row["mark"] for row in rows) == Counter(newest.values())

    def sources(self, name):
        """The number of the edit in each version's stored file, oldest version first."""
        versions = self.store.experiment(name).versions
        scripts = {v.id: self.store.contents.recipe(v.recipe).files["go.sh"].content for v in versions}
        return {
            version: int(script.removeprefix(b"echo mark $((")[:1]) for version, script in scripts.items()
        }


def test_no_sample_is_lost_and_no_row_mixes_versions():
    """A failing life is not shrunk, which would take minutes of measuring."""
    quick = settings(max_examples=8, stateful_step_count=14, phases=[Phase.generate])
    run_state_machine_as_test(Life, settings=quick)
