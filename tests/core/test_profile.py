import base64
import json
import random
from collections import Counter

import numpy as np
import pytest

from perfx.core.call_tree import NO_PARENT
from perfx.core.credentials import Credentials
from perfx.core.errors import PerfxError
from perfx.core.profile import DEEPEST_STACK, Profile, Sampling, decode, encode, on_one_tree


def random_execution(rng, names="abcdé"):
    return {
        tuple(rng.choices(names, k=rng.randint(1, 7))): rng.randint(1, 9) for _ in range(rng.randint(1, 40))
    }


def mean_of(executions):
    return {
        stack: weight / len(executions) for stack, weight in sum(map(Counter, executions), Counter()).items()
    }


@pytest.mark.parametrize("seed", range(20))
def test_a_stored_profile_has_the_stacks_and_sums_that_went_in(seed):
    rng = random.Random(seed)
    executions = [random_execution(rng) for _ in range(rng.randint(1, 4))]
    profile = decode(encode(Profile.of(executions, Sampling())), "x")
    stacks, tree = mean_of(executions), profile.tree
    assert dict(profile.stacks()) == pytest.approx(stacks)
    for number, name in enumerate(tree.names):
        assert profile.function_own[number] == pytest.approx(
            sum(w for s, w in stacks.items() if s[-1] == name)
        )
        assert profile.function_totals[number] == pytest.approx(
            sum(w for s, w in stacks.items() if name in s)
        )
    for node in range(len(tree)):
        below = sum(profile.totals[child] for child in tree.children(node))
        assert profile.totals[node] == pytest.approx(profile.own[node] + below)
    assert sum(profile.totals[root] for root in tree.children(NO_PARENT)) == pytest.approx(profile.whole)


@pytest.mark.parametrize("seed", range(20))
def test_profiles_on_one_tree_keep_their_stacks(seed):
    rng = random.Random(seed)
    executions = [random_execution(rng, "abc"), random_execution(rng, "bcd")]
    first, second = on_one_tree([Profile.of([stacks], Sampling()) for stacks in executions])
    assert first.tree is second.tree
    assert [dict(first.stacks()), dict(second.stacks())] == executions
    assert len({first.tree.stack(node) for node in range(len(first.tree))}) == len(first.tree)


def test_a_profile_may_be_empty():
    profile = decode(encode(Profile.of([{}], Sampling())), "x")
    assert (profile.whole, len(profile.function_totals), profile.tree.levels) == (0, 0, [])


def test_an_export_can_hide_a_credential_in_a_stored_profile():
    content = encode(Profile.of([{("main", "login hunter2hunter2"): 1}], Sampling()))
    hidden = decode(Credentials([("API_TOKEN", "hunter2hunter2")]).hide_in_file(content), "x")
    assert dict(hidden.stacks()) == {("main", "login %secret:API_TOKEN%"): 1}


@pytest.mark.parametrize(
    ("field", "values", "reason"),
    [
        ("parent", np.array([-1, 1], "<i4"), "out of range"),
        ("function", np.array([0, 2], "<i4"), "out of range"),
        ("weight", np.array([np.nan]), "out of range"),
        ("node", np.array([0, 1], "<i4"), "differ in length"),
    ],
)
def test_a_damaged_profile_is_refused(field, values, reason):
    stored = json.loads(encode(Profile.of([{("a", "b"): 1}], Sampling())))
    stored[field] = base64.b64encode(values.tobytes()).decode()
    with pytest.raises(PerfxError, match=f"profile of 12ab is damaged: .*{reason}"):
        decode(json.dumps(stored).encode(), "12ab")


def test_what_is_no_profile_or_too_deep_is_refused():
    with pytest.raises(PerfxError, match="damaged"):
        decode(b"main 5", "x")
    with pytest.raises(PerfxError, match="deeper than the limit of 4096"):
        decode(encode(Profile.of([{("f",) * (DEEPEST_STACK + 1): 1}], Sampling())), "x")
