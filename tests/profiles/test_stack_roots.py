from collections import Counter

import pytest

from perfx.measuring.stack_roots import Roots


def mended(*stacks):
    counts = Counter(tuple(stack.split(";")) for stack in stacks)
    return {";".join(stack): count for stack, count in Roots(counts).mended(counts).items()}


@pytest.mark.parametrize(
    "start",
    [
        "_start;__libc_start_main;__libc_start_call_main;",
        "__libc_start_call_main;",
        "[prog];__libc_start_main;[libc.so.6];",
        "[libc.so.6];",
    ],
)
def test_a_process_starts_at_main(start):
    assert mended(f"{start}main;f", "main;f") == {"main;f": 2}


def test_a_thread_has_one_root_and_its_creation_stays():
    stacks = ["clone3;start_thread;f", "__GI___clone3;clone3;start_thread;f", "start_thread;f"]
    assert mended(*stacks, "main;clone3", "_start") == {"start_thread;f": 3, "main;clone3": 1, "_start": 1}


def test_a_cut_stack_goes_below_the_callers_that_its_function_always_has():
    whole = ["main;run;a;deep;deep", "main;run;b;deep", "main;g", "start_thread;g", "_dl_start;load"]
    assert set(mended(*whole, "deep;deep;leaf", "g", "[kernel]")) == {
        *whole,
        "main;run;[callers missing];deep;deep;leaf",
        "[callers missing];g",
        "[kernel]",
    }


def test_stacks_that_are_cut_within_a_mutual_recursion_come_together():
    stacks = mended("main;even;odd", "odd;even;odd", "even;odd;even")
    assert {stack.partition(";")[0] for stack in stacks} == {"main"}
