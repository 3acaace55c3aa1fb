"""The search for a culprit, on simulated commits under a load that swings."""

import numpy as np
import pytest

from perfx.analyses.bisection.graph import Graph
from perfx.analyses.bisection.search import BrokenCommit, bisect

LINE = {str(n): [str(n - 1)] for n in range(64, 0, -1)}


class Simulated:
    """A commit's level is the sum of the steps among it and its ancestors."""

    def __init__(self, steps, seed=0, noise=0.03, parents=LINE, broken=(), programs=None):
        self.steps, self.noise, self.broken, self.programs = steps, noise, set(broken), programs
        self.graph, self.random = Graph(parents), np.random.default_rng(seed)
        self.last, self.phase = next(iter(parents)), self.random.uniform(0, 7)
        self.built, self.samples = set(), 0

    def program(self, commit):
        self.built.add(commit)
        if commit in self.broken:
            raise BrokenCommit(commit)
        return self.programs(commit) if self.programs else ""

    def sample(self, commits, rounds):
        levels = [sum(self.steps.get(each, 0) for each in self.graph.brought_in("0", c)) for c in commits]
        table = np.empty((rounds, len(commits)))
        for row in table:
            for column in self.random.permutation(len(commits)):
                self.samples += 1
                load = (1 + np.sin(self.phase + self.samples / 25)) / 2
                jitter = self.noise * (0.3 + load) * self.random.standard_t(3)
                row[column] = levels[column] + (0.3 * load if self.noise else 0) + jitter
        return table

    def most_rounds(self):
        return 150

    def found(self):
        return [change.candidates for change in bisect(self.graph, "0", self.last, self, 0.01).changes]


def test_a_small_step_is_found_under_a_swinging_load_with_few_builds():
    benches = [Simulated({str(1 + seed * 13 % 64): 0.05}, seed) for seed in range(40)]
    assert sum(bench.found() == [[*bench.steps]] for bench in benches) >= 38
    assert np.median([len(bench.built) for bench in benches]) == 8


def test_nobody_is_blamed_without_a_change():
    assert [Simulated({}, seed).found() for seed in range(30)] == [[]] * 30


def test_samples_are_spent_only_on_doubt():
    plain, doubtful = Simulated({"20": 0.03}, noise=0), Simulated({"20": 0.03})
    assert plain.found() == doubtful.found() == [["20"]]
    ends_and_culprit, steps = 2 * (2 * 6), 6 * (3 * 2)
    assert plain.samples == ends_and_culprit + steps and doubtful.samples > 3 * plain.samples


def test_a_wrong_step_is_taken_back():
    class Misleading(Simulated):
        def sample(self, commits, rounds):
            table = super().sample(commits, rounds)
            if "32" in commits and not self.built - {"0", "32", "64"}:
                table[:, 1] += 0.05
            return table

    bench = Misleading({"50": 0.05}, noise=0.015)
    assert bench.found() == [["50"]] and "16" in bench.built


@pytest.mark.parametrize("steps", [{"10": 0.2, "50": 0.1}, {"10": 0.3, "12": -0.1}, {"33": -0.2, "1": -0.1}])
def test_two_steps_are_both_found_and_the_larger_comes_first(steps):
    for seed in range(5):
        assert Simulated(steps, seed, noise=0.01).found() == [[commit] for commit in steps]


def test_a_gradual_change_is_blamed_on_no_one_commit():
    [candidates] = Simulated(dict.fromkeys(LINE, 0.002), noise=0).found()
    assert len(candidates) == 64


def test_broken_commits_are_skipped_and_named_where_they_hide_the_culprit():
    assert Simulated({"40": 0.2}, broken=map(str, range(20, 37))).found() == [["40"]]
    assert Simulated({"32": 0.2}, broken=["31", "32", "33"]).found() == [["31", "32", "33", "34"]]
    with pytest.raises(BrokenCommit):
        Simulated({}, broken=["0"]).found()


def test_commits_that_are_one_program_are_not_measured():
    bench = Simulated({"23": 0.2}, programs=lambda commit: str(int(commit) >= 23))
    assert bench.found() == [["23"]] and bench.samples == 2 * 2 * 6


# A branch a-b-c-d, into which the main line was merged at c, and which is merged at 4.
MERGES = {"5": "4", "4": "3d", "d": "c", "c": "b2", "b": "a", "a": "1", "3": "2", "2": "1", "1": "0"}


@pytest.mark.parametrize("culprit", MERGES)
def test_any_commit_of_a_history_with_merges_is_found(culprit):
    assert Simulated({culprit: 0.2}, noise=0.01, parents=MERGES).found() == [[culprit]]


def test_a_line_follows_the_parent_that_leads_to_the_older_end():
    assert Graph({"m": "xb", "b": "g", "x": "r"}).line("g", "m") == ["g", "b", "m"]
