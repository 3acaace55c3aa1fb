"""Comparing profiles, on made-up samples."""

import numpy as np
import pytest
from scipy.special import stdtrit

from perfx.core.errors import PerfxError
from perfx.core.profile import Profile, Sampling
from perfx.operations.profile_answer import ProfileAnswer, Side
from perfx.render.terminal import terminal_text
from perfx.runners.agent.perf import plain_names, read_script
from perfx.stats.student import student_quantile
from tests.servers import program

INTERVAL = 0.001
MANY = {f"main;f{n}": 0.1 / (n + 1) for n in range(60)}


def sampled(seconds, rng, rounds=12, drift=0.04, **sampling):
    executions = []
    for speed in rng.lognormal(0, drift, rounds):
        counts = {stack: rng.poisson(each * speed / INTERVAL) for stack, each in seconds.items()}
        executions.append({tuple(stack.split(";")): n * INTERVAL for stack, n in counts.items() if n})
    return Profile.of(executions, Sampling(**{"interval": INTERVAL, "batch": "b", **sampling}))


def compared(old, new, seed=0, top=20, **keys):
    rng = np.random.default_rng(seed)
    return ProfileAnswer(
        [Side("a", sampled(old, rng, **keys)), Side("b", sampled(new, rng, **keys))], top=top
    )


def accused(answer):
    return {f.name: f.verdict for f in answer.functions if f.verdict in ("slower", "faster")}


@pytest.mark.parametrize("rounds", [2, 4, 12])
@pytest.mark.parametrize("seconds", [MANY, {"main;all": 1.0}], ids=["many functions", "one"])
def test_an_unchanged_program_is_rarely_accused(rounds, seconds):
    assert sum(bool(accused(compared(seconds, seconds, seed, rounds=rounds))) for seed in range(100)) <= 5


def test_a_small_function_that_slows_the_whole_by_five_percent_comes_first():
    slower = MANY | {"main;f40": MANY["main;f40"] + 0.05 * sum(MANY.values())}
    for seed in range(20):
        answer = compared(MANY, slower, seed)
        assert (answer.functions[0].name, answer.functions[0].verdict) == ("f40", "slower")
        assert sum(f.change for f in answer.functions) == pytest.approx(answer.data["change"])


def test_a_lasting_shift_of_a_tiny_part_of_the_whole_accuses_nobody():
    old, new = ({"main;a": 1.0, "main;b": seconds} for seconds in (0.002, 0.006))
    answer = compared(old, new, rounds=200, drift=0)
    [shifted] = [each for each in answer.functions if each.name == "b"]
    assert shifted.low > 0 and accused(answer) == {}


def test_a_function_whose_share_fell_is_no_faster():
    answer = compared({"main;a": 0.5, "main;b": 0.5}, {"main;a": 0.5, "main;b": 1.5})
    assert accused(answer) == {"b": "slower"} and answer.functions[0].change == pytest.approx(1, rel=0.1)


def test_the_listed_changes_add_up_with_the_rest():
    answer = compared(MANY, MANY | {"main;f3": 0.2}, top=3)
    cells = answer.blocks[1].columns[0].cells
    assert len(cells) == 4 and "others" in terminal_text(answer, None, coloured=False)
    assert sum(float(cell.split()[0]) for cell in cells) == pytest.approx(
        answer.data["change"] * 1e3, abs=0.2
    )


@pytest.mark.parametrize(
    ("old", "new", "verdicts", "inlined"),
    [
        ({"m;g": 0.2, "m;g;f": 0.3}, {"m;g": 0.5}, {}, {"f"}),
        ({"m;g": 0.5}, {"m;g": 0.2, "m;g;f": 0.3}, {}, {"f"}),
        ({"m;g": 0.2, "m;g;f": 0.3}, {"m;g": 0.3}, {"g": "faster"}, {"f"}),
        ({"m;g": 0.2, "m;g;f": 0.3, "m;g;f;h": 0.2}, {"m": 0.5, "m;h": 0.2}, {}, {"f", "g"}),
        ({"m;g": 0.2, "m;g;f": 0.3, "m;f": 0.1}, {"m;g": 0.5, "m;f": 0.1}, {}, {"f"}),
        ({"m;g;old": 0.3}, {"m;g;new": 0.3}, {}, {"old", "new"}),
        ({"m;g": 0.2}, {"m;g": 0.2, "m;g;f": 0.1}, {"f": "slower"}, set()),
        ({"m;g": 0.1, "m;g;f": 0.3}, {"m;g": 0.1, "m;f": 0.3}, {}, set()),
    ],
    ids=["inlined", "no longer", "and faster", "twice", "at one place", "renamed", "new work", "moved"],
)
def test_calls_that_only_one_side_has(old, new, verdicts, inlined):
    answer = compared(old, new)
    assert accused(answer) == verdicts
    assert {f.name for f in answer.functions if f.verdict == "inlined"} == inlined
    assert sum(f.change for f in answer.functions) == pytest.approx(answer.data["change"])


def test_profiles_that_were_not_interleaved_get_no_verdict():
    answer = compared(MANY, MANY | {"main;f3": 0.2}, batch="")
    assert (answer.functions[0].name, answer.functions[0].verdict) == ("f3", "unknown")
    assert answer.data["low"] is None and "not interleaved" in terminal_text(answer, None, coloured=False)


@pytest.mark.parametrize("other", [{"unit": "samples"}, {"per": "iteration"}])
def test_unlike_weights_are_not_compared(other):
    rng = np.random.default_rng(0)
    with pytest.raises(PerfxError, match="cannot be compared"):
        ProfileAnswer(
            [Side("a", sampled(MANY, rng, per="execution")), Side("b", sampled(MANY, rng, **other))]
        )


def test_perfs_samples_go_to_the_execution_that_they_fell_in():
    def sample(pid, moment, *frames):
        return [f"{pid:7} {moment:12.6f}: cpu-clock:u: \n", *(f"\t  11ae {each}\n" for each in frames), "\n"]

    main, nameless = "main (/b/my (old) prog)", "[unknown] (/lib/libz.so)"
    lines = [
        *sample(7, 1.5, "a ([kernel.kallsyms])", "b ([kernel.kallsyms])", "f<void (int)> (/b/p)", main),
        *sample(1, 1.6, main),
        *sample(8, 2.5, main),
        *sample(9, 3.5, nameless, nameless, main, "[unknown] ([unknown])"),
    ]
    samples = read_script(lines, [(1, 2), (3, 4)], skipped_pid=1)
    assert samples.stacks == [{("main", "f<void (int)>", "[kernel]"): 1}, {("main", "[libz.so]"): 1}]
    assert samples.user_only and samples.unnamed == {"/lib/libz.so"}


def test_a_compilers_copies_of_a_function_have_its_name():
    program("c++filt")
    names = ["f.constprop.0.isra.1", "g.cold", "read@@GLIBC_2.2", "x@plt", "_ZN3geo4spinEl", "go.(*T).part"]
    rust = "_ZN4core3fmt5write17h0123456789abcdefE"
    plain = ["f", "g", "read", "x@plt", "geo::spin", "go.(*T).part", "core::fmt::write"]
    assert plain_names([*names, rust]) == plain


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 13, 200, 1001])
@pytest.mark.parametrize("alpha", [0.05, 1e-7])
def test_the_quantile_is_scipys(freedom, alpha):
    assert student_quantile(freedom, alpha) == pytest.approx(stdtrit(freedom, 1 - alpha / 2), rel=1e-5)


def test_profiles_without_samples_can_be_compared():
    answer = compared({}, {})
    assert answer.data["functions"] == [] and answer.summary == "no samples"
    assert "No function changed" in terminal_text(answer, None, coloured=False)
